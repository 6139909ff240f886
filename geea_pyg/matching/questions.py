"""The pairs that are most worth a person's time."""

import torch

from geea_pyg.data import Candidates
from geea_pyg.matching.view import Views
from geea_pyg.ops import segment_rank, segment_sum

_IN_DOUBT = 0.02


def choose_questions(candidates: Candidates, views: Views, count: int) -> Candidates:
    """By the entropy of the answer, times the doubt among the neighbours that the answer would bear on.

    Only each entity's two likeliest pairs are asked about, as an answer to one tells on the others.
    """
    open_ = candidates[(candidates.score > _IN_DOUBT) & (candidates.score < 1 - _IN_DOUBT)]
    open_ = open_[(segment_rank(open_.score, open_.left) < 2) & (segment_rank(open_.score, open_.right) < 2)]
    entropy = torch.special.entr(open_.score) + torch.special.entr(1 - open_.score)
    reach = torch.zeros_like(entropy)
    for view, entity in zip(views, open_.links, strict=True):
        doubt = segment_sum(entropy, entity, view.size) / view.degree.clamp(min=1).sqrt()
        reach += segment_sum(doubt[view.target], view.source, view.size)[entity]
    return open_[(entropy * (1 + reach.log1p())).argsort(descending=True, stable=True)[:count]]
