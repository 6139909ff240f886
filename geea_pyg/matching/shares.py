"""How the share of entities without a counterpart differs between the well and the barely connected."""

import torch
from scipy.optimize import isotonic_regression
from torch import Tensor

from geea_pyg.ops import segment_sum

_MOST_BANDS, _SEEDS_PER_BAND = 6, 120


def dangling_by_degree(
    overall: float, degree: Tensor, held: Tensor, pool: Tensor, sureness: Tensor, lured: Tensor | None = None
) -> Tensor:
    """For each entity of one graph, the dangling share among those of about its degree.

    Real graphs share their core and differ in the long tail, so one share for all would doubt the core too much.
    In each band of degrees, the ``pool`` is a mixture of entities as sure of a partner as the ``held`` seeds are
    (``sureness``), and as those are without their counterpart (``lured``). The result never rises with the degree,
    and stays at ``overall`` unless the bands differ by more than their noise.
    """
    bands = min(len(held) // _SEEDS_PER_BAND, _MOST_BANDS)
    ordered, level = degree[held].sort().values, torch.full_like(degree, overall)
    bounds = ordered[[number * len(held) // bands for number in range(1, bands)]].unique()
    bounds = bounds[bounds < ordered[-1:]]
    if not len(bounds):
        return level
    band = torch.bucketize(degree, bounds)
    seeds, members = (torch.bincount(band[rows], minlength=len(bounds) + 1).clamp(min=1) for rows in (held, pool))

    def mean_of_seeds(values: Tensor) -> Tensor:
        return segment_sum(values, band[held], len(seeds)) / seeds

    low = torch.zeros_like(sureness) if lured is None else lured
    gain = (sureness - low)[held]
    gap = mean_of_seeds(gain).clamp(min=1e-3)
    excess = segment_sum(sureness[pool], band[pool], len(seeds)) / members - mean_of_seeds(low[held])
    matchable = (excess / gap).clamp(0, 1)
    rising = gap.new_tensor(isotonic_regression(matchable.tolist(), weights=members.tolist()).x)
    noise = rising.square() * mean_of_seeds((gain - gap[band[held]]).square()) / gap.square() / seeds
    trust = (1 - 2 * noise.mean() / rising.var().clamp(min=1e-9)).clamp(min=0)
    return level - (trust * (rising - (rising * members).sum() / members.sum())).to(level)[band]
