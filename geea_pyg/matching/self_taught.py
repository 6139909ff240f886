"""The scorer that needs no seeds.

An entity with a sure partner shows what wrong matches look like: all its other candidates. Pairs that look like those
are wrong, and pairs that look like none of those are right. Expectation-maximisation makes this exact: the balanced
probabilities are the labels of a logistic regression, which gives the odds among all pairs. Divided by the dangling
shares, they are the odds of a pair whose two ends have no other partner. Nothing here is drawn at random.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.data import Candidates
from geea_pyg.matching.balance import Repeats
from geea_pyg.matching.config import MatcherConfig
from geea_pyg.matching.duplicates import ByKind
from geea_pyg.matching.rounds import Round
from geea_pyg.matching.scorer import Scorer
from geea_pyg.ops import segment_sum

_FIRST_STEPS, _LATER_STEPS, _AT_REST = 40, 6, 2e-4
_MOST_PAIRS, _FLAT = 300_000, 1e-4
_SMOOTHING = 20


class SelfTaughtScorer(Scorer):
    """A linear correction, learned from the run's own beliefs and from any confirmed links.

    Args:
        config: the settings.
        further_partners: per side, how often an entity has another partner beside one.
    """

    keeps_rivals = True

    def __init__(self, config: MatcherConfig, further_partners: Sequence[ByKind] = ({}, {})) -> None:
        super().__init__(config)
        self.further_partners = list(further_partners)
        self._dangling: dict[int, ByKind] = {}

    def __call__(self, round: Round) -> Tensor:
        score = self._score(round.evidence)
        return score - sum(_of_pairs(round, side, shares).log() for side, shares in self._dangling.items())

    def outcome(self, round: Round) -> Candidates:
        return round.outcome(self(round), self._repeats(round))

    def _repeats(self, round: Round) -> Repeats:
        left, right = (
            (_of_pairs(round, side, rates) * _of_pairs(round, side, self._dangling.get(side, {None: 1.0})))
            .double()
            .clamp(max=1)
            if rates
            else None
            for side, rates in enumerate(self.further_partners)
        )
        return left, right

    def correction(self, features: Tensor) -> Tensor:
        weights = self._weights.to(features.device)
        return features.float() @ weights[:-1] + weights[-1]

    def fit(self, round: Round) -> None:
        evidence, pairs = round.evidence, round.pairs
        in_pool = torch.isin(pairs.left, round.pools[0])
        rows = (in_pool & (pairs.left % (1 + len(pairs) // _MOST_PAIRS) == 0)).nonzero()[:, 0]
        if not len(rows):
            return
        if self.names is None:
            self.names, self._weights = evidence.names, pairs.score.new_zeros(len(evidence.names) + 1)
        x, last = F.pad(evidence.features[rows].float(), (0, 1), value=1), None
        for _ in range(_LATER_STEPS if round.number else _FIRST_STEPS):
            belief = round.balance(self(round), self._repeats(round)).log_odds.sigmoid() * in_pool
            links = float(belief.sum())
            if last is not None and (belief - last).abs().sum() < _AT_REST * links:
                break
            last = belief
            self._dangling = {side: self._shares(round, belief, side) for side in round.constraint.choosers}
            firmness = torch.full_like(
                self._weights, self.config.weight_prior + self.config.weight_prior_per_link * links
            )
            firmness[-1] = 0.1
            firmness[:-1].masked_fill_(
                rows.new_tensor([name in round.echoes for name in evidence.names], dtype=torch.bool), 1e9
            )
            # A likely link that was drawn by chance stands only for itself.
            count = round.stands_for[rows]
            weight = (belief[rows] + (1 - belief[rows]) * count.where(belief[rows] < 0.5, count.clamp(max=1))).clamp(
                min=1e-9
            )
            self._weights = _newton_step(
                self._weights, x, evidence.prior[rows], belief[rows] / weight, firmness, weight
            )

    def _shares(self, round: Round, belief: Tensor, side: int) -> ByKind:
        """The share without a partner in each kind of entity, and under None in all."""
        pool, least = round.pools[side], self.config.least_dangling
        linked = segment_sum(belief, round.pairs.links[side], len(round.kinds[side]))[pool].clamp(max=1)
        overall = 1 - float(linked.sum()) / (len(pool) + 2)
        kinds, which, count = round.kinds[side][pool].unique(return_inverse=True, return_counts=True)
        shares = (segment_sum(1 - linked, which, len(kinds)) + _SMOOTHING * overall) / (count + _SMOOTHING)
        return {None: max(overall, least)} | dict(zip(kinds.tolist(), shares.clamp(min=least).tolist(), strict=True))

    def state_dict(self) -> dict[str, Any]:
        dangling = [[side, list(shares.items())] for side, shares in self._dangling.items()]
        state = {
            "names": self.names,
            "dangling": dangling,
            "further_partners": [list(x.items()) for x in self.further_partners],
        }
        return state | ({} if self.names is None else {"weights": self._weights})

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.further_partners = list(map(dict, state["further_partners"]))
        self._dangling = {side: dict(shares) for side, shares in state["dangling"]}
        if state["names"] is not None:
            self.names, self._weights = tuple(state["names"]), state["weights"]


def _newton_step(weights: Tensor, x: Tensor, offset: Tensor, label: Tensor, firmness: Tensor, count: Tensor) -> Tensor:
    """Towards the logistic regression on soft labels, with each weight held at zero by its ``firmness``.

    Each row counts ``count`` times.
    """

    logits = offset + x @ weights
    p = logits.sigmoid()
    bend = count * p * (1 - p)
    unsure = (bend > _FLAT).nonzero()[:, 0]  # Most pairs are so plainly wrong that they add nothing.
    scaled = x[unsure].mul_(bend[unsure, None].sqrt())
    curvature = (scaled.T @ scaled).double() + firmness.diag()
    step = torch.linalg.solve(curvature, ((count * (p - label)) @ x + firmness * weights).double()).float()
    change = x @ step

    def loss(size: float) -> Tensor:
        fit = F.binary_cross_entropy_with_logits(logits - size * change, label, count, reduction="sum")
        return fit + firmness @ (weights - size * step).square() / 2

    before = loss(0)
    return next((weights - step / 2**halved for halved in range(12) if loss(0.5**halved) <= before), weights)


def _of_pairs(round: Round, side: int, figures: ByKind) -> Tensor:
    kinds, which = round.kinds[side].unique(return_inverse=True)
    return round.pairs.score.new_tensor([figures.get(kind, figures[None]) for kind in kinds.tolist()])[
        which[round.pairs.links[side]]
    ]
