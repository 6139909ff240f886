"""The channel around ``PairRefiner``, and what it can tell about a finished run."""

from collections.abc import Mapping
from typing import Any

import polars as pl
import torch
from torch import Tensor

from geea_pyg.data import Candidates, Task, base_relation, is_inverse, pair_key
from geea_pyg.data.helpers import shared_relations
from geea_pyg.matching.channels.base import BoundChannel, Channel, Features, KnownLinks
from geea_pyg.matching.channels.neighbours.join import propose_by_join
from geea_pyg.matching.channels.neighbours.messages import PairGraph, PairRefiner, log_likelihood_ratio, weigh_witnesses
from geea_pyg.matching.channels.neighbours.relations import SMOOTHING
from geea_pyg.matching.config import choose_effort
from geea_pyg.matching.view import has_structure, views_of
from geea_pyg.ops import segment_rank
from geea_pyg.run import Correspondence, Reasons

_WORTH_TELLING = 0.1
_PAIRS_PER_CHUNK = 1 << 17


class NeighbourChannel(Channel):
    """Counts the edges that both entities have to believed pairs, and those that only one has.

    Which relations correspond follows from the beliefs in each round.

    Args:
        relation_iris: start from the guess that two relations with the same IRI correspond.
    """

    name = "neighbours"

    def __init__(self, relation_iris: bool = False) -> None:
        self.relation_iris = relation_iris

    def fit(self, task: Task, links: KnownLinks) -> None:
        self.is_useful = has_structure(task)

    def bind(self, task: Task) -> "BoundNeighbours":
        return BoundNeighbours(task, self.relation_iris)

    def state_dict(self) -> dict[str, Any]:
        return {"relation_iris": self.relation_iris}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.relation_iris = state["relation_iris"]


class BoundNeighbours(BoundChannel):
    """:class:`NeighbourChannel` on one task.

    Args:
        task: what it works on.
        relation_iris: as for the channel.
    """

    follows_beliefs = True

    def __init__(self, task: Task, relation_iris: bool = False) -> None:
        super().__init__(task)
        self._views, self._refiner = views_of(task), PairRefiner()
        self._alike = shared_relations(task.graphs) if relation_iris else None

    def observe(self, beliefs: Candidates) -> None:
        self._graph = PairGraph(self._views, beliefs, self._alike)

    def forget(self) -> None:
        vars(self).pop("_graph", None)

    def propose(self, open_left: Tensor, open_right: Tensor) -> Tensor:
        graph, effort = self._graph, choose_effort(sum(self.task.sizes))
        return propose_by_join(self._views, graph.beliefs, graph.relations, open_left, open_right, effort)

    def features(self, pairs: Candidates) -> Features:
        return Features(*self._refiner(self._graph, pairs))

    def explain(self, pairs: Candidates, beliefs: Candidates) -> Reasons:
        self.observe(beliefs)
        starts = range(0, max(len(pairs), 1), _PAIRS_PER_CHUNK)
        triples = pl.concat(self._agreements(pairs[start : start + _PAIRS_PER_CHUNK]) for start in starts)
        return Reasons(triples=triples, expected=pl.concat(self._expected(side, pairs.links[side]) for side in (0, 1)))

    def correspondences(self) -> list[Correspondence]:
        """Pairs of relations that met at least twice and in 5% of the rarer one's chances, commonest first."""
        model = self._graph.relations
        left, right = model.cells()
        count = model.together(left, right)
        keep = ~is_inverse(left) & (count >= 1.5) & (model.agreement(left, right) >= 0.05)
        shares = count / model.sides[0].chances[left], count / model.sides[1].chances[right]
        columns = base_relation(left), base_relation(right), is_inverse(right), count, *shares
        ids = [graph.relation_ids for graph in self.task.graphs]
        rows = [
            Correspondence(ids[0][a], ids[1][b], inverse, round(n, 1), round(p, 3), round(q, 3))
            for a, b, inverse, n, p, q in zip(*(column[keep].tolist() for column in columns), strict=True)
        ]
        return sorted(rows, key=lambda row: -row.matches)

    def relation_shares(self) -> list[Candidates]:
        """Per side: (its directed relation, the other side's, how often the first reappears as the second)."""
        model = self._graph.relations
        cells = model.cells()
        together = model.together(*cells)
        return [
            Candidates(cells[side], cells[1 - side], together / (model.sides[side].chances[cells[side]] + SMOOTHING))
            for side in (0, 1)
        ]

    def _agreements(self, pairs: Candidates) -> pl.DataFrame:
        graph = self._graph
        found = graph.find_witnesses(pairs.left, pairs.right)
        belief, own = graph.beliefs.score[found.belief], graph.beliefs.scores_of(pairs.links)
        weight = log_likelihood_ratio(belief, weigh_witnesses(graph, found, own))
        relations = (view.relation[arc] for view, arc in zip(self._views, found.arcs, strict=True))
        best = segment_rank(graph.relations.agreement(*relations), found.of) == 0
        left, right = (view.triple[arc[best]] for view, arc in zip(self._views, found.arcs, strict=True))
        key = pair_key(pairs.left, pairs.right)[found.pair]
        return _frame(pair=key, left_triple=left.int(), right_triple=right.int(), belief=belief, weight=weight)

    def _expected(self, side: int, entities: Tensor) -> pl.DataFrame:
        view = self._views[side]
        chance = 1 - (-self._graph.relations.sides[side].surprise).exp()
        edge = ((chance > _WORTH_TELLING) & (torch.bincount(entities, minlength=view.size) > 0)[view.source]).nonzero()
        edge = edge[:, 0]
        entity, triple = view.source[edge].int(), view.triple[view.arc_pointer[edge]].int()
        return _frame(side=torch.full_like(entity, side), entity=entity, triple=triple, chance=chance[edge])


def _frame(**columns: Tensor) -> pl.DataFrame:
    return pl.DataFrame({name: column.cpu().numpy() for name, column in columns.items()})
