"""A saved run as plain data."""

import json
import subprocess
import sys

import polars as pl
import pytest

from geea_pyg import InputError, KGPair, Run, align, demo_pair
from geea_pyg.cli import main
from geea_pyg.run import NotStoredError, Record
from geea_pyg.run.run import TABLES


def aligned():
    pair = demo_pair(120)
    return align(KGPair(*pair.graphs, pair.split().seeds))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    result = aligned()
    result.save(folder := tmp_path_factory.mktemp("run"))
    return result, folder


def test_the_record_has_the_documented_keys(saved):
    written = json.loads((saved[1] / "run.json").read_bytes())
    assert written.keys() == Record.__required_keys__ | {"format"}
    assert str(Run.open(saved[1])) == str(saved[0])


@pytest.mark.parametrize("name", TABLES)
def test_each_table_is_its_file(saved, name):
    table = Run.open(saved[1]).table(name)
    assert len(table) > 3
    assert pl.read_csv(saved[1] / f"{name}.tsv", separator="\t", schema=table.schema).equals(table)


def test_clusters_are_the_seeds_and_the_links(saved):
    result, folder = saved
    clusters = Run.open(folder).clusters().sort("source").group_by("cluster").agg("id")
    ids = (graph["entity"].ids[ends.numpy()] for graph, ends in zip(result.pair.graphs, result.pair.links, strict=True))
    expected = [*zip(*ids, strict=True), *(link[:2] for link in result.links)]
    assert sorted(clusters.rows()) == sorted((f"1:{left}", [left, right]) for left, right in expected)


def test_stored_reasons_are_those_of_the_fitted_matcher(saved):
    result, folder = saved
    fresh, run = aligned(), Run.open(folder)
    assert len(run.explain(result.links[0].left).support) > 1
    for left, right, *_ in (result.links[0], result.links[-1], result.candidates[1]):
        assert str(run.explain(left, right)) == str(fresh.explain(left, right))


def test_a_pair_that_is_not_stored_is_worked_out_by_the_command(saved, capsys):
    result, folder = saved
    left, right = result.links[0].left, result.pair.right["entity"].ids[result.pair.links[1, 0]]
    with pytest.raises(NotStoredError):
        Run.open(folder).explain(left, right)
    assert main(["explain", str(folder), left, right]) == 0
    assert "(never a candidate)" in (shown := capsys.readouterr().out)
    assert "Against:\n  differ" in shown


def test_a_mistyped_id_gets_a_suggestion(saved):
    left = max((link.left for link in saved[0].links), key=len)
    with pytest.raises(InputError, match=f"did you mean '{left}'"):
        Run.open(saved[1]).explain(f"{left}x")


def test_evaluate_says_how_many_links_it_could_not_judge(saved, write, capsys):
    links = saved[0].links
    gold = [link[:2] for link in links[:9]] + [(links[9].left, links[10].right)]
    assert main(["evaluate", str(saved[1]), "--gold", str(write("gold.csv", "\n".join(map(",".join, gold))))]) == 0
    shown = capsys.readouterr().out
    assert "recall     0.900" in shown
    assert f"precision  {9 / 11:.3f}" in shown
    assert f"{len(links) - 11} links could not be judged" in shown


def test_the_light_commands_import_no_torch(saved, write, tmp_path):
    (left, right, _), run, table = saved[0].links[0], str(saved[1]), str(write("table.csv", "id,name\n1,Oslo\n"))
    commands = [
        ["inspect", table, table],
        ["export", run, str(tmp_path / "links.nt")],
        ["evaluate", run, "--gold", str(write("gold.csv", f"{left},{right}\n"))],
        ["explain", run, left],
        ["explain", run, *saved[0].candidates[1][:2]],
    ]
    code = f"import sys; from geea_pyg.cli import main; print([main(x) for x in {commands}], 'torch' in sys.modules)"
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert shown.splitlines()[-1] == "[0, 0, 0, 0, 0] False"
