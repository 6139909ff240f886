"""Candidates from embeddings, and scores that weigh each against its rivals."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from geea_pyg.data import Candidates, pair_key, split_key
from geea_pyg.matching.executor import share
from geea_pyg.ops import (
    Metric,
    clustered_top_k,
    csls,
    segment_logsumexp,
    segment_rank,
    segment_sum,
    top_k,
)

EXACT_PAIRS = 20_000**2
_PROBES = 12
_Search = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


def nearest_candidates(
    left: Tensor,
    right: Tensor,
    pools: tuple[Tensor, Tensor] | None = None,
    k: int = 20,
    metric: Metric = "cosine",
) -> Candidates:
    """The pairs in which either entity is among the other's ``k`` nearest, scored by their similarity.

    Args:
        left, right: each side's embeddings.
        pools: the rows of each side to search; by default all.
        k: neighbours per entity.
        metric: the similarity. Under ``l1`` the ``2 k`` nearest by Euclidean distance are reranked.
    """
    rows, columns = pools or (torch.arange(len(z), device=z.device) for z in (left, right))
    return _both_ways(left, right, rows, columns, partial(top_k, k=k, metric=metric, shortlist=2 * k))


def close_candidates(left: Tensor, right: Tensor, pools: tuple[Tensor, Tensor], k: int) -> Candidates:
    """:func:`nearest_candidates` for unit vectors: exact up to ``EXACT_PAIRS``, and beyond by clusters."""
    if len(pools[0]) * len(pools[1]) <= EXACT_PAIRS:
        return _both_ways(left, right, *pools, partial(top_k, k=k, metric="dot"))
    return _both_ways(left, right, *pools, partial(clustered_top_k, k=k, probes=_PROBES))


def _both_ways(left: Tensor, right: Tensor, rows: Tensor, columns: Tensor, search: _Search) -> Candidates:
    forward, best_right = share(lambda part: search(left[rows[part]], right[columns]), len(rows))
    backward, best_left = share(lambda part: search(right[columns[part]], left[rows]), len(columns))
    keys = pair_key(rows.unsqueeze(1), columns[best_right]), pair_key(rows[best_left], columns.unsqueeze(1))
    key, slot = torch.cat([part.flatten() for part in keys]).unique(return_inverse=True)
    score = torch.cat([forward.flatten(), backward.flatten()])
    score = score.new_empty(len(key)).scatter_reduce_(0, slot, score, "amax", include_self=False)
    return Candidates(*split_key(key), score)[score > -torch.inf]


def _sides(candidates: Candidates) -> list[tuple[Tensor, int]]:
    return list(zip((candidates.left, candidates.right), candidates.sizes, strict=True))


def csls_scores(candidates: Candidates, k: int = 10) -> Candidates:
    """Rescore by CSLS. It is exact when each entity's ``k`` nearest are among the candidates.

    Args:
        candidates: the scored pairs.
        k: how many neighbours measure an entity's hubness.
    """
    hubness = []
    for entity, size in _sides(candidates):
        near = (segment_rank(candidates.score, entity) < k).to(candidates.score.dtype)
        mean = segment_sum(near * candidates.score, entity, size) / segment_sum(near, entity, size)
        hubness.append(mean[entity])
    return candidates.with_score(csls(candidates.score, *hubness))


def fine_grained_scores(candidates: Candidates) -> Candidates:
    """RAGA's fine-grained similarity: the softmax over a pair's row plus the softmax over its column.

    Args:
        candidates: the scored pairs.
    """
    score = candidates.score.double()
    row, column = (
        (score - segment_logsumexp(score, entity, size)[entity]).exp() for entity, size in _sides(candidates)
    )
    return candidates.with_score(row + column)
