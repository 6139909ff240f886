"""Nearest neighbours in blocks, and the CSLS correction for hubs."""

import torch
from torch import Tensor

from geea_pyg.ops.distance import Metric, pair_l1, similarity_blocks

_PCA_SAMPLE = 2048


@torch.no_grad()
def top_k(
    queries: Tensor,
    keys: Tensor,
    k: int,
    metric: Metric = "cosine",
    *,
    shortlist: int | None = None,
    shortlist_channels: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The similarities and indices of each query's ``k`` nearest keys, nearest first. ``k`` is clamped.

    The search is exact, unless the metric is ``l1`` and ``shortlist`` is given. Then a matrix product finds
    that many keys by Euclidean distance (on ``shortlist_channels`` principal components, if given), and only
    those are ranked by L1, which has no matrix-product form and is some thirty times slower.
    """
    k = min(k, len(keys))
    if metric == "l1" and shortlist is not None and max(shortlist, k) < len(keys):
        _, index = top_k(*_euclidean_as_dot(queries, keys, shortlist_channels), max(shortlist, k), "dot")
        rows = torch.arange(len(queries), device=index.device).repeat_interleave(index.size(1))
        score, best = pair_l1(queries, keys, rows, index.flatten()).neg_().view_as(index).topk(k)
        return score, index.gather(1, best)
    found = [block.topk(k) for block in similarity_blocks(queries, keys, metric)]
    return torch.cat([part.values for part in found]), torch.cat([part.indices for part in found])


def _euclidean_as_dot(queries: Tensor, keys: Tensor, channels: int | None) -> tuple[Tensor, Tensor]:
    """Vectors whose dot products order the keys as Euclidean distance does."""
    queries, keys = queries.float(), keys.float()
    if channels is not None and channels < min(*keys.shape, _PCA_SAMPLE):
        sample = keys[:: max(1, len(keys) // _PCA_SAMPLE)]
        sample = sample - sample.mean(0)
        basis = sample[:: len(sample) // channels][:channels].T
        for _ in range(2):  # Subspace iteration, which unlike an eigensolver cannot fail to converge.
            basis = torch.linalg.qr(sample.T @ (sample @ basis)).Q
        queries, keys = queries @ basis, keys @ basis
    half_square = torch.linalg.vector_norm(keys, dim=1, keepdim=True).square() / 2
    return torch.cat([queries, queries.new_ones(len(queries), 1)], 1), torch.cat([keys, -half_square], 1)


def hubness(queries: Tensor, keys: Tensor, k: int, metric: Metric = "cosine") -> Tensor:
    """Each query's mean similarity to its ``k`` nearest keys."""
    return top_k(queries, keys, k, metric)[0].mean(1)


def csls(similarity: Tensor, left_hubness: Tensor, right_hubness: Tensor) -> Tensor:
    """Cross-domain similarity local scaling, ``2 s(x, y) - r(x) - r(y)``. The arguments broadcast."""
    return 2 * similarity - left_hubness - right_hubness
