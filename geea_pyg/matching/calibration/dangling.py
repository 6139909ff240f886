"""The share of entities that have no counterpart."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from scipy.optimize import isotonic_regression
from torch import Tensor

from geea_pyg.data import Candidates
from geea_pyg.ops import segment_max, segment_sum

_MOST_BANDS, _SEEDS_PER_BAND = 6, 120
_MOST_DANGLING = 0.95


class DanglingShare(NamedTuple):
    """One side's share: ``overall``, and its ``levels`` in the bands of degrees that end at ``bounds``."""

    overall: float
    bounds: list[float]
    levels: list[float]

    def of(self, degree: Tensor) -> Tensor:
        """The share among entities of each degree."""
        levels = degree.new_tensor(self.levels, dtype=torch.double).clamp(0, max(self.overall, _MOST_DANGLING))
        return levels[torch.bucketize(degree, degree.new_tensor(self.bounds))]


def sureness(candidates: Candidates, side: int, size: int) -> Tensor:
    """Per entity of one side, the square of its best candidate's probability."""
    return segment_max(candidates.score, candidates.links[side], size).square()


def estimate_dangling(
    sure: Mapping[int, Tensor],
    without: Mapping[int, Tensor] | None,
    held_out: Tensor,
    pools: Sequence[Tensor],
    degrees: Sequence[Tensor],
) -> dict[int, DanglingShare]:
    """A pool is a mixture of entities that are as sure as the held-out seeds, and as sure as those are when dangling.

    Args:
        sure: for each side that is asked about, the :func:`sureness` of its entities.
        without: the same with the seeds' own links forbidden; None takes dangling entities to be sure of nothing.
        held_out: seeds that were matched like any other pair.
        pools: per side, the entities to link.
        degrees: per side, each entity's number of neighbours.
    """
    low = without or {side: torch.zeros_like(x) for side, x in sure.items()}
    matchable = []
    for side, high in sure.items():
        floor, pool = low[side][held_out[side]].mean(), pools[side]
        mixture = (high[pool].mean() - floor) / (high[held_out[side]].mean() - floor).clamp(min=1e-3)
        matchable.append(len(pool) * float(mixture.clamp(0.01, 1)))
    links = min(sum(matchable) / len(sure), *(len(pools[side]) for side in sure))
    return {
        side: _by_degree(
            1 - links / len(pools[side]), degrees[side], held_out[side], pools[side], sure[side], low[side]
        )
        for side in sure
    }


def _by_degree(overall: float, degree: Tensor, held: Tensor, pool: Tensor, high: Tensor, low: Tensor) -> DanglingShare:
    """Real graphs share their core and differ in the long tail, so one share for all would doubt the core too much.

    The levels never rise with the degree, and stay at ``overall`` unless the bands differ by more than their noise.
    """
    bands, ordered = min(len(held) // _SEEDS_PER_BAND, _MOST_BANDS), degree[held].sort().values
    bounds = ordered[[number * len(held) // bands for number in range(1, bands)]].unique()
    bounds = bounds[bounds < ordered[-1:]]
    if not len(bounds):
        return DanglingShare(overall, [], [overall])
    band = torch.bucketize(degree, bounds)
    seeds, members = (torch.bincount(band[rows], minlength=len(bounds) + 1).clamp(min=1) for rows in (held, pool))

    def mean_of_seeds(values: Tensor) -> Tensor:
        return segment_sum(values, band[held], len(seeds)) / seeds

    gain = (high - low)[held]
    gap = mean_of_seeds(gain).clamp(min=1e-3)
    excess = segment_sum(high[pool], band[pool], len(seeds)) / members - mean_of_seeds(low[held])
    rising = gap.new_tensor(isotonic_regression((excess / gap).clamp(0, 1).tolist(), weights=members.tolist()).x)
    noise = rising.square() * mean_of_seeds((gain - gap[band[held]]).square()) / gap.square() / seeds
    trust = (1 - 2 * noise.mean() / rising.var().clamp(min=1e-9)).clamp(min=0)
    levels = overall - trust * (rising - (rising * members).sum() / members.sum())
    return DanglingShare(overall, bounds.tolist(), levels.tolist())
