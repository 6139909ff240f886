"""The scorer that needs no seeds.

An entity with a sure partner shows what wrong matches look like: all its other candidates. Pairs that look like those
are wrong, and pairs that look like none of those are right. Expectation-maximisation makes this exact: the balanced
probabilities are the labels of a logistic regression, which gives the odds among all pairs. Divided by the dangling
shares, they are the odds of a pair whose two ends have no other partner. Nothing here is drawn at random.
"""

from collections.abc import Mapping
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.matching.logistic import newton_step
from geea_pyg.matching.rounds import Round
from geea_pyg.matching.scorer import Scorer

_FIRST_STEPS, _LATER_STEPS, _AT_REST = 40, 6, 2e-4
_MOST_PAIRS = 300_000


class SelfTaughtScorer(Scorer):
    """A linear correction, learned from the run's own beliefs and from any confirmed links."""

    keeps_rivals = True

    def correction(self, features: Tensor) -> Tensor:
        weights = self._weights.to(features.device)
        return features.float() @ weights[:-1] + (weights[-1] + self._if_free)

    def fit(self, round: Round) -> None:
        evidence, pairs, sides = round.evidence, round.pairs, round.constraint.choosers
        in_pool = torch.isin(pairs.left, round.pools[0])
        if not in_pool.any():
            return
        if self.names is None:
            self.names, self._weights, self._if_free = (
                evidence.names,
                pairs.score.new_zeros(len(evidence.names) + 1),
                0.0,
            )
        rows = (in_pool & (pairs.left % (1 + len(pairs) // _MOST_PAIRS) == 0)).nonzero()[:, 0]
        x, last = F.pad(evidence.features[rows].float(), (0, 1), value=1), None
        firmness = torch.full_like(self._weights, self.config.weight_prior).index_fill_(0, rows.new_tensor(-1), 0.1)
        for _ in range(_LATER_STEPS if round.number else _FIRST_STEPS):
            belief = round.balance(self(evidence)).log_odds.sigmoid()
            links = float(belief[in_pool].sum())
            if last is not None and (belief - last).abs().sum() < _AT_REST * links:
                break
            last, pools = belief, torch.tensor([len(round.pools[side]) for side in sides], device="cpu")
            self._if_free = -float((1 - links / (pools + 2)).clamp(min=self.config.least_dangling).log().sum())
            self._weights = newton_step(self._weights, x, evidence.prior[rows], belief[rows], firmness)

    def state_dict(self) -> dict[str, Any]:
        learned = {} if self.names is None else {"weights": self._weights, "if_free": self._if_free}
        return {"names": self.names} | learned

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if state["names"] is not None:
            self.names, self._weights, self._if_free = tuple(state["names"]), state["weights"], state["if_free"]
