"""Accepting a user's graph: converted if it is of another kind, completed, and checked for what transforms break."""

from typing import Any

from torch import Tensor
from torch_geometric.data import Data, HeteroData

from geea_pyg.data.graph import ATTRIBUTE, ATTRIBUTES, ENTITY, TRIPLES, complete_graph, dense_features
from geea_pyg.data.typed import from_plain, from_typed, is_typed
from geea_pyg.errors import InputError

_APART = "keep the pair's graphs as they are, and give the transformed copy to your model alone"


def as_graph(graph: HeteroData | Data, name: str = "given") -> HeteroData:
    """A checked graph in our schema: ``graph`` itself if it is complete, and otherwise a new one.

    Args:
        graph: in our schema, or a typed ``HeteroData``, or a ``Data``.
        name: what errors call it.
    """
    if not isinstance(graph, HeteroData | Data):
        raise InputError(f"the {name} graph must be a HeteroData or a Data, got {type(graph).__name__}; see load_pair")
    try:
        if isinstance(graph, Data):
            graph = from_plain(graph)
        elif is_typed(graph):
            graph = from_typed(graph)
        else:
            _check_stores(graph)
            graph = graph if _is_complete(graph) else complete_graph(graph)
        _check_sizes(graph)
    except InputError as error:
        raise InputError(f"the {name} graph: {error}") from None
    return graph


def _is_complete(graph: HeteroData) -> bool:
    if "relation_ids" not in graph or set(graph.edge_types) != {TRIPLES, ATTRIBUTES}:
        return False
    columns = [graph[ENTITY].get("ids"), graph[ATTRIBUTE].get("ids"), graph[ATTRIBUTES].get("literal")]
    has_sizes = all("num_nodes" in graph[kind] for kind in (ENTITY, ATTRIBUTE))
    return (
        has_sizes and "edge_type" in graph[TRIPLES] and all(hasattr(c, "shape") for c in [*columns, graph.relation_ids])
    )


def _check_stores(graph: HeteroData) -> None:
    if others := [kind for kind in graph.edge_types if kind not in (TRIPLES, ATTRIBUTES)]:
        cause = "ToUndirected adds it, and sums up the edge_type of parallel triples"
        cause = cause if others[0][1].startswith("rev_") else f"all relations belong in {TRIPLES}"
        raise InputError(f"it has the edge type {others[0]} ({cause}); {_APART}")
    for kind in graph.edge_types:
        edges = graph[kind].get("edge_index")
        if edges is None:
            cause = " (ToSparseTensor removes it)" if "adj_t" in graph[kind] else ""
            raise InputError(f"{kind} has no edge_index{cause}; {_APART}")
        if not isinstance(edges, Tensor) or edges.dim() != 2 or len(edges) != 2 or edges.is_floating_point():
            raise InputError(f"the edge_index of {kind} must be a LongTensor [2, edges], got {_shape(edges)}")


def _check_sizes(graph: HeteroData) -> None:
    triples, attributes, size = graph[TRIPLES], graph[ATTRIBUTES], graph[ENTITY].num_nodes
    for store, column in ((triples, "edge_type"), (attributes, "literal")):
        if len(store[column]) != (count := store.edge_index.size(1)):
            raise InputError(
                f"it has {count} edges but {len(store[column])} entries in {column} (transforms such as AddSelfLoops "
                f"change only the edges); {_APART}"
            )
    columns = {name: graph[ENTITY][name] for name in ("ids", "labels", *dense_features(graph)) if name in graph[ENTITY]}
    for name, column in columns.items():
        if len(column) != size:
            raise InputError(
                f"it has {size} entities but {len(column)} rows in {name} (did a transform add or remove nodes?); "
                + _APART
            )
    merged = " (RemoveDuplicatedEdges and ToUndirected sum up the types of parallel triples)"
    ranges = [
        ("edge_index", triples.edge_index, size, "entities", ""),
        ("edge_type", triples.edge_type, len(graph.relation_ids), "relations", merged),
        ("attributes' edge_index", attributes.edge_index[0], size, "entities", ""),
        ("attributes' edge_index", attributes.edge_index[1], graph[ATTRIBUTE].num_nodes, "attribute keys", ""),
    ]
    for name, index, count, things, cause in ranges:
        if index.numel() and not 0 <= index.min() <= index.max() < count:
            raise InputError(f"its {name} points outside its {count} {things}{cause}")


def _shape(value: Any) -> str:
    return f"{value.dtype} {list(value.shape)}" if isinstance(value, Tensor) else type(value).__name__
