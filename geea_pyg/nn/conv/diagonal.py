"""MCLEA's graph attention, whose heads only rescale the channels."""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn import Parameter
from torch_geometric.typing import Adj
from torch_geometric.utils import softmax

from geea_pyg.nn.conv.base import WeightedSumConv, pair_score, unpack_edges


class DiagonalGATConv(WeightedSumConv):
    r"""Attention with a diagonal weight matrix per head, averaged over the heads (Lin et al., 2022).

    .. math::
        x'_i = \mathrm{mean}_h \sum_j \mathrm{softmax}_j(-\mathrm{LeakyReLU}(a_h \cdot [u_i \| u_j])) u_j,
        \quad u = w_h \odot x

    No self-loops are added. Shapes: ``x`` and the result are ``[N, channels]``. Given ``targets``, the edges'
    targets count within those rows of ``x``, and only they are computed.

    Args:
        channels: the width of the input and of the output.
        heads: the number of attention heads.
    """

    def __init__(self, channels: int, heads: int = 2) -> None:
        super().__init__()
        self.weight, self.att = Parameter(torch.empty(heads, channels)), Parameter(torch.empty(2, heads, channels))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        torch.nn.init.ones_(self.weight)
        bound = (2 * self.weight.size(1)) ** -0.5
        torch.nn.init.uniform_(self.att, -bound, bound)

    def forward(self, x: Tensor, edge_index: Adj, targets: Tensor | None = None) -> Tensor:
        source, target, _ = unpack_edges(edge_index)
        as_target, as_source = F.linear(x, (self.att * self.weight).flatten(0, 1)).chunk(2, dim=1)
        as_target = as_target if targets is None else as_target.index_select(0, targets)
        score = -F.leaky_relu(pair_score(as_source, source, as_target, target), 0.2)
        attention = softmax(score, target, num_nodes=len(as_target))
        out, *others = (self.send(x, source, target, head, len(as_target)) for head in attention.unbind(1))
        scales = self.weight / len(self.weight)
        out = out * scales[0]
        for other, scale in zip(others, scales[1:], strict=True):
            out = out.addcmul_(other, scale)
        return out
