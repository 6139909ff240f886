"""How good candidates and links are against true links.

A true pair that ties with others gets the mean over all orders of the tie. So no order of ids can help it, and a
constant model scores exactly at chance. Where an entity has several true partners, the best one counts.
"""

from collections.abc import Sequence

import numpy as np

from geea_pyg.run.stored import Pairs

KS = (1, 10)


def ranking_metrics(candidates: Pairs, gold: Pairs, ks: Sequence[int] = KS) -> dict[str, float]:
    """Hits@k and the mean reciprocal rank. A true pair that is not listed is a miss."""
    if np.isnan(candidates.score).any():
        raise ValueError("the scores hold NaN; check the model that made them")
    sources = np.unique(gold.left)
    candidates = candidates.only(np.isin(candidates.left, sources))
    row, true, best = np.searchsorted(sources, candidates.left), candidates.among(gold), np.full(len(sources), -np.inf)
    np.maximum.at(best, row[true], candidates.score[true])
    above = np.bincount(row[candidates.score > best[row]], minlength=len(sources))
    tied = np.bincount(row[(candidates.score == best[row]) & ~true], minlength=len(sources))
    return summarise_ranks(np.where(best > -np.inf, above, -1), tied, ks)


def summarise_ranks(above: np.ndarray, tied: np.ndarray, ks: Sequence[int]) -> dict[str, float]:
    """Metrics from the number of wrong candidates above (-1 for a miss) and level with each true one."""
    if len(above) == 0:
        raise ValueError("there are no links to evaluate on")
    before, span = above[above >= 0], tied[above >= 0] + 1
    totals = {f"hits@{k}": ((k - before) / span).clip(0, 1) for k in ks}
    harmonic = np.concatenate([[0], (1 / np.arange(1, (before + span).max(initial=0) + 1)).cumsum()])
    totals["mrr"] = (harmonic[before + span] - harmonic[before]) / span
    return {name: round(float(total.sum()) / len(above), 12) for name, total in totals.items()}


def can_be_judged(links: Pairs, gold: Pairs, dangling: Sequence[np.ndarray]) -> np.ndarray:
    """Gold is rarely complete, so a link counts only if the truth about one of its ends is known."""
    known = [np.concatenate([gold[side], *dangling[side : side + 1]]) for side in (0, 1)]
    return np.isin(links.left, known[0]) | np.isin(links.right, known[1])


def precision_and_recall(links: Pairs, gold: Pairs, dangling: Sequence[np.ndarray]) -> dict[str, float]:
    """And F1, over the links that can be judged."""
    judged, correct, sought = (
        int(can_be_judged(links, gold, dangling).sum()),
        int(links.among(gold).sum()),
        len(gold.left),
    )
    return {
        "precision": correct / max(judged, 1),
        "recall": correct / max(sought, 1),
        "f1": 2 * correct / max(judged + sought, 1),
    }
