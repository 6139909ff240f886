"""NetworkX's file formats: GraphML and node-link JSON."""

import io
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geea_pyg.errors import InputError
from geea_pyg.io.files import check_json_nesting, check_xml, read_bytes, read_text
from geea_pyg.options import ReadOptions

if TYPE_CHECKING:
    import networkx as nx

Triple = tuple[Any, Any, Any]
UNLABELLED = "related to"
_RELATION_KEYS = ("relation", "predicate", "label", "type")


def networkx_rows(graph: "nx.Graph", relation_key: str | None = None) -> tuple[list[Triple], list[Triple]]:
    """The triples and the attribute triples."""
    named = {key for *_, data in graph.edges(data=True) for key in data}
    relation_key = relation_key or next((key for key in _RELATION_KEYS if key in named), "relation")
    triples: list[Triple] = []
    for head, tail, relation in graph.edges(data=relation_key):
        if not graph.is_directed():
            head, tail = sorted((head, tail), key=str)
        triples.append((head, UNLABELLED if relation is None else relation, tail))
    attributes: list[Triple] = [
        (node, key, item)
        for node, data in graph.nodes(data=True)
        for key, value in data.items()
        for item in (value if isinstance(value, list | tuple | set) else [value])
        if item is not None
    ]
    return triples, attributes


def read_graphml(path: Path) -> "nx.Graph":
    import networkx as nx

    check_xml(data := read_bytes(path), path)
    try:
        return nx.read_graphml(io.BytesIO(data), force_multigraph=True)
    except (nx.NetworkXError, ValueError, KeyError) as error:
        raise InputError(f"not valid GraphML ({error}); export the file again", path) from error


def read_node_link(path: Path, options: ReadOptions) -> "nx.Graph | None":
    """None if the file is JSON, but has no ``nodes``."""
    import networkx as nx

    check_json_nesting(text := read_text(path, options.encoding)[0], path)
    try:
        data = json.loads(text)
        json.dumps(data, ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        half = error.object[error.start]
        raise InputError(f"holds half a character ({half!a}), as cutting a text leaves; remove it", path) from error
    except json.JSONDecodeError as error:
        raise InputError(f"not JSON ({error.msg}); fix it, or export the file again", path, error.lineno) from error
    if not isinstance(data, dict) or "nodes" not in data:
        return None
    try:
        # Never a simple graph, which would keep only one of two parallel edges.
        data = {"edges": data.get("links", [])} | data | {"multigraph": True}
        return nx.node_link_graph(data, directed=True, edges="edges")
    except (nx.NetworkXError, LookupError, TypeError, AttributeError, ValueError) as error:
        message = f"not valid node-link JSON ({error!r}); give each node an id, and each edge a source and a target"
        raise InputError(message, path) from error
