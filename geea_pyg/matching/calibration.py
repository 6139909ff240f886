"""Probabilities that allow for dangling entities, and what may be claimed for the accepted links.

Every seed has a counterpart, so precision measured on seeds alone is too high. The same held-out seeds are
therefore matched twice: as they are, and with their true pair forbidden, which shows what wrong match a
dangling entity finds. The entities to be linked are a mixture of the two cases.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.data import Candidates
from geea_pyg.matching.assignment import greedy_assignment
from geea_pyg.ops import segment_max, segment_sum

MIN_SEEDS_TO_ESTIMATE = 30
_RELEVANT = 0.01
_PRIOR_STRENGTH = 2.0
_DRAWS = 4000
# Up to this many trial seeds the prior doubts in full. More of them show the wrong matches themselves.
_FEW_SEEDS = 60
# Imagined wrong matches among the sure ones, which set in between these two dangling shares.
_LOOKALIKE_RATE, _MOST_LOOKALIKES, _MANY, _SURE = 0.0075, 4.5, (0.3, 0.5), 0.9


@dataclass(frozen=True)
class Trial:
    """The one-to-one seeds ``held``, and all candidates' probabilities with those links allowed and forbidden."""

    held: Tensor
    allowed: Candidates
    forbidden: Candidates

    def rows(self, candidates: Candidates, side: int) -> Candidates:
        """The candidates of the held seeds' ends on one side."""
        return candidates[torch.isin(candidates.links[side], self.held[side])]

    def cases(self, shares: tuple[float, float]) -> tuple[Tensor, Tensor, Tensor]:
        """Probabilities, truths and weights that stand for pools with these dangling shares."""
        scores, truths, weights = [], [], []
        for side, share in enumerate(shares):
            # Weights count matchable entities, of which both sides have equally many.
            for candidates, case_weight in ((self.allowed, 0.5), (self.forbidden, 0.5 * share / (1 - share))):
                rows = self.rows(candidates[candidates.score > _RELEVANT], side)
                scores.append(rows.score)
                truths.append(rows.among(self.held))
                weights.append(torch.full_like(rows.score, case_weight))
        return torch.cat(scores), torch.cat(truths).double(), torch.cat(weights)


def _best_of(candidates: Candidates, side: int, entities: Tensor) -> Tensor:
    size = max(candidates.sizes[side], int(entities.max()) + 1)
    return segment_max(candidates.score, candidates.links[side], size)[entities]


def dangling_shares(trial: Trial, pools: tuple[Tensor, Tensor]) -> tuple[float, float]:
    """The share of each pool without a counterpart: the mixture that gives the pool's mean confidence."""
    matchable = []
    for side, pool in enumerate(pools):
        high, low = (_best_of(c, side, trial.held[side]).square().mean() for c in (trial.allowed, trial.forbidden))
        mean = _best_of(trial.allowed, side, pool).square().mean()
        matchable.append(len(pool) * float(((mean - low) / (high - low).clamp(min=1e-3)).clamp(0.01, 1)))
    pairs = min(sum(matchable) / 2, *map(len, pools))
    return 1 - pairs / len(pools[0]), 1 - pairs / len(pools[1])


