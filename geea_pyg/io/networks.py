"""Nodes and edges with data, whether from NetworkX, GraphML or node-link JSON."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from geea_pyg.io.columns import relation_column
from geea_pyg.io.facts import UNLABELLED, Facts
from geea_pyg.io.frames import flatten
from geea_pyg.io.reading import Reading

Data = Mapping[Any, Any]
Row = tuple[Any, Any, Any]

_LAYOUT = {"x", "y", "z", "vx", "vy", "fx", "fy", "px", "py", "index", "size", "r", "g", "b", "color"}


class Edge(NamedTuple):
    """An edge, with whatever else is said about it.

    Args:
        head: The first end.
        tail: The second end.
        data: Its relation and qualifiers, by key.
        is_directed: The order of the ends matters.
    """

    head: Any
    tail: Any
    data: Data
    is_directed: bool


def edge_rows(edges: Sequence[Edge], reading: Reading) -> tuple[list[Row], list[Row]]:
    """The triples, and their qualifiers as (position of the triple, key, value).

    Args:
        edges: The edges. An undirected one becomes one triple, and those without a relation share one.
        reading: The options, which may name the key of the relation.
    """
    keys = {str(key): key for edge in edges for key in edge.data}
    names = list(keys)
    at = relation_column(names, loosely=True)
    chosen = [*reading.select("relation_key", names), *([] if at is None else [names[at]])]
    relation_key = keys[chosen[0]] if chosen else None
    triples, qualifiers = [], []
    for number, (head, tail, data, is_directed) in enumerate(edges):
        head, tail = (head, tail) if is_directed else sorted((head, tail), key=str)
        relation = data.get(relation_key)
        triples.append((head, UNLABELLED if relation is None or relation == "" else relation, tail))
        rest = {key: value for key, value in data.items() if key != relation_key}
        qualifiers += [(number, key, text) for key, text in flatten("", rest) if text]
    return triples, qualifiers


def add_network(
    facts: Facts, nodes: Iterable[tuple[str, Data]], edges: Sequence[Edge], place: str, *, is_map: bool = False
) -> None:
    """Add a file's nodes and edges, without what only says how they were drawn.

    Args:
        facts: The graph so far.
        nodes: Each id with its data.
        edges: The edges.
        place: The file and its format, for the notes.
        is_map: The file names a coordinate system, so x and y are data.
    """
    nodes = list(nodes)
    keys = {key for _, data in nodes for key in data}
    layout = keys & _LAYOUT if {"x", "y"} <= keys and not is_map else set()
    facts.add_entities([node for node, _ in nodes])
    values = ((node, flatten("", {k: v for k, v in data.items() if k not in layout})) for node, data in nodes)
    facts.add_attributes([(node, key, text.strip()) for node, items in values for key, text in items if text.strip()])
    looks = {"r", "g", "b", "color", "size", "index"} if layout else set()
    edges = [edge._replace(data={k: v for k, v in edge.data.items() if k not in looks}) for edge in edges]
    triples, qualifiers = edge_rows(edges, facts.reading)
    facts.add_triples([(head, str(relation).strip(), tail) for head, relation, tail in triples], qualifiers)
    parts = [
        f"{place}, {'directed' if all(edge.is_directed for edge in edges) else 'undirected'}",
        qualifiers and f"qualifiers: {', '.join(sorted({key for _, key, _ in qualifiers}))[:200]}",
        layout and f"left out the layout: {', '.join(sorted(layout))}",
    ]
    facts.reading.notes.append("; ".join(str(part) for part in parts if part))
