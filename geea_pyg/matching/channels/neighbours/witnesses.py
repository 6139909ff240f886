"""The edges of the pair graph: (x', y') witnesses (x, y) when x - x' and y - y' are both edges."""

from typing import NamedTuple

import torch
from torch import Tensor

from geea_pyg.data import Candidates, pair_key
from geea_pyg.matching.view import Views
from geea_pyg.ops import expand_ranges, find, pointers, segment_max


class Witnesses(NamedTuple):
    """Per witness: the ``pair`` it speaks for, the ``belief`` it is, and the two ``edges`` that join them.

    Two edges may hold several ``arcs`` each. Every combination of them is listed, with the witness it is ``of``.
    """

    pair: Tensor
    belief: Tensor
    edges: tuple[Tensor, Tensor]
    of: Tensor
    arcs: tuple[Tensor, Tensor]

    def best(self, per_combination: Tensor) -> Tensor:
        """For each witness, the highest value among its combinations of arcs."""
        return segment_max(per_combination, self.of, len(self.pair))


class WitnessFinder:
    """Finds which of the ``beliefs`` witness given pairs."""

    def __init__(self, views: Views, beliefs: Candidates) -> None:
        self.views = views
        self._reach = []
        for view, (own, other) in zip(views, (beliefs.links, beliefs.links.flip(0)), strict=True):
            edge, position = expand_ranges(pointers(own, view.size), view.target)
            belief = own.argsort(stable=True)[position]
            self._reach.append((pointers(view.source[edge], view.size), edge, belief, other[belief]))

    def __call__(self, left: Tensor, right: Tensor) -> Witnesses:
        # Walking from the end with fewer believed neighbours keeps hubs from inflating the join.
        from_left = self._reach[0][0].diff()[left] <= self._reach[1][0].diff()[right]
        pair_a, belief_a, left_a, right_a = self._walk(0, from_left.nonzero()[:, 0], left, right)
        pair_b, belief_b, right_b, left_b = self._walk(1, (~from_left).nonzero()[:, 0], right, left)
        edges = torch.cat([left_a, left_b]), torch.cat([right_a, right_b])
        witness, left_arc = expand_ranges(self.views[0].arc_pointer, edges[0])
        row, right_arc = expand_ranges(self.views[1].arc_pointer, edges[1][witness])
        pair, belief = torch.cat([pair_a, pair_b]), torch.cat([belief_a, belief_b])
        return Witnesses(pair, belief, edges, witness[row], (left_arc[row], right_arc))

    def _walk(self, side: int, pairs: Tensor, start: Tensor, end: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        pointer, edge, belief, counterpart = self._reach[side]
        pairs = pairs[end[pairs].argsort(stable=True)]  # Nearly sorted queries make the search below faster.
        row, step = expand_ranges(pointer, start[pairs])
        wanted = pair_key(end[pairs].index_select(0, row), counterpart.index_select(0, step))
        hit, other_edge = find(self.views[1 - side].edge_key, wanted)
        return pairs[row[hit]], belief[step[hit]], edge[step[hit]], other_edge
