import io

import pandas as pd
import pytest
import rdflib
import yaml

from geea_pyg import InputError, load_pair
from geea_pyg.data import build_graph
from geea_pyg.io import write_mappings

LINKS = [("http://a.example/x?q=1&r=é", "http://b.example/o#1", 0.75), ('plain "id" <1>', 7, 1.0)]
IRIS = {
    ("http://a.example/x?q=1&r=é", "http://b.example/o#1", 0.75),
    ("urn:geea:left:plain%20%22id%22%20%3C1%3E", "urn:geea:right:7", 1.0),
}
GRAPHS = [build_graph([], entities=[link[side] for link in LINKS]) for side in (0, 1)]
ALIGN = rdflib.Namespace("http://knowledgeweb.semanticweb.org/heterogeneity/alignment#")


def ids(pair):
    return {(pair.left["entity"].ids[x], pair.right["entity"].ids[y]) for x, y in pair.links.T.tolist()}


def test_same_as_is_read_by_rdflib(tmp_path):
    write_mappings(tmp_path / "a.nt", LINKS)
    found = rdflib.Graph().parse(tmp_path / "a.nt").subject_objects(rdflib.OWL.sameAs)
    assert {tuple(map(str, link)) for link in found} == {link[:2] for link in IRIS}


def test_alignment_is_read_by_rdflib(tmp_path):
    write_mappings(tmp_path / "a.rdf", LINKS)
    graph = rdflib.Graph().parse(tmp_path / "a.rdf")
    cells = [
        [graph.value(cell, ALIGN[name]) for name in ("entity1", "entity2", "measure")]
        for cell in graph.subjects(ALIGN.relation, rdflib.Literal("="))
    ]
    assert {(str(x), str(y), p.toPython()) for x, y, p in cells} == IRIS


def test_sssom_is_read_by_pandas(tmp_path):
    write_mappings(tmp_path / "a.sssom.tsv", LINKS)
    lines = (tmp_path / "a.sssom.tsv").read_text("utf-8").splitlines(keepends=True)
    metadata = yaml.safe_load("".join(line[1:] for line in lines if line.startswith("#")))
    table = pd.read_csv(io.StringIO("".join(line for line in lines if not line.startswith("#"))), sep="\t")
    left, right = (
        [metadata["curie_map"][prefix] + local for prefix, local in table[name].str.split(":", n=1)]
        for name in ("subject_id", "object_id")
    )
    assert set(zip(left, right, table.confidence, strict=True)) == IRIS
    assert {"mapping_set_id", "license"} < set(metadata)
    assert set(table.mapping_justification) == {"semapv:CompositeMatching"}


@pytest.mark.parametrize("name", ["a.nt", "a.rdf", "a.sssom.tsv"])
def test_an_export_comes_back_as_seeds_and_is_never_overwritten(tmp_path, name):
    write_mappings(tmp_path / name, LINKS)
    with pytest.raises(InputError, match="never overwritten"):
        write_mappings(tmp_path / name, [])
    assert ids(load_pair(*GRAPHS, tmp_path / name)) == {link[:2] for link in LINKS}


def test_only_equalities_are_links_and_they_may_point_either_way(write):
    text = (
        "# curie_map:\n#   b: http://b.example/o#\n#   a: http://a.example/\n"
        "subject_id\tpredicate_id\tpredicate_modifier\tobject_id\n"
        "b:1\tskos:exactMatch\t\ta:x?q=1&r=é\na:x\tskos:broadMatch\t\tb:1\na:y\tskos:exactMatch\tNot\tb:1\n"
    )
    assert ids(load_pair(*GRAPHS, write("links.tsv", text))) == {LINKS[0][:2]}
    with pytest.raises(InputError, match=r"stale\.tsv: unknown id"):
        load_pair(*GRAPHS, write("stale.tsv", text.replace("Not", "")))
    with pytest.raises(InputError, match="none of its 1 statements"):
        load_pair(*GRAPHS, write("links.nt", "<urn:a> <urn:b> <urn:c> ."))
