import bz2
import gzip
import json
import unicodedata

import networkx as nx
import pandas as pd
import polars as pl
import pytest
import rdflib

from geea_pyg import InputError, ReadOptions, load_pair
from geea_pyg.data import ATTRIBUTES, entity_labels, graph_counts, to_networkx
from geea_pyg.io import files

TURTLE = """@prefix : <http://a.example/> .
:ida :knows :joe ; :name "Ida Ås"@nb, "Ida As"@en ; :home [ :street "4 Wick Row" ] .
:joe :code "042", "42" .
"""
LINE = "<http://a.example/{}> <http://a.example/p> <http://a.example/{}> .\n"


@pytest.fixture
def right(write):
    return write("right.nt", LINE.format("x", "y").replace("a.ex", "b.ex"))


def rows(graph):
    network = to_networkx(graph)
    return dict(network.nodes(data=True)), sorted(network.edges(data="relation"))


@pytest.mark.parametrize(
    ("name", "syntax"),
    [
        ("a.nt", "nt"),
        ("a.nq", "nquads"),
        ("a.trig", "trig"),
        ("a.rdf", "xml"),
        ("a.jsonld", "json-ld"),
        ("a.json", "json-ld"),
        ("a.NT.gz", "nt"),
        ("a.ttl.bz2", "turtle"),
    ],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_rdf_syntax_gives_the_same_graph(write, right, name, syntax):
    source = rdflib.Dataset() if syntax in ("nquads", "trig") else rdflib.Graph()
    source.parse(data=TURTLE, format="turtle")
    data = source.serialize(format=syntax, encoding="utf-8")
    packed = {"gz": lambda x: gzip.compress(x[:50]) + gzip.compress(x[50:]), "bz2": bz2.compress}
    graph = load_pair(write(name, packed.get(name.split(".")[-1], bytes)(data)), right).left
    assert rows(graph) == rows(load_pair(write("plain.ttl", TURTLE), right).left)
    assert list(graph_counts(graph).values()) == [3, 2, 2, 5, 3]
    assert {"042", "42"} < set(graph[ATTRIBUTES].literal)
    assert graph["entity"].blank.tolist() == [True, False, False]
    assert entity_labels(graph)[1] == "Ida As"


def test_blank_nodes_belong_to_their_file(write, right):
    for name in "ab":
        folder = write(f"left/{name}.ttl", f"<http://a.example/{name}> <http://a.example/p> _:same .").parent
    pair = load_pair(folder, right)
    assert pair.left["entity"].blank.sum() == 2
    assert len(pair.pools(pair.split())[0]) == 2


def test_bad_lines_stop_the_load_unless_skipped(write, right):
    good = [LINE.format(number, number + 1) for number in range(500)]
    bad = {2: LINE.format("a b", "c"), 300: '<http://a.example/a> <http://a.example/p> "open .\n'}
    path = write("left.nt", "".join(bad.get(number, line) for number, line in enumerate(good)))
    with pytest.raises(InputError, match=r"left\.nt, line 3: .*--skip-bad-lines"):
        load_pair(path, right)
    pair = load_pair(path, right, options=ReadOptions(skip_bad_lines=True))
    assert graph_counts(pair.left)["relation_triples"] == 498
    assert "left.nt: skipped 2 bad lines: 3, 301" in pair.notes


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.nt.gz", gzip.compress(LINE.format(1, 2).encode() * 99)[:-12], "truncated"),
        ("a.nt.gz", "<!DOCTYPE html><p>Sign in", "HTML"),
        ("a.nt.gz", LINE.format(1, 2), "not really .gz"),
        ("a.tsv.bz2", bz2.compress(bytes(2 << 20)), "unpacks to more than"),
        ("a.tsv", "a\tr\tb\n" + "x" * 70_000, "line 2: the line is longer"),
        ("a.jsonld", "[" * 5000 + "]" * 5000, "nested more than"),
        ("a.jsonld", '{"@context": "context.jsonld", "@id": "x"}', "never fetched; download"),
        ("a.rdf", "<a>" * 300 + "</a>" * 300, "nested more than"),
        ("a.rdf", f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><a>&e9;</a>', "broken XML"),
        ("a.graphml", "<graphml>\n<graph>", "line 2: broken XML"),
        ("a.json", '{"nodes": [{"id": 1}], "edges": [{"source": 1}]}', "a source and a target"),
        ("a.json", '{"nodes": [{"id": "cut \\ud83d"}]}', "half a character"),
        ("a.parquet", "a,b,c", "not Parquet"),
        ("a.owl", '<Ontology xmlns="http://www.w3.org/2002/07/owl#"><Declaration/></Ontology>', "OWL/XML.*Turtle"),
        ("a.owl", "Prefix(:=<http://a.example/>)\nOntology()", "functional.*Turtle"),
        ("a.xlsx", "PK", "not really .xlsx"),
        ("a.xls", "PK", "save it as .xlsx"),
        ("a.db", "no database " * 20, "SQLite"),
        ("a.json", '{"nodes": [{"id": "a"}], "links": [{"source": "a", "target": "b"}]}', "'b', which is no node"),
        ("a.json", '{"nodes": [{"id": "a"}], "arcs": [{"x": "a", "y": "a"}]}', "arcs may hold the edges"),
        ("a.tsv", "a\tr\tb\t0.9\nb\tr\tc\t0.8\n", "looks like data, not like a header"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_damaged_and_oversized_files_name_the_cause(write, right, monkeypatch, name, content, message):
    monkeypatch.setattr(files, "MAX_LINE_BYTES", 1 << 16)
    monkeypatch.setattr(files, "_ALWAYS_UNPACKED", 1 << 20)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load_pair(write(name, content), right, options=ReadOptions(skip_bad_lines=True))


def test_ids_that_look_the_same_are_one_entity(write, right):
    text = f"# Exported in May\nZoé\tr\ta b\n{unicodedata.normalize('NFD', 'Zoé')}\ts\ta\xa0b\nÅs\xa0\tr\tc\n"
    pair = load_pair(write("left.tsv", text), right)
    assert set(pair.left["entity"].ids) == {"Zoé", "a b", "Ås\xa0", "c"}
    assert any("merged 2 ids" in note for note in pair.notes)
    assert load_pair(pair.left, pair.left, [("Zoe\u0301", "Ås")]).links.tolist() == [[0], [3]]


def test_valid_utf8_is_never_taken_for_cp1252(write, right):
    rare = "镀诧钩雹镀诧钩雹"
    text = "".join(f"the item number {n}\tis part of\tthe whole\n" for n in range(9)) + f"{rare}\tcharset=cp1252\tb\n"
    assert rare in load_pair(write("left.tsv", text), right).left["entity"].ids


def test_network_files(write, tmp_path):
    graph = nx.MultiDiGraph([(40, 2, {"label": "founded"}), (40, 2, {"label": "leads"})])
    graph.add_node(900, born=1977)
    nx.write_graphml(graph, tmp_path / "a.graphml")
    linked = write("a.json", json.dumps(nx.node_link_data(graph, edges="links") | {"multigraph": False}))
    pair = load_pair(tmp_path / "a.graphml", linked, [(40, 40)])
    expected = {"2": {}, "40": {}, "900": {"born": "1977"}}, [("40", "2", "founded"), ("40", "2", "leads")]
    assert rows(pair.left) == rows(pair.right) == expected


def test_frames_and_parquet_read_like_the_csv_file(write, tmp_path):
    records = {"id": ["007", "NA"], "born": [1961, None], "name": ["Ida", "Joe"]}
    triples = {"a": ["007"], "b": ["knows"], "c": ["NA"]}
    texts = "id,born,name\n007,1961,Ida\nNA,,Joe\n", "007,knows,NA\n"
    expected = load_pair(write("a.csv", texts[0]), write("b.csv", texts[1]), [("NA", "007")])
    links = {"right": ["007"], "left": ["NA"]}
    paths = [tmp_path / f"{number}.parquet" for number in range(3)]
    for path, columns in zip(paths, (records, triples, links), strict=True):
        pl.DataFrame(columns).write_parquet(path)
    for sources in (
        paths,
        map(pl.DataFrame, (records, triples, links)),
        (pd.DataFrame(records).set_index("id"), pd.DataFrame(triples), pd.DataFrame(links)),
    ):
        pair = load_pair(*sources)
        assert list(map(rows, pair.graphs)) == list(map(rows, expected.graphs))
        assert pair.links.equal(expected.links)


def test_equalities_inside_graphs_are_seeds_only_on_request(write):
    same = "<http://b.example/y> <http://www.w3.org/2002/07/owl#sameAs> <http://a.example/2> .\n"
    shared = "<http://c.example/s> <http://a.example/p> 'v' .\n"
    left = write("left.ttl", LINE.format(1, 2) + same + shared)
    right = write("right.ttl", LINE.format("x", "y").replace("a.ex", "b.ex") + shared)
    plain = load_pair(left, right)
    assert (plain.sizes, plain.links.size(1), graph_counts(plain.left)["relations"]) == ((3, 3), 0, 1)
    assert load_pair(left, right, options=ReadOptions(seed_same_as=True)).links.tolist() == [[1], [1]]
    assert load_pair(left, right, options=ReadOptions(seed_same_ids=True)).links.tolist() == [[2], [2]]
