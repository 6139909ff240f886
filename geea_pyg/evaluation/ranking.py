"""Hits@k and mean reciprocal rank.

A true pair that ties with others gets the mean over all orders of the tie. So no order of ids can help it,
and a constant model scores exactly at chance. Where an entity has several true partners, the best one counts.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from geea_pyg.data import Candidates
from geea_pyg.evaluation.links import as_pairs
from geea_pyg.ops import Metric, csls, find, hubness, segment_max, similarity_blocks
from geea_pyg.run.metrics import KS, ranking_metrics, summarise_ranks
from geea_pyg.run.stored import Pairs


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
    return summarise_ranks(torch.cat(above).cpu().numpy(), torch.cat(tied).cpu().numpy(), ks)


def candidate_metrics(candidates: Candidates, links: Tensor, ks: Sequence[int] = KS) -> dict[str, float]:
    """Hits@k and mean reciprocal rank of candidate lists. A true pair that is not listed is a miss.

    Args:
        candidates: scored pairs.
        links: the true links ``[2, n]``.
        ks: the ranks to report Hits@k for.
    """
    return ranking_metrics(as_pairs(candidates), Pairs.of(links.cpu()), ks)
