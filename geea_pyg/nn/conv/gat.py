"""Graph attention, with and without a weight matrix."""

import torch
from torch import Tensor
from torch.nn import Linear, Parameter
from torch_geometric.nn.inits import glorot, zeros
from torch_geometric.typing import Adj

from geea_pyg.nn.conv.base import WeightedSumConv, pair_score, unpack_edges


class FusedGATConv(WeightedSumConv):
    r"""Graph attention (Velickovic et al., 2018) without an edges x channels tensor.

    .. math::
        x'_i = \sum_j \mathrm{softmax}_j(\mathrm{LeakyReLU}(a_s \cdot W x_j + a_d \cdot W x_i)) W x_j + b

    The parameters are those of PyG's ``GATConv``, whose ``state_dict`` loads as it is. There is no attention
    dropout, and there are no edge features.

    Shapes: ``x`` ``[N, in_channels]``; the result is ``[N, heads * out_channels]``, or the mean over heads
    ``[N, out_channels]`` when ``concat`` is false.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        heads: int = 1,
        concat: bool = True,
        negative_slope: float = 0.2,
        add_self_loops: bool = True,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.in_channels, self.out_channels, self.heads, self.concat = (
            in_channels,
            out_channels,
            heads,
            concat,
        )
        self.negative_slope, self.add_self_loops = negative_slope, add_self_loops
        self.lin = Linear(in_channels, heads * out_channels, bias=False)
        self.att_src = Parameter(torch.empty(1, heads, out_channels))
        self.att_dst = Parameter(torch.empty(1, heads, out_channels))
        self.bias = Parameter(torch.empty(heads * out_channels if concat else out_channels)) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for weight in (self.lin.weight, self.att_src, self.att_dst):
            glorot(weight)
        zeros(self.bias)

    def forward(self, x: Tensor, edge_index: Adj) -> Tensor:
        source, target, _ = unpack_edges(edge_index)
        if self.add_self_loops:
            loops, keep = torch.arange(len(x), device=x.device), source != target
            source, target = torch.cat([source[keep], loops]), torch.cat([target[keep], loops])
        # Each (node, head) becomes a node of its own, so one aggregation serves all heads without a copy.
        head = torch.arange(self.heads, device=x.device).unsqueeze(1)
        source, target = (source * self.heads + head).flatten(), (target * self.heads + head).flatten()
        weight = self.lin.weight.view(self.heads, self.out_channels, self.in_channels)
        # (a W) x instead of a (W x): the scores and their gradients then cost no pass over W x.
        directions = torch.einsum("shc,hci->shi", torch.cat([self.att_src, self.att_dst]), weight)
        scores = (x @ directions.flatten(0, 1).T).view(len(x), 2, self.heads)
        score = pair_score(scores[:, 0].flatten(), source, scores[:, 1].flatten(), target)
        values = self.lin(x).view(-1, self.out_channels)
        out = self.attend(values, source, target, score, len(values), self.negative_slope)
        out = out.view(len(x), self.heads, self.out_channels)
        out = out.flatten(1) if self.concat else out.mean(1)
        return out if self.bias is None else out + self.bias


class NeighbourAttention(WeightedSumConv):
    r"""RAGA's last layer: attention over neighbours with no weight matrix and no self-loops.

    .. math::
        x'_i = \mathrm{ReLU}(\sum_j \mathrm{softmax}_j(\mathrm{LeakyReLU}(a \cdot [x_i \| x_j])) x_j)

    Shapes: ``x`` and the result are ``[N, channels]``.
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
