"""PyG's own kinds of graph in our schema: typed ``HeteroData``, and plain ``Data``."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data, HeteroData

from geea_pyg.data.graph import ATTRIBUTE, ATTRIBUTES, ENTITY, TRIPLES, complete_graph, object_array
from geea_pyg.errors import InputError

_TYPE_COUNTS = "type_counts"


def is_typed(graph: HeteroData) -> bool:
    """Whether the graph has node types or edge types of its own, instead of our schema's."""
    return "relation_ids" not in graph and not set(graph.edge_types) <= {TRIPLES, ATTRIBUTES}


def type_counts(graph: HeteroData) -> dict[str, int]:
    """The nodes of each type, in the order of the rows; empty unless the graph was a typed ``HeteroData``.

    Args:
        graph: one of a :class:`KGPair`'s graphs.
    """
    return dict(graph[_TYPE_COUNTS].tolist()) if _TYPE_COUNTS in graph else {}


def type_rows(graph: HeteroData) -> dict[str, slice]:
    """The rows of each node type: node ``i`` of type ``t`` is the entity ``type_rows(graph)[t].start + i``.

    Args:
        graph: one of a :class:`KGPair`'s graphs.
    """
    return _spans(type_counts(graph))


def _spans(counts: Mapping[str, int]) -> dict[str, slice]:
    ends = np.cumsum(list(counts.values())).tolist()
    return {kind: slice(end - count, end) for (kind, count), end in zip(counts.items(), ends, strict=True)}


def from_typed(typed: HeteroData) -> HeteroData:
    """All node types as entities, one type after the other, and each edge type as a relation.

    An entity's id is ``TYPE/ID``, with the store's ``ids`` or else its row, and its type becomes an attribute key.
    Inverses that ``ToUndirected`` added are dropped, since every part of the library reads triples both ways.
    """
    if unknown := [kind for kind in typed.node_types if not typed[kind].can_infer_num_nodes]:
        raise InputError(f"the node type {unknown[0]!r} has no size; set graph[{unknown[0]!r}].num_nodes")
    counts = {kind: typed[kind].num_nodes for kind in typed.node_types}
    rows, graph, edges, relations = _spans(counts), HeteroData(), [], []
    for source, name, target in typed.edge_types:
        if name.startswith("rev_") and (target, name.removeprefix("rev_"), source) in typed.edge_types:
            continue
        index = _edge_index(typed[source, name, target], str((source, name, target)))
        for kind, ends in zip((source, target), index, strict=True):
            if kind not in counts or (len(ends) and not 0 <= ends.min() <= ends.max() < counts[kind]):
                known = (
                    f"the {counts[kind]} nodes of {kind!r}" if kind in counts else f"the graph: {kind!r} has no size"
                )
                raise InputError(f"the edge_index of {(source, name, target)} points outside {known}")
        edges.append(index + index.new_tensor([[rows[source].start], [rows[target].start]]))
        relations.append(f"{source}/{name}/{target}")
    graph[TRIPLES].edge_index = joined = torch.cat(edges, dim=1)
    graph[TRIPLES].edge_type = torch.repeat_interleave(joined.new_tensor([part.size(1) for part in edges]))
    graph.relation_ids, graph[_TYPE_COUNTS] = object_array(relations), object_array(counts.items())
    graph[ENTITY].ids = [f"{kind}/{own}" for kind, count in counts.items() for own in _ids(typed[kind], count)]
    if any("labels" in typed[kind] for kind in counts):
        labels = [label for kind, count in counts.items() for label in typed[kind].get("labels", [""] * count)]
        graph[ENTITY].labels = object_array(labels)
    kinds = torch.repeat_interleave(joined.new_tensor(list(counts.values())))
    graph[ATTRIBUTES].edge_index = torch.stack([torch.arange(len(kinds), device=kinds.device), kinds])
    graph[ATTRIBUTE].ids = [f"type/{kind}" for kind in counts]
    _stack_features(graph, {kind: typed[kind].x for kind in counts if _is_feature(typed[kind].get("x"))}, rows)
    return complete_graph(graph)


def _stack_features(graph: HeteroData, features: Mapping[str, Tensor], rows: Mapping[str, slice]) -> None:
    """One masked feature ``x`` if all types' are equally wide, and otherwise one ``x_TYPE`` each."""
    store, size = graph[ENTITY], len(graph[ENTITY].ids)
    is_shared = len({x.size(1) for x in features.values()}) == 1
    for kind, x in features.items():
        if (name := "x" if is_shared else f"x_{kind}") not in store:
            store[name], store[f"{name}_mask"] = x.new_zeros(size, x.size(1)), x.new_zeros(size, dtype=torch.bool)
        store[name][rows[kind]], store[f"{name}_mask"][rows[kind]] = x.detach(), True


def from_plain(data: Data) -> HeteroData:
    """A ``Data``'s nodes as entities, row for row, with its ``edge_type``, ``x``, ``ids`` and ``labels`` if any."""
    graph = HeteroData()
    graph[TRIPLES].edge_index = _edge_index(data, "this Data")
    if "num_nodes" in data or "x" in data:
        graph[ENTITY].num_nodes = data.num_nodes
    if "edge_type" in data:
        graph[TRIPLES].edge_type = data.edge_type.long()
    if _is_feature(data.get("x")):
        graph[ENTITY].x = data.x
    if "ids" in data:
        graph[ENTITY].ids = _ids(data, 0)
    if "labels" in data and not isinstance(data.labels, Tensor):
        graph[ENTITY].labels = object_array(data.labels)
    return complete_graph(graph)


def _ids(store: Any, count: int) -> list[Any]:
    ids = store.get("ids", range(count))
    return ids.tolist() if isinstance(ids, Tensor) else list(ids)


def _is_feature(x: Any) -> bool:
    return isinstance(x, Tensor) and x.dim() == 2 and x.is_floating_point() and x.layout == torch.strided


def _edge_index(store: Any, name: str) -> Tensor:
    if "edge_index" not in store:
        cause = "; ToSparseTensor removes it unless remove_edge_index=False" if "adj_t" in store else ""
        raise InputError(f"{name} has no edge_index{cause}")
    return torch.stack([store.edge_index[0], store.edge_index[1]]).long()
