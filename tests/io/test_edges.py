import itertools
import json
import random

import networkx as nx
import pandas as pd
import pytest

from geea_pyg import InputError, ReadOptions, load_pair
from geea_pyg.data import edge_qualifiers, from_networkx, graph_identity, pack_graph, to_networkx, unpack_graph

TRIPLES = {("a", "knows", "b"), ("b", "likes", "c")}
PLAIN = {("a", "related to", "b"), ("b", "related to", "c")}
SINCE = {("a", "b", "since", "1999")}
NETWORK = nx.DiGraph([("a", "b", {"relation": "knows", "since": 1999}), ("b", "c", {"relation": "likes"})])


@pytest.mark.parametrize(
    ("content", "triples", "qualifiers"),
    [
        ("source,target,type\na,b,knows\nb,c,likes\n", TRIPLES, set()),
        ("since,Tail,Head,Relation\n1999,b,a,knows\n,c,b,likes\n", TRIPLES, SINCE),
        ("from,to\na,b\nb,c\n", PLAIN, set()),
        ("a\tb\nb\tc\n", PLAIN, set()),
        ("a b\nb c\nc c\n", PLAIN | {("c", "related to", "c")}, set()),
        ("# A graph\n# FromNodeId\tToNodeId\na\tb\nb\tc\n", PLAIN, set()),
        ("person,relation,other\na,knows,b\nb,likes,c\n", TRIPLES, set()),
        (
            "Source,Target,Type,Id,Label,timeset,since\na,b,Directed,0,knows,,1999\nb,c,Directed,1,likes,,\n",
            TRIPLES,
            SINCE,
        ),
        ("Source,Target,Type,Id,Label\na,b,Undirected,0,\nb,c,Undirected,1,\n", PLAIN, set()),
        (":START_ID,since:int,:END_ID,:TYPE,x:IGNORE\na,1999,b,knows,1\nb,,c,likes,2\n", TRIPLES, SINCE),
        ("~id,~from,~to,~label,since:Int\ne1,a,b,knows,1999\ne2,b,c,likes,\n", TRIPLES, SINCE),
        ("id\tnode1\tlabel\tnode2\ne1\ta\tknows\tb\ne2\tb\tlikes\tc\ne3\te1\tsince\t1999\n", TRIPLES, SINCE),
        (nx.to_pandas_edgelist(NETWORK).astype({"since": "Int64"}).to_csv(), TRIPLES, SINCE),
        (pd.DataFrame(sorted(TRIPLES)).to_csv(), TRIPLES, set()),
        (pd.DataFrame(sorted(TRIPLES)).to_csv(index=False), TRIPLES, set()),
        ("\n".join(nx.generate_edgelist(NETWORK)), TRIPLES, SINCE),
    ],
)
def test_edge_lists_by_their_headers(read, content, triples, qualifiers):
    graph = read("edges.txt", content)
    assert (graph.facts, graph.qualifiers) == ((["a", "b", "c"], triples, set()), qualifiers)


def test_kgtk_values_are_attributes(read):
    text = (
        "node1\tlabel\tnode2\nQ1\tname\t'Ida'@en\nQ1\tnote\t\"a, b\"\nQ1\tborn\t^1961-03-28T00:00:00Z/11\nQ1\tP1\tQ2\n"
    )
    assert read("a.tsv", text).facts == (
        ["Q1", "Q2"],
        {("Q1", "P1", "Q2")},
        {("Q1", "name", '"Ida"@en'), ("Q1", "note", "a, b"), ("Q1", "born", "1961-03-28")},
    )


def test_attribute_triples_by_header_or_name(read):
    expected = {("a", "born", "1961"), ("a", "name", "Ida")}
    assert read("a.csv", "value,entity,attribute\n1961,a,born\nIda,a,name\n").values == expected
    assert read("left_attrs.tsv", "a\tborn\t1961\na\tname\tIda\n").values == expected
    assert read("a.tsv", "a\tborn\t1961\na\tname\tIda\n", table="attributes").values == expected


