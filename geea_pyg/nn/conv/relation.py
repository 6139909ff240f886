"""RAGA's relation-aware attention: from entities to relations, and back."""

from torch import Tensor
from torch.nn import Linear
from torch_geometric.typing import Adj

from geea_pyg.nn.conv.base import WeightedSumConv, pair_score, unpack_triples


class EntityToRelationAttention(WeightedSumConv):
    r"""Relation vectors from the entities that each relation joins (RAGA).

    .. math::
        r_k = \sum_{(i, k, j)} \alpha_{ijk} W^h x_i + \sum_{(i, k, j)} \beta_{ijk} W^t x_j

    :math:`\alpha` and :math:`\beta` are softmaxes over relation :math:`k`'s triples of
    :math:`\mathrm{LeakyReLU}(a \cdot [W^h x_i \| W^t x_j])`, each with its own :math:`a`.

    Shapes: ``x`` ``[N, in_channels]``; the result is ``[num_relations, out_channels]``.

    Args:
        in_channels: the width of the entities.
        out_channels: the width of the relations.
    """

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.lin_head = Linear(in_channels, out_channels, bias=False)
        self.lin_tail = Linear(in_channels, out_channels, bias=False)
        self.att_head = Linear(out_channels, 2, bias=False)
        self.att_tail = Linear(out_channels, 2, bias=False)

    def reset_parameters(self) -> None:
        for linear in (self.lin_head, self.lin_tail, self.att_head, self.att_tail):
            linear.reset_parameters()

    def forward(
        self, x: Tensor, edge_index: Adj, edge_type: Tensor | None = None, num_relations: int | None = None
    ) -> Tensor:
        head, tail, relation = unpack_triples(edge_index, edge_type)
        if num_relations is None:
            num_relations = int(relation.max()) + 1 if len(relation) else 0
        heads, tails = self.lin_head(x), self.lin_tail(x)
        alpha, beta = pair_score(self.att_head(heads), head, self.att_tail(tails), tail).unbind(1)
        from_heads = self.attend(heads, head, relation, alpha, num_relations)
        return from_heads + self.attend(tails, tail, relation, beta, num_relations)


class RelationToEntityAttention(WeightedSumConv):
    r"""For each entity, a summary of its outgoing relations and one of its incoming relations (RAGA).

    .. math::
        x^h_i = \sum_{(i, k, j)} \mathrm{softmax}(\mathrm{LeakyReLU}(a^h \cdot x_i + a^r \cdot r_k)) r_k

    and likewise :math:`x^t_j` with :math:`a^t`.

    Shapes: ``x`` ``[N, entity_channels]``, ``relations`` ``[R, relation_channels]``; both results are
    ``[N, relation_channels]``.

    Args:
        entity_channels, relation_channels: the widths of the two inputs.
    """

    def __init__(self, entity_channels: int, relation_channels: int) -> None:
        super().__init__()
        self.att_entity = Linear(entity_channels, 2, bias=False)
        self.att_relation = Linear(relation_channels, 1, bias=False)

    def reset_parameters(self) -> None:
        self.att_entity.reset_parameters()
        self.att_relation.reset_parameters()

    def forward(
        self, x: Tensor, relations: Tensor, edge_index: Adj, edge_type: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        head, tail, relation = unpack_triples(edge_index, edge_type)
        relation_score = self.att_relation(relations)[:, 0]
        outgoing, incoming = (
            self.attend(relations, relation, end, pair_score(relation_score, relation, score, end), len(x))
            for end, score in zip((head, tail), self.att_entity(x).unbind(1), strict=True)
        )
        return outgoing, incoming
