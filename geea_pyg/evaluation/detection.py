"""How well dangling entities are told from matchable ones. Dangling is the positive class."""

import torch
from torch import Tensor

from geea_pyg.data import Candidates


def _counts_above(score: Tensor, is_dangling: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each distinct score from the top, with the dangling and the matchable entities that reach it."""
    if is_dangling.all() or not is_dangling.any() or score.isnan().any():
        raise ValueError("detection needs both dangling and matchable entities, and scores without NaN")
    levels, level = (-score).unique(return_inverse=True)
    true, false = (torch.bincount(level[mask], minlength=len(levels)).cumsum(0) for mask in (is_dangling, ~is_dangling))
    return -levels, true.double(), false.double()


def _mcc(true: Tensor, false: Tensor, positives: Tensor, negatives: Tensor) -> Tensor:
    flagged = true + false
    spread = flagged * (positives + negatives - flagged) * positives * negatives
    return (true * negatives - false * positives) / spread.sqrt().clamp(min=1)


def best_threshold(score: Tensor, is_dangling: Tensor) -> float:
    """The score from which to call an entity dangling, for the highest MCC. Choose it on validation entities.

    Args:
        score: per entity; higher means dangling.
        is_dangling: the truth, per entity.
    """
    levels, true, false = _counts_above(score, is_dangling)
    return float(levels[_mcc(true, false, true[-1], false[-1]).argmax()])


def detection_metrics(score: Tensor, is_dangling: Tensor, threshold: float) -> dict[str, float]:
    """AUROC, with ties counting half, and precision, recall, F1 and MCC of ``score >= threshold``.

    ``f1_all_dangling`` is what calling everything dangling scores, which F1 must be read against.

    Args:
        score: per entity; higher means dangling.
        is_dangling: the truth, per entity.
        threshold: the score from which an entity is called dangling.
    """
    _, true, false = _counts_above(score, is_dangling)
    positives, negatives, origin = true[-1], false[-1], true.new_zeros(1)
    auroc = torch.trapezoid(torch.cat([origin, true]), torch.cat([origin, false])) / (positives * negatives)
    hit, alarm = ((score[mask] >= threshold).sum().double() for mask in (is_dangling, ~is_dangling))
    metrics = {
        "precision": hit / (hit + alarm).clamp(min=1),
        "recall": hit / positives,
        "f1": 2 * hit / (hit + alarm + positives),
        "f1_all_dangling": 2 * positives / (2 * positives + negatives),
        "mcc": _mcc(hit, alarm, positives, negatives),
        "auroc": auroc,
    }
    return {name: float(value) for name, value in metrics.items()}


def two_step_metrics(predicted: Candidates, gold: Tensor) -> dict[str, float]:
    """DBP2.0's second step. ``predicted`` has the best target of each test source that was not called dangling.

    A dangling source among them lowers precision, and a matchable one that is missing lowers recall.

    Args:
        predicted: one pair per source that is taken to have a counterpart.
        gold: the true links ``[2, n]``.
    """
    correct, sources = int(predicted.among(gold).sum()), len(gold[0].unique())
    return {
        "precision": correct / max(len(predicted), 1),
        "recall": correct / sources,
        "f1": 2 * correct / (len(predicted) + sources),
    }
