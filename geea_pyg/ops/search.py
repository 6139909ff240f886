"""Nearest neighbours in blocks, and the CSLS correction for hubs."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.ops.distance import Metric, pair_l1, similarity_blocks
from geea_pyg.ops.segment import segment_sum

_PCA_SAMPLE = 2048
_CLUSTER_SIZE = 256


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

    Args:
        queries, keys: ``[n, d]`` and ``[m, d]``.
        k: keys per query.
        metric: ``cosine``, ``dot`` or ``l1``.
        shortlist, shortlist_channels: the approximation under ``l1``.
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


@torch.no_grad()
def clustered_top_k(queries: Tensor, keys: Tensor, k: int, probes: int = 4) -> tuple[Tensor, Tensor]:
    """:func:`top_k` by dot product, approximately: a query looks only into the ``probes`` nearest clusters of keys.

    The clusters are drawn anew on each call, so repeated calls miss different keys. A place that a query
    could not fill has the score minus infinity. Few keys are searched exactly.

    Args:
        queries, keys: ``[n, d]`` and ``[m, d]``.
        k: keys per query.
        probes: more find more, and take longer.
    """
    # An accelerator needs large products to outweigh the cost of launching each.
    count = min(len(keys) // (_CLUSTER_SIZE * (1 if keys.is_cpu else 32)), 2 * math.isqrt(len(keys)))
    if count <= 2 * probes:
        return top_k(queries, keys, k, "dot")
    centres = spherical_kmeans(keys[torch.randperm(len(keys), device=keys.device)[: 32 * count]], count, 3)

    def by_cluster(cluster: Tensor) -> tuple[Tensor, ...]:
        return cluster.argsort(stable=True).split(torch.bincount(cluster, minlength=count).tolist())

    members = by_cluster(top_k(keys, centres, 1, "dot")[1][:, 0])
    visits = by_cluster(top_k(queries, centres, probes, "dot")[1].flatten())
    score = queries.new_full((len(queries) * probes, k), -math.inf)
    index = torch.zeros_like(score, dtype=torch.long)
    for rows, slots in zip(members, visits, strict=True):
        found, place = top_k(queries.index_select(0, slots // probes), keys.index_select(0, rows), k, "dot")
        score[slots, : found.size(1)], index[slots, : found.size(1)] = found.to(score.dtype), rows[place]
    score, best = score.view(len(queries), probes * k).topk(k)
    return score, index.view(len(queries), probes * k).gather(1, best)


def spherical_kmeans(x: Tensor, count: int, steps: int) -> Tensor:
    """``count`` unit centres for the rows of ``x``, after some ``steps``. They start at the first rows.

    Args:
        x: ``[n, d]``.
        count: the number of clusters.
        steps: of Lloyd's algorithm.
    """
    centres = F.normalize(x[:count])
    for _ in range(steps):
        centres = F.normalize(segment_sum(x, top_k(x, centres, 1, "dot")[1][:, 0], count))
    return centres


def hubness(queries: Tensor, keys: Tensor, k: int, metric: Metric = "cosine") -> Tensor:
    """Each query's mean similarity to its ``k`` nearest keys.

    Args:
        queries, keys: ``[n, d]`` and ``[m, d]``.
        k: the neighbours to average.
        metric: ``cosine``, ``dot`` or ``l1``.
    """
    return top_k(queries, keys, k, metric)[0].mean(1)


def csls(similarity: Tensor, left_hubness: Tensor, right_hubness: Tensor) -> Tensor:
    """Cross-domain similarity local scaling, ``2 s(x, y) - r(x) - r(y)``. The arguments broadcast.

    Args:
        similarity: of the pairs.
        left_hubness, right_hubness: of their ends, from :func:`hubness`.
    """
    return 2 * similarity - left_hubness - right_hubness
