"""Probabilities under the rule that each entity has at most one partner. Scores are log-odds against none."""

from typing import NamedTuple

import torch
from torch import Tensor

from geea_pyg.data import Candidates
from geea_pyg.ops import segment_logsumexp, segment_sum

# Beyond this, taking a pair's own share out of a sum leaves only rounding error.
_MAX_SCORE = 30.0
# Per side and pair, the factor on the odds for each partner after its end's first; None where there is no second.
Repeats = tuple[Tensor | None, Tensor | None]


def sinkhorn(
    candidates: Candidates, temperature: float = 1.0, no_match: float = 0.0, iterations: int = 100
) -> Candidates:
    """Probabilities by sparse Sinkhorn scaling, in which every entity may also stay unmatched.

    Args:
        candidates: the scored pairs.
        temperature: divides the scores; lower gives harder decisions.
        no_match: the score of staying unmatched.
        iterations: how often to scale both sides.
    """
    score = (candidates.score.double() - no_match) / temperature
    (left, right), (left_size, right_size) = candidates.links, candidates.sizes
    nothing, log_v = score.new_zeros(()), score.new_zeros(right_size)
    for _ in range(max(iterations, 1)):
        log_u = -segment_logsumexp(score + log_v[right], left, left_size).logaddexp(nothing)
        log_v = -segment_logsumexp(score + log_u[left], right, right_size).logaddexp(nothing)
    return candidates.with_score((score + log_u[left] + log_v[right]).exp().to(candidates.score.dtype))


class Balance(NamedTuple):
    """Per pair: its log-odds, and the log chance that each end is not taken by another pair."""

    log_odds: Tensor
    free: tuple[Tensor, Tensor]


def propagate_beliefs(candidates: Candidates, iterations: int = 12, repeats: Repeats = (None, None)) -> Balance:
    """Belief propagation over partial matchings: Sinkhorn, but a pair does not compete with itself.

    It is exact where the candidates form no cycle, whereas Sinkhorn understates even a pair with no rival.

    Args:
        candidates: pairs scored by their log-odds against no match.
        iterations: how often messages pass each way.
        repeats: where a source holds duplicates, the factor on the odds of each further partner, per side and pair.
    """
    odds, (left_size, right_size) = _odds(candidates), candidates.sizes
    left_free, right_free = _chance_free(odds, candidates.left, left_size, repeats[0]), torch.ones_like(odds)
    for _ in range(iterations):
        right_free = _chance_free(odds * left_free, candidates.right, right_size, repeats[1])
        left_free = _chance_free(odds * right_free, candidates.left, left_size, repeats[0])
    return _balance(odds, left_free, right_free)


def choose_one(candidates: Candidates, side: int) -> Balance:
    """Each entity of one ``side`` picks one candidate or none, whatever the others pick. This is exact."""
    odds = _odds(candidates)
    own, other = _chance_free(odds, candidates.links[side], candidates.sizes[side]), torch.ones_like(odds)
    return _balance(odds, *((other, own) if side else (own, other)))


def _odds(candidates: Candidates) -> Tensor:
    score = candidates.score.double()
    # Squeezed, not clipped, so that the order among very strong pairs survives.
    return torch.where(score > 0, _MAX_SCORE * torch.tanh(score / _MAX_SCORE), score).exp()


def _chance_free(claim: Tensor, entity: Tensor, size: int, repeat: Tensor | None = None) -> Tensor:
    if repeat is not None:
        own = (repeat * claim).log1p_()
        none = (own - segment_sum(own, entity, size).index_select(0, entity)).clamp_(max=0).exp_()
        return (none + (1 - none) / repeat).reciprocal_()
    others = segment_sum(claim, entity, size).index_select(0, entity).sub_(claim)
    return others.clamp_(min=0).add_(1).reciprocal_()


def _balance(odds: Tensor, left_free: Tensor, right_free: Tensor) -> Balance:
    return Balance((odds * left_free * right_free).log().float(), (left_free.log().float(), right_free.log().float()))
