"""The pairs that are most worth a person's time, and the random audit among them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from geea_pyg.data import Candidates, Task, pair_key
from geea_pyg.matching.prediction import Prediction
from geea_pyg.matching.twins import mix
from geea_pyg.matching.view import GraphView, views_of
from geea_pyg.ops import segment_rank, segment_sum

_IN_DOUBT, _AUDIT_EVERY = 0.02, 5
_SETTLED_SHARE, _MOSTLY_ANSWERED = 0.9, 0.9


class Questions(NamedTuple):
    """Pairs ``[2, n]`` in the order to ask them, and for each why: ``pattern``, ``doubt`` or ``audit``."""

    links: Tensor
    reasons: list[str]


class Audit(NamedTuple):
    """Of a random sample of the links that the evidence alone accepts: how many are right, and how many are open."""

    right: int
    unanswered: int
    drawn: int


def choose_questions(task: Task, prediction: Prediction, count: int) -> Questions:
    """First one pair of each doubted pattern of conflict, then the doubtful pairs. Every fifth is an audit.

    Args:
        task: with the answers so far, which are not asked again.
        prediction: for that task.
        count: how many questions at most.
    """
    answered = torch.cat([task.confirmed, task.different], dim=1)
    audit = _audit_order(task, prediction)
    audit = audit[~audit.among(answered)][: count // _AUDIT_EVERY]
    taken = torch.cat([answered, audit.links], dim=1)
    patterns = _one_of_each_pattern(prediction, taken)[: count // 4]
    doubtful = prediction.candidates[~prediction.candidates.among(torch.cat([taken, patterns.links], dim=1))]
    groups = {"pattern": patterns, "doubt": most_doubtful(doubtful, views_of(task), count), "audit": audit}
    others = torch.arange(len(patterns) + len(groups["doubt"]), device=taken.device)
    audits = torch.arange(1, len(audit) + 1, device=taken.device) * (_AUDIT_EVERY - 1) - 0.5
    order = torch.cat([others, audits]).argsort(stable=True)[:count]
    reasons = [reason for reason, pairs in groups.items() for _ in range(len(pairs))]
    return Questions(
        torch.cat([x.links for x in groups.values()], dim=1)[:, order], [reasons[at] for at in order.tolist()]
    )


def most_doubtful(candidates: Candidates, views: Sequence[GraphView], count: int) -> Candidates:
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


def audit_so_far(task: Task, prediction: Prediction) -> Audit:
    """The longest start of the audit's order that is nearly all answered.

    Args:
        task: with the answers.
        prediction: for that task.
    """
    order = _audit_order(task, prediction)
    yes, answered = order.among(task.confirmed), order.among(torch.cat([task.confirmed, task.different], dim=1))
    size = torch.arange(1, len(order) + 1, device=yes.device)
    ends = size[answered & (answered.cumsum(0) >= _MOSTLY_ANSWERED * size)]
    drawn = int(ends[-1]) if len(ends) else 0
    return Audit(int(yes[:drawn].sum()), int((~answered[:drawn]).sum()), drawn)


def _audit_order(task: Task, prediction: Prediction) -> Candidates:
    """What would be accepted without its own answer, in an order that is random but the same from run to run."""
    answered = torch.cat([task.confirmed, task.different], dim=1)
    links = prediction.links[~prediction.links.among(answered)]
    others = prediction.unaided[prediction.unaided.among(answered)]
    links += others[others.score >= (links.score.min() if len(links) else 0.5)]
    return links[mix(pair_key(links.left, links.right)).argsort()]


def _one_of_each_pattern(prediction: Prediction, taken: Tensor) -> Candidates:
    """The likeliest pair of each pattern that is held back, for the largest patterns first."""
    pairs = prediction.conflicting[~prediction.conflicting.among(taken)]
    probability = prediction.candidates.scores_of(pairs.links)
    held_back = [pattern.pairs * (pattern.true_share < _SETTLED_SHARE) for pattern in prediction.patterns]
    size = probability.new_tensor(held_back)[pairs.score]
    first = (segment_rank(probability, pairs.score) == 0) & (size > 0.5)
    return pairs[first][size[first].argsort(descending=True, stable=True)]
