"""How good a set of accepted links is, and how well its probabilities hold."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from geea_pyg.data import Candidates, Dangling
from geea_pyg.ops import segment_sum
from geea_pyg.run.metrics import can_be_judged, precision_and_recall
from geea_pyg.run.stored import Pairs


def as_pairs(candidates: Candidates) -> Pairs:
    return Pairs.of(candidates.links.cpu(), candidates.score.detach().cpu().double())


def _known(gold: Tensor, dangling: Dangling) -> tuple[Pairs, list[np.ndarray]]:
    return Pairs.of(gold.cpu()), [rows.cpu().numpy() for rows in dangling or ()]


def _judged(links: Candidates, gold: Tensor, dangling: Dangling) -> Candidates:
    return links[torch.from_numpy(can_be_judged(as_pairs(links), *_known(gold, dangling))).to(links.left.device)]


def link_metrics(links: Candidates, gold: Tensor, dangling: Dangling = None) -> dict[str, float]:
    """Precision, recall and F1, over the links with an end that is in ``gold`` or known to be dangling.

    Args:
        links: the accepted pairs.
        gold: the true links ``[2, n]``.
        dangling: the left and the right rows that are known to have no counterpart.
    """
    return precision_and_recall(as_pairs(links), *_known(gold, dangling))


def precision_curves(links: Candidates, gold: Tensor, dangling: Dangling = None) -> dict[str, list[float]]:
    """For the likeliest so many ``links``: the precision that they claim, and with gold links the real one.

    Args:
        links: pairs with probabilities.
        gold: the true links ``[2, n]``.
        dangling: the left and the right rows that are known to have no counterpart.
    """
    links = links[links.score.argsort(descending=True, stable=True)]
    last = torch.linspace(0, len(links) - 1, min(len(links), 50), device=links.left.device).round().long()
    curves = {"links": last + 1, "expected": links.score.cumsum(0)[last] / (last + 1)}
    if gold.size(1):
        judged = links.among(_judged(links, gold, dangling).links).cumsum(0)[last]
        curves["real"] = (links.among(gold).cumsum(0)[last] + 1e-9) / (judged + 1e-9)
    return {name: values.double().round(decimals=4).tolist() for name, values in curves.items()}


class Reliability(NamedTuple):
    """Probabilities against the truth, in bins. Empty bins are left out.

    Attributes:
        claimed: the mean probability in each bin.
        observed: the share of its pairs that are true.
        pairs: their number.
    """

    claimed: list[float]
    observed: list[float]
    pairs: list[int]


def reliability(candidates: Candidates, gold: Tensor, dangling: Dangling = None, bins: int = 10) -> Reliability:
    """Compare the candidates' probabilities with how often they are right.

    Args:
        candidates: pairs with probabilities.
        gold: the true links ``[2, n]``.
        dangling: the left and the right rows that are known to have no counterpart.
        bins: how many equal parts to cut the range from 0 to 1 into.
    """
    judged = _judged(candidates, gold, dangling)
    return weighted_reliability(judged.score, judged.among(gold), torch.ones_like(judged.score), bins)


def weighted_reliability(probability: Tensor, truth: Tensor, weight: Tensor, bins: int = 10) -> Reliability:
    """The same as :func:`reliability`, for pairs whose truth is known and that count unequally.

    Args:
        probability: per pair.
        truth: 1 for a true pair, and else 0.
        weight: how many pairs each stands for.
        bins: how many equal parts to cut the range from 0 to 1 into.
    """
    which = (probability * bins).long().clamp(0, bins - 1)
    columns = torch.stack([probability * weight, truth * weight, weight], dim=1)
    totals = segment_sum(columns.double(), which, bins)
    claimed, observed, count = totals[totals[:, 2] > 0].unbind(1)
    return Reliability((claimed / count).tolist(), (observed / count).tolist(), count.long().tolist())
