import json

import networkx as nx
import pytest
import torch
from torch_geometric.data import HeteroData

from geea_pyg import InputError, ReadOptions, load_pair
from geea_pyg.data import ATTRIBUTES, TRIPLES, entity_labels, graph_counts, to_networkx

CLEAN = "Zoé\tlives in\tOslo\nZoë\tlives in\tBergen, West\n"
EDGES = {("Zoé", "Oslo", "lives in"), ("Zoë", "Bergen, West", "lives in")}


@pytest.fixture
def right(write):
    return write("right.tsv", "r1\tp\tr2\nr2\tp\t007\n")


def edges(graph):
    return set(to_networkx(graph).edges(data="relation"))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN * 2,
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n\t\t\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\t\n"),
        CLEAN.replace("\t", " \t "),
        CLEAN.replace("\t", ";"),
        "Subject\tPredicate\tObject\n" + CLEAN,
        'head,relation,tail\nZoé, lives in, Oslo\nZoë,lives in,"Bergen, West"\n,,\n',
        '"Zoé"\t"lives in"\t"Oslo"\n"Zoë"\t"lives in"\t"Bergen, West"\n',
    ],
)
def test_files_as_people_save_them(write, right, content):
    assert edges(load_pair(write("left.txt", content), right).left) == EDGES


def test_ids_stay_text(write, right):
    ids = [
        "NA",
        "null",
        "007",
        "7",
        "4e3",
        "4000",
        '"Untitled',
        '12"',
        '"Low" Tide',
        "a\u2028b",
        str(2**60 + 1),
    ]
    pair = load_pair(write("left.tsv", "".join(f"{entity}\tr\thub\n" for entity in ids)), right)
    assert set(pair.left["entity"].ids) == {*ids, "hub"}


def test_a_folder_of_triples_records_and_attributes(write, right):
    write("left/triples.tsv", CLEAN)
    write("left/people.csv", 'id,born,note\nZoé,1961,"two\nlines"\nIda,,\nIda,,\n')
    write("left/.DS_Store", b"\x00\x01")
    pair = load_pair(write("left/attrs.tsv", "Hermit\tbio\tsinger\tand luthier\n").parent, right)
    assert list(graph_counts(pair.left).values()) == [6, 2, 1, 3, 3]
    assert set(pair.left[ATTRIBUTES].literal) == {"1961", "two\nlines", "singer\tand luthier"}
    assert any("people.csv: records with the columns born, note" in note for note in pair.notes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1: the file is empty"),
        ("head,relation,tail\n", "line 1: the file is empty"),
        ("a\tr\tb\n\nc\tr\n", "line 3: .*expected 3 columns .* found 2"),
        ("a\tr\tb\nc\tr\td\te\n", "line 2: expected 3 columns .* found 4"),
        ("a\tr\tb\nc\tr\t\n", "line 2: the tail is empty"),
        ('a,r,b\n"c,r,d\ne,r,f\n', "line 2: broken quoting"),
        ('id,note\na,"x\ny"\nb,1,2\n', "line 4: 3 columns under a header of 2"),
        ("<!DOCTYPE html>\n<html>", "line 1: this is an HTML page"),
    ],
)
def test_bad_tables_name_file_line_and_cause(write, right, content, message):
    with pytest.raises(InputError, match=f"left.tsv, {message}"):
        load_pair(write("left.tsv", content), right)


