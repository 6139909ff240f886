"""Graphs as JSON: NetworkX's node-link and adjacency forms, D3, graphology, Cytoscape, vis.js and Neo4j."""

from collections.abc import Sequence
from typing import Any

from geea_pyg.errors import InputError
from geea_pyg.io.columns import TYPE
from geea_pyg.io.facts import Facts
from geea_pyg.io.files import File
from geea_pyg.io.networks import Edge, add_network

Item = dict[str, Any]

_ENDS = (
    ("source", "target"),
    ("from", "to"),
    ("start", "end"),
    ("startNode", "endNode"),
    ("start_node", "end_node"),
    ("startNodeElementId", "endNodeElementId"),
    ("fromId", "toId"),
    ("source_id", "target_id"),
    ("src", "dst"),
    ("head", "tail"),
    ("subject", "object"),
    ("sub", "obj"),
    ("_from", "_to"),
    ("outV", "inV"),
    ("v", "w"),
)
_IDS = ("id", "key", "_id", "elementId", "identity", "v")
_NAMES = ("name", "label")
_WRAPPERS = ("data", "attributes", "properties", "metadata")
_EDGE_LISTS = ("edges", "links", "relationships", "rels", "relations")
# How Cytoscape drew an element.
_DRAWING = ("position", "selected", "selectable", "locked", "grabbable", "pannable", "removed", "classes", "group")


def find_network(data: Any) -> Item | None:
    """The object with the nodes and edges; None if the JSON is something else.

    Args:
        data: The parsed JSON.
    """
    if isinstance(data, list) and data and all(isinstance(item, dict) for item in data):
        if all(item.get("type") in ("node", "relationship") for item in data) and "labels" in data[0]:  # Neo4j's lines.
            nodes = [{k: v for k, v in item.items() if k != "type"} for item in data if item["type"] == "node"]
            edges = [{k: v for k, v in item.items() if k != "type"} for item in data if item["type"] != "node"]
            return {"nodes": nodes, "edges": edges}
        return None
    if not isinstance(data, dict):
        return None
    if isinstance(elements := data.get("elements"), list) and all(
        isinstance(x, dict) and "data" in x for x in elements
    ):
        return {
            name: [x for x in elements if ("source" in x["data"]) == (name == "edges")] for name in ("nodes", "edges")
        }
    if "vertices" in data and "nodes" not in data:
        data = {"nodes" if key == "vertices" else key: value for key, value in data.items()}
    if isinstance(data.get("nodes"), list | dict):
        return data
    graphs = data.get("graphs")
    inner = (
        data.get("elements"),
        data.get("graph"),
        graphs[0] if isinstance(graphs, list) and len(graphs) == 1 else None,
    )
    return next(filter(None, map(find_network, inner)), None)


def add_node_link(facts: Facts, graph: Item, path: File) -> None:
    """Add a graph. An edge whose ends are not among the nodes is an error.

    Args:
        facts: The graph so far.
        graph: What :func:`find_network` gave.
        path: The file.
    """
    listed = graph["nodes"]
    if isinstance(listed, dict):
        listed = [
            {**(value if isinstance(value, dict) else {"name": value}), "id": key} for key, value in listed.items()
        ]
    nodes = [_unwrapped(node) if isinstance(node, dict) else {"id": node} for node in listed]
    id_key = next((key for key in _IDS if nodes and all(node.get(key) is not None for node in nodes)), None)
    if id_key is None and any("id" in node for node in nodes):
        raise InputError(f"node {[node.get('id') for node in nodes].index(None) + 1} has no id; give it one", path)
    links = _links(graph, nodes, id_key, path)
    written = [
        end.get(id_key, end.get("index")) if isinstance(end, dict) else end for link in links for end in link[:2]
    ]
    ids, ends = _identify(nodes, id_key, written, path)
    options = graph.get("options")
    is_directed = graph.get("directed", not isinstance(options, dict) or options.get("type") != "undirected")
    edges = []
    for head, tail, (_, _, data) in zip(ends[::2], ends[1::2], links, strict=True):
        # These only tell one edge from another, unless the user says that they name the relation.
        own = {"id", "key", "undirected", "index"} - set(facts.reading.wishes("relation_key"))
        rest = {key: value for key, value in data.items() if key not in own}
        edges.append(Edge(head, tail, rest, bool(is_directed) and not data.get("undirected")))
    values = [{TYPE if key == "labels" else key: x for key, x in node.items() if key != id_key} for node in nodes]
    is_map = isinstance(graph.get("graph"), dict) and "crs" in graph["graph"]
    add_network(facts, zip(ids, values, strict=True), edges, f"{path.name}: node-link JSON", is_map=is_map)