def test_columns_in_another_order_or_an_unknown_header_are_not_guessed(read):
    names = [x + y for x in "abcd" for y in "wxyz"]
    with pytest.raises(InputError, match="second column seems to hold entities"):
        read("a.tsv", "".join(f"{x}\t{y}\tnear\n" for x, y in itertools.pairwise(names)))
    text = "wer\twie\twen\n" + "".join(f"{x}\tnear\t{y}\n" for x, y in itertools.pairwise(names))
    with pytest.raises(InputError, match="--header or --no-header"):
        read("a.tsv", text)
    assert read("a.tsv", text, header=True).ids == names


def test_times_beside_triples_need_no_header(read):
    graph = read("a.tsv", "a\tmet\tb\t1999\nb\tmet\tc\t2001\nb\tmet\ta\t2002\nb\tmet\tA.\t2004\n")
    assert ("b", "c", "column 4", "2001") in graph.qualifiers
    assert "near twins, such as 'A.' and 'a'" in graph.notes
    with pytest.raises(InputError, match="need the columns head, relation and tail"):
        read("a.csv", "relation,tail\nmet,b\n")


def test_qualifiers_of_one_statement_stay_together(write):
    rows = ["a,led,b,1990,1994", "a,led,b,2001,2005", "a,led,b,2001,2005", "b,in,c,,"]
    paths = [write(f"{step}.csv", "\n".join(["head,relation,tail,start,end", *rows[::step]])) for step in (1, -1)]
    pair = load_pair(*paths)
    assert "1.csv: dropped 1 exact repeats" in pair.notes
    assert edge_qualifiers(pair.left).equals(edge_qualifiers(pair.right))
    for graph in (pair.left, unpack_graph(pack_graph(pair.left, "g"), "g"), from_networkx(to_networkx(pair.left))):
        assert graph_identity(graph) == graph_identity(pair.left)
        periods = [(x, data.get("start"), data.get("end")) for x, _, data in to_networkx(graph).edges(data=True)]
        assert periods == [("a", "1990", "1994"), ("a", "2001", "2005"), ("b", None, None)]


def nodes(key="id", **more):
    return [{key: name, **more} for name in "abc"]


def links(ends=("source", "target"), names="abc", relation="type"):
    return [
        dict(zip(ends, names[:2], strict=True)) | {relation: "knows", "since": 1999},
        dict(zip(ends, names[1:], strict=True)) | {relation: "likes"},
    ]


def wrapped(edges, wrapper, *own):
    return [
        {key: edge[key] for key in own} | {wrapper: {k: v for k, v in edge.items() if k not in own}} for edge in edges
    ]


@pytest.mark.parametrize(
    "data",
    [
        {"nodes": nodes(x=1.5, y=2.5, vx=0), "links": links(names=[0, 1, 2])},
        {"nodes": nodes(), "links": links(names=nodes())},
        {"nodes": nodes("key"), "edges": wrapped(links(), "attributes", "source", "target"), "options": {}},
        {
            "nodes": nodes(),
            "relationships": wrapped(links(("startNode", "endNode")), "properties", "startNode", "endNode", "type"),
        },
        {"nodes": nodes(), "edges": links(("from", "to"), relation="label")[:1], "links": links(relation="label")[1:]},
        {"elements": {"nodes": wrapped(nodes(), "data"), "edges": wrapped(links(), "data")}},
        {"graph": {"nodes": {name: {} for name in "abc"}, "edges": links(relation="relation")}},
        nx.adjacency_data(NETWORK),
        nx.node_link_data(NETWORK, edges="links"),
        links(),
    ],
)
def test_node_link_json_in_its_dialects(read, data):
    graph = read("a.json", json.dumps(data))
    assert (graph.facts, graph.qualifiers) == ((["a", "b", "c"], TRIPLES, set()), SINCE)


def test_d3_links_may_name_nodes_by_name(read):
    assert read("a.json", json.dumps({"nodes": nodes("name"), "links": links()})).triples == TRIPLES
    numbered = [{"id": number, "name": name} for number, name in zip((7, 8, 9), "abc", strict=True)]
    assert read("a.json", json.dumps({"nodes": numbered, "links": links()})).triples == {
        ("7", "knows", "8"),
        ("8", "likes", "9"),
    }


