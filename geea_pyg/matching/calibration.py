"""Probabilities that allow for dangling entities, and what may be claimed for the accepted links.

Every seed has a counterpart, so precision measured on seeds alone is too high. The same held-out seeds are
therefore matched twice: as they are, and with their true pair forbidden, which shows what wrong match a
dangling entity finds. The entities to be linked are a mixture of the two cases.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.data import Candidates
from geea_pyg.matching.assignment import greedy_assignment
from geea_pyg.matching.shares import dangling_by_degree
from geea_pyg.ops import segment_max, segment_sum

MIN_SEEDS_TO_ESTIMATE = 30
_RELEVANT = 0.01
_PRIOR_STRENGTH = 2.0
_MOST_DANGLING = 0.95
_DRAWS = 4000
# Up to this many trial seeds the prior doubts in full. More of them show the wrong matches themselves.
_FEW_SEEDS = 60
# Imagined wrong matches among the sure ones, which set in between these two dangling shares.
_LOOKALIKE_RATE, _MOST_LOOKALIKES, _MANY, _SURE = 0.0075, 4.5, (0.3, 0.5), 0.9


class Dangling(NamedTuple):
    """The estimated shares without a counterpart: of each pool, and per side among the likes of each entity."""

    overall: tuple[float, float]
    each: list[Tensor]

    def odds(self, side: int, entities: Tensor) -> Tensor:
        return self.each[side][entities] / (1 - self.each[side][entities])

    def of_pairs(self, links: Tensor) -> Tensor:
        """The mean share at the two ends of each pair."""
        return (self.each[0][links[0]] + self.each[1][links[1]]) / 2

    def log_matchable(self, links: Tensor) -> Tensor:
        return (1 - self.of_pairs(links)).log()


@dataclass(frozen=True)
class Trial:
    """The one-to-one seeds ``held``, and all candidates' probabilities with those links allowed and forbidden."""

    held: Tensor
    allowed: Candidates
    forbidden: Candidates

    def rows(self, candidates: Candidates, side: int) -> Candidates:
        """The candidates of the held seeds' ends on one side."""
        return candidates[torch.isin(candidates.links[side], self.held[side])]

    def cases(self, dangling: Dangling) -> tuple[Candidates, Tensor, Tensor]:
        """Pairs, truths and weights that stand for the pools."""
        parts, weights = [], []
        for side in (0, 1):
            allowed, forbidden = (self.rows(c[c.score > _RELEVANT], side) for c in (self.allowed, self.forbidden))
            parts += [allowed, forbidden]
            # Weights count matchable entities, of which both sides have equally many.
            weights += [torch.ones_like(allowed.score), dangling.odds(side, forbidden.links[side])]
        left, right = torch.cat([part.links for part in parts], dim=1)
        pairs = Candidates(left, right, torch.cat([part.score for part in parts]))
        return pairs, pairs.among(self.held).double(), torch.cat(weights) / 2


def estimate_dangling(trial: Trial, pools: tuple[Tensor, Tensor], degrees: Sequence[Tensor]) -> Dangling:
    """The shares that mix the trial's two cases into the pools' mean confidence."""
    sureness, matchable = [], []
    for side, pool in enumerate(pools):
        allowed, forbidden = (
            segment_max(c.score, c.links[side], len(degrees[side])).square() for c in (trial.allowed, trial.forbidden)
        )
        high, low = allowed[trial.held[side]].mean(), forbidden[trial.held[side]].mean()
        mixture = (allowed[pool].mean() - low) / (high - low).clamp(min=1e-3)
        matchable.append(len(pool) * float(mixture.clamp(0.01, 1)))
        sureness.append((allowed, forbidden))
    pairs = min(sum(matchable) / 2, *map(len, pools))
    overall, each = (1 - pairs / len(pools[0]), 1 - pairs / len(pools[1])), []
    for side, share in enumerate(overall):
        by_degree = dangling_by_degree(share, degrees[side].double(), trial.held[side], pools[side], *sureness[side])
        each.append(by_degree.clamp(0, max(share, _MOST_DANGLING)))
    return Dangling(overall, each)