class Calibration:
    """A rising map from the refiner's probabilities to observed ones (beta calibration).

    With few seeds it stays near a prior: the identity if nothing dangles, and the more doubtful the more does,
    because the scorer underrates that share.
    """

    def __init__(self, trial: Trial, shares: tuple[float, float]) -> None:
        score, truth, weight = trial.cases(shares)
        # A few hundred seeds may by luck show none of the rare wrong matches that look just like right ones.
        count = min(_LOOKALIKE_RATE * trial.held.size(1), _MOST_LOOKALIKES) * np.interp(sum(shares) / 2, _MANY, (0, 1))
        sure = (truth > 0) & (score > _SURE)
        lookalikes = float(count) * weight[sure] / weight[sure].sum()
        x = self._basis(torch.cat([score, score[sure]]))
        truth, weight = torch.cat([truth, 0 * truth[sure]]), torch.cat([weight, lookalikes])
        self._log_slopes, self._shift = (
            x.new_zeros(x.size(1), requires_grad=True),
            x.new_zeros(1, requires_grad=True),
        )
        doubt = math.log(1 - sum(shares) / 2) * min(_FEW_SEEDS / trial.held.size(1), 1)
        optimizer = torch.optim.LBFGS([self._log_slopes, self._shift], max_iter=100, line_search_fn="strong_wolfe")

        def closure() -> Tensor:
            optimizer.zero_grad()
            loss = F.binary_cross_entropy_with_logits(self._log_odds(x), truth, weight, reduction="sum")
            from_prior = torch.cat([self._log_slopes[1:] - 1.5 * doubt, self._log_slopes[:1], self._shift - 2 * doubt])
            loss = loss + _PRIOR_STRENGTH / 2 * from_prior.square().sum()
            loss.backward()
            return loss

        optimizer.step(closure)

    @staticmethod
    def _basis(probability: Tensor) -> Tensor:
        """Columns that add up to the log-odds, so each range of them can get its own slope."""
        z = probability.double().clamp(1e-30, 1 - 1e-12).logit()
        return torch.stack([z.clamp(max=0), z.clamp(0, 4), (z - 4).clamp(min=0)], dim=1)

    def _log_odds(self, basis: Tensor) -> Tensor:
        return basis @ self._log_slopes.exp() + self._shift

    def __call__(self, candidates: Candidates) -> Candidates:
        """Calibrated candidates, in which no entity's probabilities add up to more than 1."""
        p = self._log_odds(self._basis(candidates.score)).detach().sigmoid()
        return within_one(candidates.with_score(p))


def within_one(candidates: Candidates) -> Candidates:
    """Scale down the pairs of any entity whose probabilities add up to more than 1."""
    p = candidates.score
    left, right = (segment_sum(p, e, size)[e] for e, size in zip(candidates.links, candidates.sizes, strict=True))
    return candidates.with_score(p / torch.maximum(left, right).clamp(min=1))


def select_links(candidates: Candidates, min_precision: float) -> Candidates:
    """The most one-to-one links, likeliest first, whose mean probability stays at ``min_precision``.

    Each is more likely than not, and pairs of equal probability are taken or left together.
    """
    links = greedy_assignment(candidates, no_match=0.5)
    links = links[links.score.argsort(descending=True, stable=True)]
    enough = (links.score - min_precision).cumsum(0) >= 0
    return links if enough.all() else links[links.score > links.score[~enough][0]]


class Interval(NamedTuple):
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float


def estimate_quality(trial: Trial, links: Candidates, pools: tuple[Tensor, Tensor]) -> dict[str, Interval]:
    """Precision and recall of the accepted ``links``, from how the calibrated trial fares at their threshold."""
    rng, count, threshold = np.random.default_rng(0), trial.held.size(1), links.score.min()

    def rate(hits: int) -> np.ndarray:
        return rng.beta(hits + 0.5, max(count - hits, 0) + 0.5, _DRAWS)

    allowed, forbidden = (c[c.score >= threshold] for c in (trial.allowed, trial.forbidden))
    true = allowed.among(trial.held)
    recall, precisions = rate(int(true.sum())), []
    for side, pool in enumerate(pools):
        mistaken, lured = rate(len(trial.rows(allowed[~true], side))), rate(len(trial.rows(forbidden, side)))
        # The number of matchable entities that explains how many links were accepted.
        matchable = (len(links) - len(pool) * lured) / np.maximum(recall + mistaken - lured, 1e-9)
        matchable = matchable.clip(1, min(map(len, pools)))
        precisions.append(matchable * recall / (matchable * (recall + mistaken) + (len(pool) - matchable) * lured))
    # One wrong pair can count on both sides, so the sides are pooled as alternatives, not averaged.
    draws = {"precision": np.concatenate(precisions), "recall": recall}
    return {name: Interval(*np.quantile(d, [0.5, 0.025, 0.975]).round(4).tolist()) for name, d in draws.items()}