GRAPHML = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="r" for="edge" attr.name="{}"><default>likes</default></key><key id="s" for="edge" attr.name="since"/>
<key id="t" for="node" attr.name="town"><default>Hull</default></key><key id="x" for="node"/><key id="y" for="node"/>
<graph edgedefault="directed"><node id="a"><data key="x">1</data><data key="y">2</data><data key="t">York</data></node>
<node id="b"><graph edgedefault="directed"><node id="c"/><edge source="b" target="c"/></graph></node>
<edge source="a" target="b"><data key="r">knows</data><data key="s">1999</data></edge></graph></graphml>"""


@pytest.mark.parametrize("key", ["Edge Label", "labelE", "label"])
def test_graphml_keeps_labels_defaults_and_nested_graphs_but_no_layout(read, key):
    graph = read("a.graphml", GRAPHML.format(key))
    assert (graph.triples, graph.qualifiers) == (TRIPLES, SINCE)
    assert graph.values == {("a", "town", "York"), ("b", "town", "Hull"), ("c", "town", "Hull")}


def test_a_relation_key_must_match(read):
    assert read("a.graphml", GRAPHML.format("how"), relation_key="how").triples == TRIPLES
    with pytest.raises(InputError, match="--relation-key 'hoe' matches no edge attribute; choose from how, since"):
        read("a.graphml", GRAPHML.format("how"), relation_key="hoe")
    with pytest.raises(InputError, match="matches no edge attribute"):
        from_networkx(NETWORK, "hoe")


TURTLE = """@prefix : <urn:x:> . :a a :Person ; :knows :b {| :since "1999" |} ; :height 131 ; :name "Ida"@en, "I" .
:b a :Person ; :in :c . :c a :Town ."""


def test_rdf_keeps_datatypes_languages_and_annotations(read):
    graph = read("a.owl", TURTLE)
    assert graph.ids == [f"urn:x:{name}" for name in ("Person", "Town", *"abc")]
    assert {value for *_, value in graph.values} == {
        '"131"^^<http://www.w3.org/2001/XMLSchema#integer>',
        '"Ida"@en',
        "I",
    }
    assert graph.qualifiers == {("urn:x:a", "urn:x:b", "urn:x:since", "1999")}


@pytest.mark.parametrize("encoding", ["ISO-8859-2", "KOI8-R", "UTF-16"])
def test_rdf_xml_is_read_in_its_declared_encoding(read, encoding):
    name = "Пётр" if encoding == "KOI8-R" else "Śląsk"
    text = f"""<?xml version="1.0" encoding="{encoding}"?><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
    xmlns:e="urn:x:"><r:Description r:about="urn:x:a"><e:name>{name}</e:name></r:Description></r:RDF>"""
    assert read("a.rdf", text.encode(encoding)).values == {("urn:x:a", "urn:x:name", name)}


def test_only_the_wanted_type_is_linked_and_ignored_predicates_go(write):
    path = write("a.ttl", TURTLE)
    options = ReadOptions(only_type="person", right_only_type="urn:x:Town", left_ignore=("height", "urn:x:knows"))
    pair = load_pair(path, path, [("urn:x:c", "urn:x:a")], options=options)
    pools = pair.pools(pair.split(1.0))
    assert [g["entity"].ids[pool.numpy()].tolist() for g, pool in zip(pair.graphs, pools, strict=True)] == [
        ["urn:x:a", "urn:x:b"],
        ["urn:x:c"],
    ]
    assert [(len(g.relation_ids), len(g["attribute"].ids)) for g in pair.graphs] == [(2, 1), (3, 2)]
    with pytest.raises(InputError, match="Person, Town"):
        load_pair(path, path, options=ReadOptions(only_type="Firm"))


@pytest.mark.parametrize("first", ["ada\tfounded\tpell", "pell\tsold\tweir", "n1f\tnb2\tn3c"])
@pytest.mark.parametrize("other_end", ["", "x"])
def test_a_first_triple_is_data_however_far_down_its_like_comes(read, first, other_end):
    rng = random.Random(0)
    names = ["".join(rng.choices("abcdef0123456789" if "1" in first else "abcdefgh", k=9)) for _ in range(1000)]
    rows = [f"{x}\tr{names[n % 7]}\t{other_end}{names[n - 1]}" for n, x in enumerate(names)]
    graph = read("a.tsv", "\n".join([first, *rows, "zed\tfounded\tbo", "pell\tbuilt\tbo"]))
    assert first.split()[0] in graph.ids
    assert first.split()[2] in graph.ids
