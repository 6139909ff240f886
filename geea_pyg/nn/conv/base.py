"""What all layers share: one form for edges, and one weighted aggregation with two paths."""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric import EdgeIndex
from torch_geometric.nn import MessagePassing
from torch_geometric.typing import Adj, SparseTensor
from torch_geometric.utils import softmax, to_edge_index

from geea_pyg.ops import sort_edges, weighted_sum


def unpack_edges(edge_index: Adj, edge_type: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor | None]:
    """Sources, targets and types. As in PyG, a sparse matrix is transposed and its values are the types."""
    if isinstance(edge_index, SparseTensor):
        target, source, value = edge_index.coo()
        return source, target, edge_type if value is None else value
    if isinstance(edge_index, EdgeIndex):
        edge_index = edge_index.as_tensor()
    elif edge_index.layout != torch.strided:
        (target, source), value = to_edge_index(edge_index)
        return source, target, value if edge_type is None else edge_type
    if edge_index.is_floating_point() or edge_index.dim() != 2 or len(edge_index) != 2:
        raise ValueError(f"edge_index must be integers [2, E], got {edge_index.dtype} {list(edge_index.shape)}")
    return edge_index[0].long(), edge_index[1].long(), edge_type


def unpack_triples(edge_index: Adj, edge_type: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
    head, tail, relation = unpack_edges(edge_index, edge_type)
    if relation is None or len(relation) != len(head):
        raise ValueError("give one edge_type per edge, or a SparseTensor that has the types as its values")
    return head, tail, relation.long()


def can_fuse(layer: MessagePassing) -> bool:
    """Whether nothing needs the messages one by one, in the caller's order: no explainer, hook or compiler."""
    hooks = [layer._message_forward_pre_hooks, layer._message_forward_hooks]
    hooks += [layer._aggregate_forward_pre_hooks, layer._aggregate_forward_hooks]
    return layer.fuse and not (layer.explain or any(map(len, hooks)) or torch.compiler.is_compiling())


class WeightedSumConv(MessagePassing):
    """Message passing in which each message is the source's vector times one weight per edge.

    By default the fused ``message_and_aggregate`` runs. The plain ``message`` path builds an edges x channels tensor.
    It takes over for edge masks, message hooks and ``torch.compile``; set ``fuse = False`` for second derivatives.
    """

    SUPPORTS_FUSED_EDGE_INDEX = True

    def __init__(self) -> None:
        super().__init__(aggr="sum")

    def send(self, x: Tensor, source: Tensor, target: Tensor, weight: Tensor, num_targets: int) -> Tensor:
        """For each target, the weighted sum of its sources' rows of ``x``."""
        size = (len(x), num_targets)
        if not can_fuse(self):
            return self.propagate(torch.stack([source, target]), x=(x, None), weight=weight, size=size)
        edges, order = sort_edges(source, target, size)
        return self.propagate(edges, x=(x, None), weight=weight.index_select(0, order), size=size)

    def attend(
        self, x: Tensor, source: Tensor, target: Tensor, score: Tensor, num_targets: int, slope: float = 0.01
    ) -> Tensor:
        """:meth:`send` with the weights ``softmax(LeakyReLU(score))`` over each target's edges."""
        weight = softmax(F.leaky_relu(score, slope), target, num_nodes=num_targets)
        return self.send(x, source, target, weight, num_targets)

    def message(self, x_j: Tensor, weight: Tensor) -> Tensor:
        return weight.unsqueeze(1).to(x_j.dtype) * x_j

    def message_and_aggregate(self, edge_index: Adj, x: tuple[Tensor, None], weight: Tensor) -> Tensor:
        return weighted_sum(x[0], edge_index, weight)


def pair_score(first: Tensor, i: Tensor, second: Tensor, j: Tensor) -> Tensor:
    """``first[i] + second[j]``: an attention score ``a . [u || v]`` needs only two scalars per node."""
    return first.index_select(0, i) + second.index_select(0, j)
