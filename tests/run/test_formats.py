"""A run folder of format 1 opens whole, before and after ``geea upgrade``."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

from geea_pyg import Alignment, InputError, Matcher, Run
from geea_pyg.cli import main

OLD = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    shutil.copytree(OLD / "run", folder / "old")
    assert main(["upgrade", str(folder / "old"), "--out", str(folder / "new")]) == 0
    return folder


@pytest.fixture(params=["old", "new"])
def folder(request, upgraded):
    return upgraded / request.param


def test_upgrading_keeps_the_links_and_leaves_the_old_folder_alone(upgraded):
    def files(folder):
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    old, new = files(upgraded / "old"), files(upgraded / "new")
    assert old == files(OLD / "run")
    assert [json.loads(own["run.json"])["format"] for own in (old, new)] == [1, 2]
    assert new.keys() > old.keys()
    for name in ("links.tsv", "candidates.tsv", "unmatched.tsv"):
        assert pl.read_csv(new[name], separator="\t").equals(pl.read_csv(old[name], separator="\t"))


def test_evaluate_prints_what_it_did(folder, capsys):
    assert main(["evaluate", str(folder), "--gold", str(OLD / "gold.tsv")]) == 0
    assert capsys.readouterr().out.startswith((OLD / "evaluate.txt").read_text("utf-8"))


def test_explain_gives_the_reasons_that_it_did(folder, capsys):
    assert main(["explain", str(folder), "L58"]) == 0
    assert sorted(capsys.readouterr().out.splitlines()) == sorted((OLD / "explain.txt").read_text("utf-8").splitlines())


def test_export_writes_every_link(folder, tmp_path):
    Run.open(folder).export(tmp_path / "links.nt")
    lines = (tmp_path / "links.nt").read_text("utf-8").splitlines()
    assert len(lines) == 40
    assert "<urn:geea:left:L58> <http://www.w3.org/2002/07/owl#sameAs> <urn:geea:right:R8> ." in lines


def test_the_graphs_and_the_correspondences_are_there(folder):
    result = Alignment.load(folder)
    assert (result.pair.sizes, result.pair.links.size(1)) == ((60, 60), 15)
    assert ("written by", "authorOf", True) in [row[:3] for row in result.relations]
    assert result.attributes[0][:2] == ("name", "label")
    assert str(result).startswith("40 new links from 15 seeds; unmatched: 5 left, 5 right")


def test_there_is_no_matcher_to_predict_with_and_the_message_says_so(folder):
    with pytest.raises(InputError, match="run geea align again"):
        Matcher.load(folder).predict(Alignment.load(folder).task)
