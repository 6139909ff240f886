"""Messages that each relation transforms in its own way, at the cost of two weighted sums."""

import torch.nn.functional as F
from torch import Tensor
from torch.nn import Linear
from torch_geometric.typing import Adj
from torch_geometric.utils import softmax

from geea_pyg.nn.conv.base import WeightedSumConv, can_fuse, unpack_triples
from geea_pyg.ops import edge_dot, sort_edges


class ReflectionConv(WeightedSumConv):
    r"""Relational reflection with attention by relation (Mao et al., 2021).

    .. math::
        x'_i = \sum_{(j, k, i)} \mathrm{softmax}(a \cdot r_k) (x_j - 2 (r_k \cdot x_j) r_k), \quad |r_k| = 1

    Shapes: ``x`` and the result are ``[N, channels]``, ``relations`` ``[R, channels]``. With ``num_targets``
    the result has that many rows.

    Args:
        channels: the width of the input and of the output.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.att = Linear(channels, 1, bias=False)

    def reset_parameters(self) -> None:
        self.att.reset_parameters()

    def forward(
        self,
        x: Tensor,
        relations: Tensor,
        edge_index: Adj,
        edge_type: Tensor | None = None,
        num_targets: int | None = None,
    ) -> Tensor:
        source, target, relation = unpack_triples(edge_index, edge_type)
        size = len(x) if num_targets is None else num_targets
        normals = F.normalize(relations).to(x.dtype)
        attention = softmax(self.att(normals)[:, 0].index_select(0, relation), target, num_nodes=size)
        if can_fuse(self):
            by_source, order = sort_edges(relation, source, (len(normals), len(x)))
            along = x.new_empty(len(order)).index_copy(0, order, edge_dot(normals, x, by_source))
        else:
            along = (normals.index_select(0, relation) * x.index_select(0, source)).sum(1)
        mirrored = self.send(normals, relation, target, -2 * attention * along, size)
        return self.send(x, source, target, attention, size) + mirrored
