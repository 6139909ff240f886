import io
import zipfile

import pandas as pd
import polars as pl
import pytest
import rdflib
import yaml

from geea_pyg import InputError, load_pair
from geea_pyg.data import build_graph
from geea_pyg.io import write_mappings, write_table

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
    assert set(zip(left, right, table.confidence, strict=True)) == {
        (x.replace("é", "%C3%A9"), y, p) for x, y, p in IRIS
    }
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


AWKWARD = [
    "a\nb",
    "a\rb",
    "a\r\nb",
    "a\tb\nc",
    "[",
    "a b",
    "a%20b",
    " a",
    "a",
    "a ",
    '"',
    '"a"',
    "=1+1",
    "'=1+1",
    "-5",
    "@x",
    "007",
    "# c",
]
AWKWARD += [
    f"http://a.example/{end}" for end in ("a b", "a%20b", "é", "%C3%A9", "[1]", "a#b#c", "100%", "北京", "a\nb")
]
AWKWARD += ["<http://a.example/é>", "urn:geea:left:a", "http://[x"]


@pytest.mark.parametrize("name", ["a.nt", "a.rdf", "a.sssom.tsv", "a.xlsx", "links.tsv"])
@pytest.mark.parametrize("step", [1, 2])
def test_any_id_comes_back(tmp_path, name, step):
    links = [(x, y, 0.5) for x, y in zip(AWKWARD, AWKWARD[::-1], strict=True)][::step]
    if name == "links.tsv":
        write_table(tmp_path / name, ("left", "right", "probability"), links)
    else:
        write_mappings(tmp_path / name, links, [dict.fromkeys(AWKWARD, "")] * 2)
    graph = build_graph([], entities=AWKWARD)
    assert ids(load_pair(graph, graph, tmp_path / name)) == {link[:2] for link in links}


def test_only_formulas_are_changed_in_a_table(tmp_path):
    cells = ["=1+1", " @x", "-a", "+4 9", "-5", "007", "'a", "-"]
    write_table(tmp_path / "a.tsv", ["id"], pl.DataFrame({"id": cells}))
    assert (tmp_path / "a.tsv").read_text().split("\n")[1:-1] == [f"'{cell}" for cell in cells[:4]] + cells[4:]


def test_a_workbook_holds_labels_and_no_formula(tmp_path):
    write_mappings(tmp_path / "a.xlsx", [("=A1", 7, 0.75)], [{"=A1": "=cmd()"}, {7: "Zoé"}])
    assert pl.read_excel(tmp_path / "a.xlsx").rows() == [("=A1", "7", 0.75, "=cmd()", "Zoé")]
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")


def test_an_alignment_names_its_graphs(tmp_path):
    write_mappings(
        tmp_path / "a.rdf",
        [("http://a.example/r/1", "http://b.example/o#1", 1), ("http://a.example/r/2", "http://b.example/o#2", 1)],
    )
    graph = rdflib.Graph().parse(tmp_path / "a.rdf")
    assert [str(*graph.objects(None, ALIGN[name])) for name in ("onto1", "onto2")] == [
        "http://a.example/r/",
        "http://b.example/o",
    ]


def test_sssom_with_curie_ids_outside_metadata_and_no_confidence(write):
    graphs = (
        build_graph([], entities=["HP:1", "HP:2"]),
        build_graph([], entities=["http://b.example/1", "http://b.example/2"]),
    )
    write("a.sssom.yml", "curie_map:\n  HP: http://hp.example/\n  b: http://b.example/\n")
    text = "subject_id\tpredicate_id\tobject_id\tconfidence\nHP:1\tskos:exactMatch\tb:1\t0.9\n"
    text += "HP:2\tskos:exactMatch\tb:2\t0.0\n"
    assert ids(load_pair(*graphs, write("a.sssom.tsv", text))) == {("HP:1", "http://b.example/1")}


def test_edoal_cells(write):
    cell = "<map><Cell><entity1>{}</entity1><entity2>{}</entity2><relation>Equivalence</relation></Cell></map>"
    left, right = (f'<e:Instance r:about="{uri}"/>' for uri in ("urn:x:a", "urn:x:b"))
    text = f"""<r:RDF xmlns="{ALIGN}" xmlns:r="{rdflib.RDF}" xmlns:e="http://ns.inria.org/edoal/1.0/#"><Alignment>
    {cell.format(left, right)}{cell.format("<e:Class><e:and/></e:Class>", right)}</Alignment></r:RDF>"""
    graphs = [build_graph([], entities=[uri]) for uri in ("urn:x:a", "urn:x:b")]
    assert ids(load_pair(*graphs, write("a.rdf", text))) == {("urn:x:a", "urn:x:b")}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", ",ours,theirs\n0,a,b\n"),
        ("a.csv", "Checked in May\n\nright_id,left_id\nb,a\nb,a\n"),
        ("a.json", '[{"right": "b", "left": "a"}]'),
        ("a.json", '[["a", "b"]]'),
        ("a.json", '{"a": "b"}'),
    ],
)
def test_links_in_any_table(write, name, content):
    graphs = [build_graph([], entities=[entity]) for entity in "ab"]
    assert ids(load_pair(*graphs, write(name, content))) == {("a", "b")}


def test_any_id_comes_back_from_a_review(tmp_path):
    pairs = list(zip(AWKWARD, AWKWARD[::-1], strict=True))
    write_table(
        tmp_path / "review.tsv", ("answer", "left", "right"), [("yes", *pair) for pair in pairs], for_editing=True
    )
    graph = build_graph([], entities=AWKWARD)
    answers = load_pair(graph, graph, review=tmp_path / "review.tsv").answers
    assert set(map(tuple, graph["entity"].ids[answers.yes.T.numpy()])) == set(pairs)
