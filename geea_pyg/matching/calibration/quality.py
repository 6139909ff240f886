"""Intervals for the precision and the recall of the accepted links."""

from collections.abc import Sequence
from math import sqrt

import numpy as np
import torch
from scipy.special import betaincinv
from torch import Tensor

from geea_pyg.data import Candidates
from geea_pyg.matching.calibration.curve import Calibration, Trial
from geea_pyg.run import Interval

_DRAWS = 4000
_TAILS = 0.025, 0.975
# A self-taught scorer may expect this many times too few errors, or too many.
_MISJUDGED = 2.5
_UNLIKE = 0.15


def quality_from_trial(
    trial: Trial, calibration: Calibration, links: Candidates, pools: Sequence[Tensor], degrees: Sequence[Tensor]
) -> tuple[Interval, Interval]:
    """Precision and recall, from how the calibrated trial fares at the threshold of the accepted ``links``."""
    rng, count, threshold = np.random.default_rng(0), trial.held_out.size(1), links.score.min()

    def rate(hits: int) -> np.ndarray:
        return rng.beta(hits + 0.5, max(count - hits, 0) + 0.5, _DRAWS)

    allowed, forbidden = (c[c.score >= threshold] for c in (trial.allowed, trial.forbidden))
    true = allowed.among(trial.held_out)
    recall, precisions = rate(int(true.sum())), []
    for side, dangling in calibration.dangling.items():
        size, share = len(pools[side]), dangling.overall
        mistaken, misled = rate(len(trial.rows(allowed[~true], side))), rate(len(trial.rows(forbidden, side)))
        # The pool's dangling entities are misled less than the seeds if they lie where few links are accepted.
        if share:
            misled *= min(float(calibration.dangling_odds(side, links, degrees).mean()) * (1 - share) / share, 1)
        # The number of matchable entities that explains how many links were accepted.
        matchable = (len(links) - size * misled) / np.maximum(recall + mistaken - misled, 1e-9)
        matchable = matchable.clip(1, min(len(pools[own]) for own in calibration.dangling))
        precisions.append(matchable * recall / (matchable * (recall + mistaken) + (size - matchable) * misled))
    # One wrong pair can count on both sides, so the sides are pooled as alternatives, not averaged.
    low, high = np.quantile(np.concatenate(precisions), _TAILS)
    return _around(float(links.score.mean()), low, high, len(links)), _share(int(true.sum()), count)


def quality_from_seeds(links: Candidates, seeds: Tensor) -> tuple[Interval, Interval]:
    """The same for a self-taught scorer, from the probabilities that it gives the ``seeds`` without knowing them."""
    count, found = len(links), int((seeds >= links.score.min()).sum())
    errors = float((1 - links.score).sum())
    # However sure the scorer is, so many seeds cannot rule out errors that are rarer than one in all of them.
    most = _MISJUDGED * errors + 2 * sqrt(_MISJUDGED * errors + 1) + _MISJUDGED * count / len(seeds)
    least = max(errors / _MISJUDGED**2 - 2, 0)
    return _around(1 - errors / count, max(1 - most / count, 0), 1 - least / count, count), _share(found, len(seeds))


def audited_precision(right: int, unanswered: int, drawn: int) -> Interval:
    """The exact (Clopper-Pearson) interval from a random sample. An unanswered link may be either."""
    value = right / (drawn - unanswered)
    return Interval(
        value=round(value, 4), low=_share(right, drawn)["low"], high=_share(right + unanswered, drawn)["high"]
    )


def harder_share(links: Tensor, seeds: Tensor) -> tuple[float, float]:
    """By what share the similarities of ``links`` lie below those of ``seeds``, and by how much they may by chance.

    This is the one-sided Kolmogorov-Smirnov statistic, and its scale.
    """
    if not (len(links) and len(seeds)):
        return 0.0, 1.0
    links, seeds = links.sort().values, seeds.sort().values
    below = [torch.searchsorted(x, links + margin, right=True) / len(x) for x, margin in ((links, 0), (seeds, 0.02))]
    return float((below[0] - below[1]).max()), sqrt(1 / len(links) + 1 / len(seeds))


def look_harder(share: float, noise: float) -> bool:
    """Whether a :func:`harder_share` is so large that the seeds cannot speak for the links."""
    return share > _UNLIKE + 1.5 * noise


def excess_of_conflicts(in_links: int, links: int, in_seeds: int, seeds: int) -> tuple[float, float]:
    """The share of look-alikes that would make conflicts so much commoner than among the seeds, and its standard error.

    A look-alike shows only where a true link would have had no conflict.
    """
    pooled, visible = (in_links + in_seeds) / (links + seeds), 1 - in_seeds / (seeds + 1)
    error = sqrt(pooled * (1 - pooled) * (1 / links + 1 / seeds))
    return (in_links / links - in_seeds / seeds) / visible, error / visible


def _share(hits: int, count: int) -> Interval:
    low = betaincinv(hits, count - hits + 1, _TAILS[0]) if hits else 0
    high = betaincinv(hits + 1, count - hits, _TAILS[1]) if hits < count else 1
    return Interval(value=round(hits / count, 4), low=round(float(low), 4), high=round(float(high), 4))


def _around(value: float, low: float, high: float, count: int) -> Interval:
    """A few links may all be right, whatever the rate of errors."""
    high = 1.0 if (1 - high) * count < 3 else high
    return Interval(value=round(value, 4), low=round(float(min(low, value)), 4), high=round(float(max(high, value)), 4))
