"""Graph attention, with and without a weight matrix."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import Linear
from torch_geometric.nn import GATConv
from torch_geometric.typing import Adj, OptPairTensor, Size
from torch_geometric.utils import add_self_loops, is_sparse, remove_self_loops

from geea_pyg.nn.conv.base import WeightedSumConv, can_fuse, pair_score, unpack_edges
from geea_pyg.ops import sort_edges, weighted_sum


class FusedGATConv(GATConv):
    r"""PyG's ``GATConv`` (Velickovic et al., 2018) without an edges x channels tensor.

    .. math::
        x'_i = \sum_j \mathrm{softmax}_j(\mathrm{LeakyReLU}(a_s \cdot W x_j + a_d \cdot W x_i)) W x_j + b

    Arguments, parameters and results are ``GATConv``'s. Its own code runs where fusing is impossible: for edge masks,
    message hooks, ``torch.compile``, another ``aggr`` or ``flow``, the attention weights of a sparse matrix, and with
    ``fuse = False``. Edge features are projected edge by edge, as there.

    Args:
        in_channels: the input's width, -1 to infer it, or ``(source, target)`` for a bipartite graph.
        out_channels: the width of each head.
        args, kwargs: ``heads``, ``concat``, ``negative_slope``, ``dropout``, ``add_self_loops``, ``edge_dim``,
            ``fill_value``, ``bias`` and ``residual``, in that order.
    """

    def __init__(self, in_channels: int | tuple[int, int], out_channels: int, *args: Any, **kwargs: Any) -> None:
        super().__init__(in_channels, out_channels, *args, **kwargs)
        self.fuse = self.aggr in ("add", "sum") and self.flow == "source_to_target"

    def forward(
        self,
        x: Tensor | OptPairTensor,
        edge_index: Adj,
        edge_attr: Tensor | None = None,
        size: Size = None,
        return_attention_weights: bool | None = None,
    ) -> Any:
        """As ``GATConv.forward``.

        Args:
            x: the nodes' features, or those of the sources and of the targets.
            edge_index: the edges, or a transposed sparse matrix.
            edge_attr: the edges' features, for a layer with ``edge_dim``.
            size: the numbers of sources and of targets.
            return_attention_weights: return ``(out, (edge_index, weights))``.
        """
        if not can_fuse(self) or (is_sparse(edge_index) and (return_attention_weights or self.edge_dim is not None)):
            return super().forward(x, edge_index, edge_attr, size, return_attention_weights)
        x_source, x_target = (x, x) if isinstance(x, Tensor) else x
        lin_source, lin_target = (self.lin_src, self.lin_dst) if self.lin is None else (self.lin, self.lin)
        values = lin_source(x_source).view(len(x_source), self.heads, self.out_channels)
        as_target = None if x_target is None else self._scores(lin_target, self.att_dst, x_target)
        edges = torch.stack(unpack_edges(edge_index)[:2])
        size = size or (len(x_source), len(x_source if x_target is None else x_target))
        if self.add_self_loops:
            edges, edge_attr = add_self_loops(*remove_self_loops(edges, edge_attr), self.fill_value, min(size))
        scores = self._scores(lin_source, self.att_src, x_source), as_target
        alpha = self.edge_updater(edges, alpha=scores, edge_attr=edge_attr, size=size)
        out = self._sum(edges[0], edges[1], values, alpha, size[1])
        out = out.flatten(1) if self.concat else out.mean(1)
        out = out if self.res is None or x_target is None else out + self.res(x_target)
        out = out if self.bias is None else out + self.bias
        return (out, (edges, alpha)) if return_attention_weights else out

    def message_and_aggregate(self, edge_index: Adj, x: OptPairTensor, alpha: Tensor) -> Tensor:
        source, target, _ = unpack_edges(edge_index)
        return self._sum(source, target, x[0], alpha, edge_index.size(0))

    def _scores(self, lin: Any, att: Tensor, x: Tensor) -> Tensor:
        """``(a W) x`` instead of ``a (W x)``: the scores and their gradients then cost no pass over ``W x``."""
        lin(x[:0])  # A lazy layer learns its width.
        return x @ torch.einsum("hc,hci->ih", att[0], lin.weight.view(self.heads, self.out_channels, x.size(1)))

    def _sum(self, source: Tensor, target: Tensor, values: Tensor, alpha: Tensor, num_targets: int) -> Tensor:
        # Each (node, head) becomes a node of its own, so one aggregation serves all heads without a copy.
        head = torch.arange(self.heads, device=source.device).unsqueeze(1)
        source, target = (source * self.heads + head).flatten(), (target * self.heads + head).flatten()
        edges, order = sort_edges(source, target, (len(values) * self.heads, num_targets * self.heads))
        out = weighted_sum(values.flatten(0, 1), edges, alpha.T.flatten().index_select(0, order))
        return out.view(num_targets, self.heads, self.out_channels)


class NeighbourAttention(WeightedSumConv):
    r"""RAGA's last layer: attention over neighbours with no weight matrix and no self-loops.

    .. math::
        x'_i = \mathrm{ReLU}(\sum_j \mathrm{softmax}_j(\mathrm{LeakyReLU}(a \cdot [x_i \| x_j])) x_j)

    Shapes: ``x`` and the result are ``[N, channels]``.

    Args:
        channels: the width of the input and of the output.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.att = Linear(channels, 2, bias=False)

    def reset_parameters(self) -> None:
        self.att.reset_parameters()

    def forward(self, x: Tensor, edge_index: Adj) -> Tensor:
        source, target, _ = unpack_edges(edge_index)
        as_target, as_source = self.att(x).unbind(1)
        return self.attend(x, source, target, pair_score(as_source, source, as_target, target), len(x)).relu_()