def _unwrapped(item: Item) -> Item:
    """Properties that are wrapped come up a level, where the item's own keys keep theirs."""
    wrapped = {
        key: value for name in _WRAPPERS if isinstance(item.get(name), dict) for key, value in item[name].items()
    }
    skipped = [
        *(name for name in _WRAPPERS if isinstance(item.get(name), dict)),
        *(_DRAWING if "id" not in item and "id" in wrapped else ()),
    ]
    own = {key: value for key, value in item.items() if key not in skipped}
    clashing = {f"properties.{key}": value for key, value in wrapped.items() if own.get(key, value) != value}
    return {key: value for key, value in wrapped.items() if key not in own} | clashing | own


def _links(graph: Item, nodes: Sequence[Item], id_key: str | None, path: File) -> list[tuple[Any, Any, Item]]:
    """The edges of every list that holds any, with their ends as written."""
    links = []
    for name, items in graph.items():
        items = list(items.values()) if isinstance(items, dict) and name in _EDGE_LISTS else items
        if name == "adjacency" and isinstance(items, list) and len(items) == len(nodes):
            pairs = [
                (at, _unwrapped(x) if isinstance(x, dict) else {"id": x}) for at, row in enumerate(items) for x in row
            ]
            links += [(nodes[at].get(id_key or "", at), data.get("id"), data) for at, data in pairs]
        elif name != "nodes" and isinstance(items, list):
            found = [_link(item) for item in items]
            if None in found and (name in (*_EDGE_LISTS, "adjacency") or any(found)):
                raise InputError(
                    f"item {found.index(None) + 1} of {name} is no edge; give it a source and a target", path
                )
            if None in found and isinstance(items[0], dict) and not any(key in graph for key in _EDGE_LISTS):
                raise InputError(f"{name} may hold the edges; call it edges, and give each a source and a target", path)
            links += filter(None, found)
    return links


def _link(item: Any) -> tuple[Any, Any, Item] | None:
    if isinstance(item, list) and len(item) in (2, 3):
        return (item[0], item[1], item[2] if item[2:] else {}) if all(isinstance(x, dict) for x in item[2:]) else None
    if not isinstance(item, dict):
        return None
    # The item's own keys first, since a property may be called source too.
    for data in (item, _unwrapped(item)):
        for ends in _ENDS:
            if all(data.get(end) is not None for end in ends):
                return data[ends[0]], data[ends[1]], {k: v for k, v in _unwrapped(item).items() if k not in ends}
    return None


def _text(value: Any) -> str:
    return str(tuple(value) if isinstance(value, list) else value)


def _identify(nodes: Sequence[Item], id_key: str | None, ends: list[Any], path: File) -> tuple[list[str], list[str]]:
    """The nodes' ids, and the edges' ends as those ids. Edges name nodes all by id, by position or by name."""
    ids = [_text(node[id_key]) if id_key else str(at) for at, node in enumerate(nodes)]
    written = list(map(_text, ends))
    if set(written) <= set(ids) or not nodes:
        return ids, written
    # Among ids that are numbers, an end that is no id may just as well be a mistake.
    is_clear = (
        not all(type(node.get(id_key or "")) is int for node in nodes) or 0 in ends or not set(written) & set(ids)
    )
    if is_clear and all(type(end) is int and 0 <= end < len(nodes) for end in ends):
        return ids, [ids[end] for end in ends]
    unknown = min(set(written) - set(ids))
    for key in _NAMES:
        names = [_text(node.get(key)) for node in nodes]
        if len(set(names)) == len(names) and set(written) & set(names):
            if not (missing := set(written) - set(names)):
                by_name = dict(zip(names, ids if id_key else names, strict=True))
                return list(by_name.values()), [by_name[end] for end in written]
            unknown = unknown if id_key and set(written) & set(ids) else min(missing)
    raise InputError(f"an edge names {unknown!r}, which is no node's id, position or name; add the node", path)
