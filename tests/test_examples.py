import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(("command", "floor"), [("raga_geea.py --epochs 5", 0.9), ("plug_in_head.py", 0.5)])
def test_examples_learn_on_the_demo_data(command, floor, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", command.split())
    runpy.run_path(str(ROOT / "examples" / command.split()[0]), run_name="__main__")
    assert float(re.findall(r"hits@1 ([\d.]+)", capsys.readouterr().out)[-1]) > floor


def test_the_synthesis_example_finds_true_neighbours(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["synthesize_entities.py"])
    runpy.run_path(str(ROOT / "examples" / "synthesize_entities.py"), run_name="__main__")
    assert sum(line.count("*") for line in capsys.readouterr().out.split("\n") if "invented neighbours" in line) > 10


def test_the_example_channel_finds_what_names_cannot(capsys):
    runpy.run_path(str(ROOT / "examples" / "own_channel.py"), run_name="__main__")
    (without, _), (right, found) = re.findall(r"(\d+) right links of (\d+)", capsys.readouterr().out)
    assert int(without) < 30 < 270 < int(right) == int(found)
