"""Hits@k and mean reciprocal rank.

A true pair that ties with others gets the mean over all orders of the tie. So no order of ids can help it,
and a constant model scores exactly at chance. Where an entity has several true partners, the best one counts.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from geea_pyg.data import Candidates
from geea_pyg.ops import Metric, csls, find, hubness, segment_max, segment_sum, similarity_blocks

KS = (1, 10)


@torch.no_grad()
def embedding_metrics(
    left: Tensor,
    right: Tensor,
    links: Tensor,
    pools: tuple[Tensor, Tensor] | None = None,
    *,
    metric: Metric = "cosine",
    csls_k: int = 0,
    ks: Sequence[int] = KS,
) -> dict[str, float]:
    """Rank the whole right pool for each left entity of ``links``, exactly and in blocks.

    Args:
        left, right: the embeddings of all entities. The work is done on their device.
        links: ``[2, n]``, the true pairs.
        pools: the candidates of each side, from ``pair.pools(split, protocol)``. By default they are the
            entities of ``links``, which is the ``test`` protocol.
        metric: ``cosine``, ``dot`` or ``l1``.
        csls_k: correct for hubs by CSLS over this many neighbours in the pools; 0 ranks by plain similarity.
        ks: the ranks of Hits@k.
    """
    links = links.to(left.device)
    left_pool, right_pool = (pool.to(left.device).unique() for pool in pools or (links[0], links[1]))
    sources, source_of = links[0].unique(return_inverse=True)
    in_pool, column = find(right_pool, links[1].contiguous())
    row, keys = source_of[in_pool], right[right_pool]
    right_hubness = hubness(keys, left[left_pool], csls_k, metric) if csls_k else None
    above, tied, start = [], [], 0
    for block in similarity_blocks(left[sources], keys, metric):
        if right_hubness is not None:
            block = csls(block, block.new_zeros(()), right_hubness)  # A row's own hubness changes no rank.
        here = (row >= start) & (row < start + len(block))
        cells = row[here] - start, column[here]
        best = segment_max(block[cells], cells[0], len(block), -math.inf).unsqueeze(1)
        block[cells] = -math.inf
        above.append((block > best).sum(1).where(best[:, 0] > -math.inf, -1))
        tied.append((block == best).sum(1))
        start += len(block)
    return _summarise(torch.cat(above), torch.cat(tied), ks)


def candidate_metrics(candidates: Candidates, links: Tensor, ks: Sequence[int] = KS) -> dict[str, float]:
    """The same metrics for candidate lists. A true pair that is not listed is a miss."""
    if candidates.score.isnan().any():
        raise ValueError("the scores hold NaN; check the model that made them")
    sources = links[0].unique()
    listed, row = find(sources, candidates.left.contiguous())
    candidates = candidates[listed]
    true = candidates.among(links)
    best = segment_max(candidates.score[true], row[true], len(sources), -math.inf)
    above = segment_sum((candidates.score > best[row]).long(), row, len(sources))
    tied = segment_sum(((candidates.score == best[row]) & ~true).long(), row, len(sources))
    return _summarise(above.where(best > -math.inf, -1), tied, ks)


def _summarise(above: Tensor, tied: Tensor, ks: Sequence[int]) -> dict[str, float]:
    """Metrics from the number of wrong candidates above (-1 for a miss) and level with each true one."""
    if len(above) == 0:
        raise ValueError("there are no links to evaluate on")
    found = above >= 0
    before, span = above[found].cpu().double(), tied[found].cpu().double() + 1
    totals = {f"hits@{k}": ((k - before) / span).clamp(0, 1) for k in ks}
    # The digamma difference is the sum of 1 / rank over the ranks that the tie spans.
    totals["mrr"] = (torch.digamma(before + span + 1) - torch.digamma(before + 1)) / span
    return {name: round(float(total.sum()) / len(above), 12) for name, total in totals.items()}
