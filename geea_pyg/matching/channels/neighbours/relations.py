"""How the relations of one graph reappear in the other."""

from typing import NamedTuple

import torch
from torch import Tensor

from geea_pyg.data import Candidates, pair_key, split_key
from geea_pyg.matching.channels.neighbours.witnesses import WitnessFinder
from geea_pyg.matching.view import GraphView, Views
from geea_pyg.ops import find, segment_max, segment_sum

# Imagined arcs that did not reappear, so that one coincidence is no correspondence.
SMOOTHING = 2.0
_FAN_SMOOTHING, _HEAD_START = 3.0, 5.0


class Survival(NamedTuple):
    """One side's statistics.

    Attributes:
        mass: per entity, the belief that it is aligned.
        chances: per relation, how many of its arcs have both ends aligned.
        rate: per edge, the chance that its ends' counterparts are joined too.
        surprise: per edge, minus the log chance that no witness comes through it for a true pair.
    """

    mass: Tensor
    chances: Tensor
    rate: Tensor
    surprise: Tensor


class RelationModel:
    """Counts, under the current beliefs, of each left relation being met by each right relation.

    The pairs ``alike`` of directed relations start as if they had already met a few times.
    """

    def __init__(
        self, views: Views, beliefs: Candidates, find_witnesses: WitnessFinder, alike: Tensor | None = None
    ) -> None:
        found = find_witnesses(beliefs.left, beliefs.right)
        weight = beliefs.score[found.pair] * beliefs.score[found.belief]
        cell = pair_key(views[0].relation[found.arcs[0]], views[1].relation[found.arcs[1]])
        alike = beliefs.links[:, :0] if alike is None else alike
        self._cells, slot = torch.cat([cell, pair_key(*alike)]).unique(return_inverse=True)
        imagined = weight.new_full(alike.shape[1:], _HEAD_START)
        self._counts = segment_sum(torch.cat([weight[found.of], imagined]), slot, len(self._cells))
        self.sides = [
            _survival(view, segment_sum(beliefs.score, entity, view.size), segment_sum(weight, edge, view.num_edges))
            for view, entity, edge in zip(views, beliefs.links, found.edges, strict=True)
        ]
        for side, relations in zip(self.sides, alike, strict=True):
            side.chances[relations] += _HEAD_START

    def together(self, left: Tensor, right: Tensor) -> Tensor:
        """How often these directed relations joined the same two aligned pairs."""
        hit, place = find(self._cells, pair_key(left, right))
        return self._counts.new_zeros(len(left)).index_copy_(0, hit, self._counts[place])

    def agreement(self, left: Tensor, right: Tensor) -> Tensor:
        """The share of the rarer relation's arcs that the other one meets."""
        chances = torch.minimum(self.sides[0].chances[left], self.sides[1].chances[right])
        return self.together(left, right) / (chances + SMOOTHING)

    def cells(self) -> tuple[Tensor, Tensor]:
        """The pairs of directed relations that have met."""
        return split_key(self._cells)


def _survival(view: GraphView, mass: Tensor, met: Tensor) -> Survival:
    mass = mass.clamp(max=1)
    arcs = torch.stack([met[view.edge_of], mass[view.head] * mass[view.tail]], dim=1)
    seen, chances = segment_sum(arcs, view.relation, view.num_relations).unbind(1)
    overall = (seen.sum() + 1) / (chances.sum() + 2)
    by_relation = (seen + SMOOTHING * overall) / (chances + SMOOTHING)
    # The other arcs of a fan tell how well this very neighbour is covered on the other side.
    others = (segment_sum(arcs, view.fan_of, len(arcs))[view.fan_of] - arcs).clamp_(min=0)
    by_arc = (others[:, 0] + _FAN_SMOOTHING * by_relation[view.relation]) / (others[:, 1] + _FAN_SMOOTHING)
    rate = segment_max(by_arc, view.edge_of, view.num_edges).clamp(max=0.98)
    return Survival(mass, chances, rate, -torch.log1p(-rate * mass[view.target]))
