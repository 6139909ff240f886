"""A weightless GCN layer behind a highway gate."""

import torch
from torch import Tensor
from torch.nn import Linear
from torch_geometric.typing import Adj

from geea_pyg.nn.conv.base import WeightedSumConv, unpack_edges
from geea_pyg.ops import segment_sum


class HighwayGCNConv(WeightedSumConv):
    r"""One layer of RAGA's basic neighbour aggregation.

    .. math::
        x' = g \odot \mathrm{ReLU}(D^{-1/2} A D^{-1/2} x) + (1 - g) \odot x, \quad g = \sigma(W x + b)

    ``A`` counts parallel edges and gets no self-loops. ``D`` holds in-degrees, at least 1. Pass the edges in
    both directions. Shapes: ``x`` and the result are ``[N, channels]``.

    Args:
        channels: the width of the input and of the output.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gate = Linear(channels, channels)

    def reset_parameters(self) -> None:
        self.gate.reset_parameters()

    def forward(self, x: Tensor, edge_index: Adj) -> Tensor:
        source, target, _ = unpack_edges(edge_index)
        degree = segment_sum(torch.ones_like(target), target, len(x)).clamp_(min=1)
        scale = degree.to(torch.promote_types(x.dtype, torch.float32)).rsqrt()
        neighbours = self.send(x, source, target, scale[source] * scale[target], len(x)).relu()
        return torch.lerp(x, neighbours, self.gate(x).sigmoid_().to(x.dtype))
