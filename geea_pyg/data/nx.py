"""Conversion to and from NetworkX that keeps ids, relations and parallel edges."""

from typing import Any

import networkx as nx
import polars as pl
from torch_geometric.data import HeteroData

from geea_pyg.data.graph import ATTRIBUTE, ATTRIBUTES, ENTITY, TRIPLES, build_graph
from geea_pyg.data.qualifiers import edge_qualifiers, set_qualifiers
from geea_pyg.io import Reading, check_wishes
from geea_pyg.io.networks import Edge, edge_rows
from geea_pyg.options import ReadOptions


def from_networkx(graph: nx.Graph, relation_key: str | None = None) -> HeteroData:
    """Nodes become entities, their data attributes (one per item of a list), and edges triples with qualifiers.

    Args:
        graph: Any NetworkX graph. An undirected edge becomes one triple.
        relation_key: The edge attribute that names the relation; by default the first of relation, predicate,
            label and type that any edge has. Edges without it share one relation.
    """
    converted = read_networkx(graph, reading := Reading(ReadOptions(relation_key=relation_key)))
    check_wishes([reading] if graph.number_of_edges() else [])
    return converted


def read_networkx(graph: nx.Graph, reading: Reading) -> HeteroData:
    """:func:`from_networkx` for one graph of a pair.

    Args:
        graph: Any NetworkX graph.
        reading: The options.
    """
    is_directed = graph.is_directed()
    triples, qualifiers = edge_rows([Edge(x, y, data, is_directed) for x, y, data in graph.edges(data=True)], reading)
    attributes = [
        (node, key, item)
        for node, data in graph.nodes(data=True)
        for key, value in data.items()
        for item in (value if isinstance(value, list | tuple | set) else [value])
        if item is not None
    ]
    converted = build_graph(triples, attributes, graph.nodes)
    if qualifiers:
        edge = {triple: number for number, triple in enumerate(_triples(converted))}
        rows = [(edge[triples[number]], number, key, value) for number, key, value in qualifiers]
        set_qualifiers(converted, pl.DataFrame(rows, ["edge", "statement", "key", "value"], orient="row"))
    return converted


def _triples(graph: HeteroData) -> list[tuple[Any, Any, Any]]:
    head, tail = graph[ENTITY].ids[graph[TRIPLES].edge_index.cpu().numpy()]
    return list(zip(head, graph.relation_ids[graph[TRIPLES].edge_type.cpu().numpy()], tail, strict=True))


def to_networkx(graph: HeteroData, relation_key: str = "relation") -> nx.MultiDiGraph:
    """The inverse of :func:`from_networkx`. Values are text, in a list where a key has several.

    Args:
        graph: The graph. A triple that is stated with different qualifiers becomes parallel edges.
        relation_key: The edge attribute that gets the relation.
    """
    ids = graph[ENTITY].ids
    values: dict[Any, dict[Any, list[str]]] = {entity: {} for entity in ids}
    owner, key = graph[ATTRIBUTES].edge_index.cpu().numpy()
    for entity, name, literal in zip(ids[owner], graph[ATTRIBUTE].ids[key], graph[ATTRIBUTES].literal, strict=True):
        values[entity].setdefault(name, []).append(literal)
    out = nx.MultiDiGraph()
    out.add_nodes_from((entity, _unlisted(data)) for entity, data in values.items())
    statements: dict[int, dict[int, dict[str, list[str]]]] = {}
    for edge, statement, name, literal in edge_qualifiers(graph).iter_rows():
        statements.setdefault(edge, {}).setdefault(statement, {}).setdefault(name, []).append(literal)
    out.add_edges_from(
        (head, tail, _unlisted(data) | {relation_key: relation})
        for edge, (head, relation, tail) in enumerate(_triples(graph))
        for data in statements.get(edge, {0: {}}).values()
    )
    return out


def _unlisted(data: dict[Any, list[str]]) -> dict[Any, str | list[str]]:
    return {name: items[0] if len(items) == 1 else items for name, items in data.items()}
