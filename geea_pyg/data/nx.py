"""Conversion to and from NetworkX that keeps ids, relations and parallel edges."""

from typing import Any

import networkx as nx
from torch_geometric.data import HeteroData

from geea_pyg.data.graph import ATTRIBUTE, ATTRIBUTES, ENTITY, TRIPLES, build_graph
from geea_pyg.io.networks import networkx_rows


def from_networkx(graph: nx.Graph, relation_key: str | None = None) -> HeteroData:
    """Nodes become entities, their data attributes (one per item of a list), and edges triples.

    ``relation_key`` is by default the first of relation, predicate, label and type that any edge has. Edges
    without it share one relation. An undirected edge becomes one triple.
    """
    return build_graph(*networkx_rows(graph, relation_key), graph.nodes)


def to_networkx(graph: HeteroData, relation_key: str = "relation") -> nx.MultiDiGraph:
    """The inverse of :func:`from_networkx`. Values are text, in a list where a key has several."""
    ids = graph[ENTITY].ids
    values: dict[Any, dict[Any, list[str]]] = {entity: {} for entity in ids}
    owner, key = graph[ATTRIBUTES].edge_index.cpu().numpy()
    for entity, name, literal in zip(ids[owner], graph[ATTRIBUTE].ids[key], graph[ATTRIBUTES].literal, strict=True):
        values[entity].setdefault(name, []).append(literal)
    out = nx.MultiDiGraph()
    out.add_nodes_from(
        (entity, {name: items[0] if len(items) == 1 else items for name, items in data.items()})
        for entity, data in values.items()
    )
    head, tail = graph[TRIPLES].edge_index.cpu().numpy()
    data = ({relation_key: relation} for relation in graph.relation_ids[graph[TRIPLES].edge_type.cpu().numpy()])
    out.add_edges_from(zip(ids[head], ids[tail], data, strict=True))
    return out