def test_missing_and_unsupported_files(write, right, tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.tsv: cannot be read"):
        load_pair(tmp_path / "nowhere.tsv", right)
    with pytest.raises(InputError, match=r"save it as \.xlsx or CSV"):
        load_pair(write("left.ods", b"PK"), right)
    with pytest.raises(InputError, match="not a benchmark folder"):
        load_pair(tmp_path)


@pytest.mark.parametrize("content", ["Oslo\tr2\n", "ours,theirs\nOslo,r2\nOslo,r2\n", "left;right;p\nOslo;r2;0.9"])
def test_links(write, right, content):
    pair = load_pair(write("left.tsv", CLEAN), right, links=write("links.csv", content))
    assert [
        graph["entity"].ids[rows].tolist() for graph, rows in zip(pair.graphs, pair.links.numpy(), strict=True)
    ] == [["Oslo"], ["r2"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Oslo\tr1\nZoé\tr9\n", "line 2: unknown id: 'r9' is not in the right graph"),
        ("r1\tOslo\nr2\tZoé\n", "line 1: the columns are swapped"),
        ("Zo%C3%A9\tr1\n", "line 1: .*but 'Zoé' is"),
        ("Oslo\t7\n", "line 1: .*but '007' is"),
        ("Oslo\tr1\nZoé\n", "line 2: .*expected 2 columns"),
        ("\n", "line 1: the file is empty"),
    ],
)
def test_bad_links_name_file_line_and_cause(write, right, content, message):
    with pytest.raises(InputError, match=f"links.tsv, {message}"):
        load_pair(write("left.tsv", CLEAN), right, links=write("links.tsv", content))


def test_unknown_links_are_dropped_on_request(write, right):
    links = write("links.tsv", "Oslo\tr1\nZoé\tr9\n")
    pair = load_pair(write("left.tsv", CLEAN), right, links, options=ReadOptions(drop_unknown_links=True))
    assert pair.links.size(1) == 1
    assert "dropped 1 links that name an unknown entity" in pair.notes


def test_graph_objects():
    graph = HeteroData()
    graph[TRIPLES].edge_index = torch.tensor([[0, 1], [1, 3]])
    pair = load_pair(graph, nx.path_graph([40, 5]), links=[(3, "40")])
    assert (pair.sizes, pair.links.tolist()) == ((4, 2), [[3], [0]])
    assert "edge_type" not in graph[TRIPLES]


@pytest.fixture
def id_layout(write):
    write("b/ent_ids_1", "0\thttp://a/Zed\n21\thttp://a/Mid\n40\thttp://a/Alone")
    write("b/ent_ids_2", "10\thttp://b/Zett\n11\thttp://b/Mitte\n")
    write("b/triples_1", "0\t5\t21\n")
    write("b/triples_2", "10\t6\t11\n")
    write("b/rel_ids_1", "5\tnear\n")
    write("b/training_attrs_1", "http://a/Zed\tarea\tpop\nhttp://a/Mid\nhttp://a/Gone\tx")
    write("b/training_attrs_2", "")
    write("b/sup_ent_ids", "0\t10\n")
    return write("b/ref_ent_ids", "21\t11\n").parent


def test_id_layout(id_layout, write):
    pair = load_pair(id_layout)
    assert pair.is_benchmark
    assert edges(pair.left) == {("http://a/Zed", "http://a/Mid", "near")}
    assert pair.left["attribute"].ids.tolist() == ["area", "pop"]
    left, right = map(entity_labels, pair.graphs)
    assert {(left[x], right[y]) for x, y in pair.links.T.tolist()} == {("Zed", "Zett"), ("Mid", "Mitte")}
    write("b/triples_1", "0\t5\t21\n0\t5\t17\n")
    with pytest.raises(InputError, match="triples_1, line 2: unknown id: 17"):
        load_pair(id_layout)


def test_names_and_vectors_by_id(id_layout, write):
    words = write("names.json", json.dumps([[0, ["last", "letter"]], [10, ["z"]]]))
    assert entity_labels(load_pair(id_layout, names=words).left) == ["Alone", "Mid", "last letter"]
    vectors = write("vectors.json", json.dumps([[row + 1, 0.5] for row in range(22)]))
    store = load_pair(id_layout, names=vectors).left["entity"]
    assert (store.names[:, 0].tolist(), store.names_mask.tolist()) == ([0, 22, 1], [False, True, True])
    with pytest.raises(InputError, match="names no entity of the left graph"):
        load_pair(id_layout, names=write("other.json", '{"99": "x"}'))


def test_openea_layout_with_a_fold(write):
    write("o/rel_triples_1", "a\tr\tb\nb\tr\tc\n")
    write("o/attr_triples_2", 'z\tmotto\t"never twice\n')
    write("o/rel_triples_2", "x\tr\ty\n")
    for part, line in {"train": "a\tx\n", "valid": "b\ty\n", "test": "c\tz\n"}.items():
        write(f"o/721_5fold/1/{part}_links", line)
    pair = load_pair(write("o/ent_links", "a\tx\nb\ty\nc\tz\n").parent)
    assert pair.split(fold=1).test.tolist() == [[2], [2]]


@pytest.mark.parametrize(
    "content",
    [
        "tail,relation,head\nb,r,a\nc,s,b\n",
        "head,relation,tail,remarks\na,r,b,checked\nb,s,c,\n",
        "source,target,relation\na,b,r\nb,c,s\n",
        "sep=;\r\na;r;b\r\nb;s;c\r\n",
    ],
)
def test_a_header_says_which_column_is_which(write, content):
    graph = write("graph.csv", content)
    pair = load_pair(graph, graph, write("links.csv", "note,right,left\nsure,c,a\n"))
    assert sorted(to_networkx(pair.left).edges(data="relation")) == [("a", "b", "r"), ("b", "c", "s")]
    assert pair.links.tolist() == [[0], [2]]


def test_the_id_of_a_record_may_be_in_any_column(write):
    records = write("records.csv", "name,type,id,value\nIda,person,p1,3\n")
    assert dict(to_networkx(load_pair(records, records).left).nodes(data="name")) == {"p1": "Ida"}
