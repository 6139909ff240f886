"""Pairs from PyG's own kinds of data, and links back in their terms."""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.data import Data, HeteroData

from geea_pyg.data.checking import as_graph
from geea_pyg.data.pair import KGPair, Split, check_links, divide_links
from geea_pyg.data.typed import type_rows
from geea_pyg.errors import InputError

# By the node type of both ends, or by the left and the right one.
TypedLinks = Mapping[str | tuple[str, str], Tensor]
_VALIDATION_SHARE = 0.1


def from_pyg(
    left: HeteroData | Data, right: HeteroData | Data | None = None, links: Tensor | TypedLinks | None = None
) -> KGPair:
    """A pair from two PyG graphs, or from the one ``Data`` of PyG's ``DBP15K``.

    A ``Data`` keeps its rows. A typed ``HeteroData``, with several node types or an edge type per relation, gets one
    type's nodes after another's: :func:`type_rows` and :func:`typed_links` map rows back.

    Args:
        left, right: the graphs. ``DBP15K``'s ``Data`` goes in alone, and its own split becomes ``pair.split(fold=1)``.
        links: the known links ``[2, n]``. For typed graphs, ``{type: links}`` or ``{(left type, right type): links}``,
            numbered within the types.
    """
    if right is None:
        return _from_dbp15k(left)
    graphs = as_graph(left, "left"), as_graph(right, "right")
    if isinstance(links, Tensor):
        if any(len(type_rows(graph)) > 1 for graph in graphs):
            raise InputError("these graphs have several node types; say which the links join, as links={type: links}")
        return KGPair(*graphs, links)
    parts = [graphs[0].edge_stores[0].edge_index.new_zeros(2, 0)]
    for key, part in (links or {}).items():
        kinds = (key, key) if isinstance(key, str) else key
        spans = [_span(graph, kind, side) for graph, kind, side in zip(graphs, kinds, ("left", "right"), strict=True)]
        try:
            check_links(part, (spans[0].stop - spans[0].start, spans[1].stop - spans[1].start))
        except InputError as error:
            raise InputError(f"among the nodes of {key!r}, {error}") from None
        parts.append(part.to(parts[0].device) + parts[0].new_tensor([[spans[0].start], [spans[1].start]]))
    return KGPair(*graphs, torch.cat(parts, dim=1))


def typed_links(pair: KGPair, links: Tensor) -> dict[tuple[str, str], Tensor]:
    """Links between the rows of two typed graphs, by their ends' node types and numbered within those.

    Args:
        pair: from :func:`from_pyg`.
        links: ``[2, n]`` rows of its graphs.
    """
    rows, found = [type_rows(graph) for graph in pair.graphs], {}
    if not all(rows):
        raise InputError("this pair was not made from two typed HeteroData; its rows are the graphs' own already")
    for left_type, left in rows[0].items():
        for right_type, right in rows[1].items():
            start, stop = links.new_tensor([[[left.start], [right.start]], [[left.stop], [right.stop]]])
            if (inside := ((links >= start) & (links < stop)).all(0)).any():
                found[left_type, right_type] = links[:, inside] - start
    return found


def _span(graph: HeteroData, kind: str, side: str) -> slice:
    if kind not in (rows := type_rows(graph)):
        raise InputError(f"the {side} graph has no node type {kind!r}; it has {list(rows) or 'none'}")
    return rows[kind]


def _from_dbp15k(data: HeteroData | Data) -> KGPair:
    if missing := [key for key in ("x1", "edge_index1", "rel1", "x2", "edge_index2", "rel2") if key not in data]:
        raise InputError(f"give two graphs, or DBP15K's Data that holds both; this one has no {missing[0]}")
    graphs = []
    for side in "12":
        x = data[f"x{side}"]
        graph = as_graph(Data(edge_index=data[f"edge_index{side}"], edge_type=data[f"rel{side}"], num_nodes=len(x)))
        # A name comes as its words' vectors, padded with zeros.
        graph["entity"].names = F.normalize(x.sum(1) if x.dim() == 3 else x)
        graphs.append(graph)
    (val, train), test = divide_links(data.train_y, _VALIDATION_SHARE, 0), data.test_y
    links = torch.cat([data.train_y, test], dim=1)
    return KGPair(graphs[0], graphs[1], links, is_benchmark=True, folds={1: Split(train, val, test)})