class Calibration:
    """A rising map from the refiner's probabilities to observed ones (beta calibration), shifted by how much more
    or less the likes of a pair dangle than those of the seeds.

    With few seeds it stays near a prior: the identity if nothing dangles, and the more doubtful the more does,
    because the scorer underrates that share.
    """

    def __init__(self, trial: Trial, dangling: Dangling) -> None:
        self._dangling, self._usual = dangling, float(dangling.log_matchable(trial.held).mean())
        pairs, truth, weight = trial.cases(dangling)
        sure = (truth > 0) & (pairs.score > _SURE)
        # A few hundred seeds may by luck show none of the rare wrong matches that look just like right ones.
        count = min(_LOOKALIKE_RATE * trial.held.size(1), _MOST_LOOKALIKES)
        share = dangling.of_pairs(pairs[sure].links)
        lookalikes = count * ((share - _MANY[0]) / (_MANY[1] - _MANY[0])).clamp(0, 1) / sure.sum()
        basis = self._basis(pairs)
        x = torch.cat([basis, basis[sure]])
        truth, weight = torch.cat([truth, 0 * truth[sure]]), torch.cat([weight, lookalikes])
        doubt = self._usual * min(_FEW_SEEDS / trial.held.size(1), 1)
        prior = x.new_tensor([0, 1.5 * doubt, 1.5 * doubt, 0, 2 * doubt])
        self._parameters = torch.zeros_like(prior, requires_grad=True)
        optimizer = torch.optim.LBFGS([self._parameters], max_iter=100, line_search_fn="strong_wolfe")

        def closure() -> Tensor:
            optimizer.zero_grad()
            loss = F.binary_cross_entropy_with_logits(self._log_odds(x), truth, weight, reduction="sum")
            loss = loss + _PRIOR_STRENGTH / 2 * (self._parameters - prior).square().sum()
            loss.backward()
            return loss

        optimizer.step(closure)

    def _basis(self, pairs: Candidates) -> Tensor:
        """The first three columns add up to the log-odds, so each range of them can get its own slope."""
        z = pairs.score.double().clamp(1e-30, 1 - 1e-12).logit()
        matchable = self._dangling.log_matchable(pairs.links) - self._usual
        return torch.stack([z.clamp(max=0), z.clamp(0, 4), (z - 4).clamp(min=0), matchable, torch.ones_like(z)], dim=1)

    def _log_odds(self, basis: Tensor) -> Tensor:
        return basis @ torch.cat([self._parameters[:3].exp(), self._parameters[3:]])

    def __call__(self, candidates: Candidates) -> Candidates:
        """Calibrated candidates, in which no entity's probabilities add up to more than 1."""
        return within_one(candidates.with_score(self._log_odds(self._basis(candidates)).detach().sigmoid()))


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


def estimate_quality(
    trial: Trial, links: Candidates, pools: tuple[Tensor, Tensor], dangling: Dangling
) -> dict[str, Interval]:
    """Precision and recall of the accepted ``links``, from how the calibrated trial fares at their threshold."""
    rng, count, threshold = np.random.default_rng(0), trial.held.size(1), links.score.min()

    def rate(hits: int) -> np.ndarray:
        return rng.beta(hits + 0.5, max(count - hits, 0) + 0.5, _DRAWS)

    allowed, forbidden = (c[c.score >= threshold] for c in (trial.allowed, trial.forbidden))
    true = allowed.among(trial.held)
    recall, precisions = rate(int(true.sum())), []
    for side, pool in enumerate(pools):
        mistaken, lured = rate(len(trial.rows(allowed[~true], side))), rate(len(trial.rows(forbidden, side)))
        # The pool's dangling entities are lured less than the seeds if they lie where few links are accepted.
        share = dangling.overall[side]
        lured *= min(float(dangling.odds(side, links.links[side]).mean()) * (1 - share) / share, 1) if share else 1
        # The number of matchable entities that explains how many links were accepted.
        matchable = (len(links) - len(pool) * lured) / np.maximum(recall + mistaken - lured, 1e-9)
        matchable = matchable.clip(1, min(map(len, pools)))
        precisions.append(matchable * recall / (matchable * (recall + mistaken) + (len(pool) - matchable) * lured))
    # One wrong pair can count on both sides, so the sides are pooled as alternatives, not averaged.
    draws = {"precision": np.concatenate(precisions), "recall": recall}
    return {name: Interval(*np.quantile(d, [0.5, 0.025, 0.975]).round(4).tolist()) for name, d in draws.items()}
