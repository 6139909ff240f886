"""From the rounds' probabilities to the answer: look-alikes, a person's answers, twins, and the accepted links."""

from dataclasses import dataclass

import torch
from torch import Tensor

from geea_pyg.data import Candidates, Task, pair_key
from geea_pyg.data.helpers import have_one_iri
from geea_pyg.matching.calibration.answers import learn_from_answers
from geea_pyg.matching.constraints import constraint_named
from geea_pyg.matching.lookalikes import Pattern, find_patterns
from geea_pyg.matching.rounds import Rounds
from geea_pyg.matching.twins import count_twins
from geea_pyg.matching.view import views_of
from geea_pyg.ops import segment_sum

_LIKELY, MOST_SEEDS, _SHARING_STEPS = 0.02, 20_000, 10


@dataclass(frozen=True)
class Prediction:
    """What a :class:`Matcher` makes of a task. Pairs are entity rows with probabilities.

    Attributes:
        links: the accepted pairs, likeliest first.
        identical: more such pairs, whose two ends have the same IRI. They are no news.
        candidates: all pairs that were weighed, within the pools.
        unaided: the seeds that were scored and the answered pairs, with the probability that each has by its evidence.
        patterns: the patterns of conflict among the likely pairs.
        conflicting: the candidates that show one, scored by its number.
    """

    links: Candidates
    identical: Candidates
    candidates: Candidates
    unaided: Candidates
    patterns: list[Pattern]
    conflicting: Candidates


def conclude(task: Task, rounds: Rounds, found: Candidates, cardinality: str, may_repeat: bool) -> Prediction:
    """``found`` has the calibrated probabilities, also of the pairs whose truth is given.

    With ``may_repeat``, the rounds have let entities keep several partners.
    """
    constraint, config = constraint_named(cardinality), rounds.config
    pools = [(task if side in constraint.choosers else rounds.task).pools[side] for side in (0, 1)]
    in_pool = [pool.bincount(minlength=size) > 0 for pool, size in zip(pools, task.sizes, strict=True)]
    is_seed = found.among(task.same)
    seeds, found = found[is_seed], found[in_pool[0][found.left] & in_pool[1][found.right] & ~is_seed]
    answer = found.among(task.confirmed).long() - found.among(task.different).long()
    # Only entities that say enough are known to be copies. Others compete, and twins among them are not told apart.
    is_copy = [
        (described | (task.constraint != "auto" and described.any())) & (1 - side not in constraint.choosers)
        for side, described in enumerate(rounds.described)
    ]
    open_ = found[answer == 0]
    for side in (0, 1):
        shared = _shared_out(open_, side, rounds.kinds[side] if may_repeat else None)
        open_ = open_.with_score(open_.score.where(is_copy[side][open_.links[side]], shared))
    p = found.score.masked_scatter(answer == 0, open_.score)

    rows = ((p > _LIKELY) | (answer != 0)).nonzero()[:, 0]
    known = Candidates.of(task.same).shuffled()[:MOST_SEEDS]
    likely = found.with_score(p)[rows] + known.with_score(known.score.double())
    order = pair_key(likely.left, likely.right).argsort()
    differences = [x for channel in rounds.channels.values() for x in channel.differences(likely[order])]
    back, is_known = order.argsort(), torch.arange(len(likely), device=rows.device) >= len(rows)
    differences = [x._replace(comparable=x.comparable[back], differs=x.differs[back]) for x in differences]
    said = torch.cat([answer[rows], torch.zeros_like(known.left)])
    patterns = find_patterns(differences, likely.score, is_known, said, config)
    share = torch.ones_like(p).index_copy_(0, rows, patterns.true_shares()[: len(rows)])
    # A no that its pattern explains says nothing about the other pairs.
    plain = (answer != 0) & (share > 0.5)
    p = learn_from_answers(p, (p * share)[plain], answer[plain] > 0, config.mistaken_answers) * share

    for side in (0, 1):
        twins = _twins(task, rounds, side, in_pool[side]).masked_fill(is_copy[side], 1)
        p = p.minimum(1 / twins[found.links[side]].double())
    unaided = seeds + found.with_score(p)[answer != 0]
    free = constraint.free(task.confirmed, task.sizes)
    p = p.masked_fill((answer < 0) | ~(free[0][found.left] & free[1][found.right]), 0).masked_fill(answer > 0, 1)
    found = constraint.normalise(found.with_score(p))
    conflicting = likely.with_score(patterns.of_pair)[: len(rows)]
    best = constraint.assign(found, config.least_probability)
    is_identical = have_one_iri(task.graphs, best.links)
    links = constraint.select(best[~is_identical], config.min_precision, config.least_probability)
    return Prediction(links, best[is_identical], found, unaided, patterns.found, conflicting[conflicting.score >= 0])


def _shared_out(found: Candidates, side: int, kinds: Tensor | None) -> Tensor:
    """Each partner's probability, shared among the claimants of one side by how often their kinds have a partner."""
    other, size, p = found.links[1 - side], found.sizes[1 - side], found.score
    total = segment_sum(p, other, size)[other]
    shared = p / total.clamp(min=1)
    if kinds is None:
        return shared
    _, kind, count = kinds.unique(return_inverse=True, return_counts=True)
    kind = kind[found.links[side]]
    for _ in range(_SHARING_STEPS):
        linked = ((segment_sum(shared, kind, len(count)) + 1) / (count + 2)).clamp(max=0.9)
        claim = p * (linked / (1 - linked))[kind]
        shared = (claim / segment_sum(claim, other, size)[other]).minimum(p).where(total > 1, p)
    return shared


def _twins(task: Task, rounds: Rounds, side: int, in_pool: Tensor) -> Tensor:
    signatures = [(torch.arange(len(in_pool), device=in_pool.device), in_pool.long())]
    signatures += [(links[side], links[1 - side]) for links in (task.same, task.confirmed, task.different)]
    signatures += [found for channel in rounds.channels.values() if (found := channel.signature(side)) is not None]
    return count_twins(views_of(task)[side], signatures, in_pool)
