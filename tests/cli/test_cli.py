import csv
import json
import re
import subprocess
import sys

import pytest

from geea_pyg.cli import main
from geea_pyg.data import to_networkx


def awkward(entity):
    return f'-{entity} "é"'


@pytest.fixture
def files(pair, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, graph in zip(("left.tsv", "right.tsv"), pair.graphs, strict=True):
        edges = to_networkx(graph).edges(data="relation")
        write(name, "".join(f"{awkward(head)}\t{relation}\t{awkward(tail)}\n" for head, tail, relation in edges))
    used = [set(graph["entity", "to", "entity"].edge_index.flatten().tolist()) for graph in pair.graphs]
    ids = [graph["entity"].ids for graph in pair.graphs]
    gold = [(awkward(ids[0][x]), awkward(ids[1][y])) for x, y in pair.links.T.tolist() if x in used[0] and y in used[1]]
    for name, links in {"seeds.tsv": gold[:80], "gold.tsv": gold}.items():
        write(name, "".join(f"{x}\t{y}\n" for x, y in links))
    return set(gold[80:])


def read(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t"))


def test_align_evaluate_explain(files, capsys):
    assert main(["align", "left.tsv", "right.tsv", "--links", "seeds.tsv", "--out", "run", "--no-names"]) == 0
    header, *links = read("run/links.tsv")
    assert header == ["left", "right", "probability"]
    assert read("run/candidates.tsv")[0] == ["left", "right", "rank", "probability"]
    correct = len(files & {(x.removeprefix("'"), y.removeprefix("'")) for x, y, _ in links})
    assert correct > 0.8 * len(files)
    capsys.readouterr()
    assert main(["evaluate", "run", "--gold", "gold.tsv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["recall"] == correct / len(files)
    for spelling in (links[0][0], links[0][0][1:]):  # With and without the apostrophe that links.tsv adds.
        assert main(["explain", "run", spelling]) == 0
        assert capsys.readouterr().out.startswith(f"{links[0][0][1:]} = {links[0][1][1:]}\nProbability")


def test_inspect(write, capsys):
    left, right = write("l.tsv", "a\tr\tb\na\tr\tb\na\ts\tc\n"), write("r.csv", "id,born\nx,1\ny,\n")
    assert main(["inspect", str(left), str(right), "--links", str(write("s.csv", "a,x")), "--json"]) == 0
    shown = json.loads(capsys.readouterr().out)
    assert shown["left"] == {
        "entities": 3,
        "relation_triples": 2,
        "relations": 2,
        "attribute_triples": 0,
        "attributes": 0,
    }
    assert (shown["right"]["entities"], shown["right"]["attribute_triples"], shown["links"]) == (2, 1, 1)


def test_a_benchmarks_links_are_split(files, tmp_path, capsys):
    for old, new in {"left.tsv": "rel_triples_1", "right.tsv": "rel_triples_2", "gold.tsv": "ent_links"}.items():
        (tmp_path / old).rename(new)
    assert main(["align", ".", "--out", "run", "--seed-ratio", "0.4", "--protocol", "test", "--no-names"]) == 0
    assert "Test: hits@1 0.9" in capsys.readouterr().out
    assert json.loads((tmp_path / "run/run.json").read_text())["seeds"]["total"] == round(0.4 * (len(files) + 80))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("align left.tsv seeds.tsv --out run", "seeds.tsv, line 1: two columns without a header"),
        ("align left.tsv right.tsv --no-names --out run", "nothing to start from"),
        ("align left.tsv right.tsv --out .", "never overwritten"),
        ("align left.tsv right.tsv --out left.tsv/run", "cannot be written"),
        ("align left.tsv right.tsv", "--out"),
        ("explain . x", "not a run folder"),
    ],
)
def test_bad_input_gives_one_message_and_writes_nothing(files, tmp_path, capsys, arguments, message):
    before = set(tmp_path.iterdir())
    assert main(arguments.split()) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert set(tmp_path.iterdir()) == before


def test_demo(capsys):
    assert main(["demo", "--entities", "200"]) == 0
    shown = capsys.readouterr().out
    assert float(re.search(r"Test: .* f1 ([\d.]+)", shown)[1]) > 0.9
    assert re.search(r"\(accepted\)\nFor:\n  (?!nothing)", shown)


def test_help_does_not_import_torch():
    code = "import sys; from geea_pyg.cli import main; main(['align', '--help']); print('torch' in sys.modules)"
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "--min-precision" in shown
    assert shown.endswith("False\n")
