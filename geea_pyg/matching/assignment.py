"""One-to-one links from scored candidates. An entity may stay unmatched, and ties fall at random."""

import math

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from torch import Tensor

from geea_pyg.data import Candidates, pair_key
from geea_pyg.ops import find, random_order, segment_max


def _strict_order(score: Tensor) -> Tensor:
    """Distinct positive integers in the order of the scores, with ties broken the same way on every call."""
    shuffle = random_order(len(score), score.device)
    return shuffle[score[shuffle].argsort(stable=True)].argsort() + 1


def _is_best(preference: Tensor, entity: Tensor, size: int) -> Tensor:
    return preference == segment_max(preference, entity, size)[entity]


def greedy_assignment(candidates: Candidates, no_match: float = -math.inf) -> Candidates:
    """Accept pairs from the highest score down, while both ends are free and the score beats ``no_match``.

    Args:
        candidates: the scored pairs.
        no_match: the score of staying unmatched, which a link must beat.
    """
    candidates = candidates[candidates.score > no_match]
    (left_size, right_size), order = candidates.sizes, _strict_order(candidates.score)
    alive = torch.arange(len(candidates), device=order.device)
    accepted = torch.zeros_like(alive, dtype=torch.bool)
    # A pair that is best for both its ends is accepted whatever else happens, so all such go at once.
    while len(alive):
        left, right = candidates.left[alive], candidates.right[alive]
        best = _is_best(order[alive], left, left_size) & _is_best(order[alive], right, right_size)
        accepted[alive[best]] = True
        alive = alive[~(torch.isin(left, left[best]) | torch.isin(right, right[best]))]
    return candidates[accepted]


def stable_assignment(
    candidates: Candidates, right_score: Tensor | None = None, no_match: float = -math.inf
) -> Candidates:
    """Gale-Shapley with the left side proposing: no two entities would both rather have each other.

    Args:
        candidates: the scored pairs.
        right_score: per pair, how the right side ranks it. By default as the left does, which gives greedy's result.
        no_match: the score of staying unmatched, which a link must beat.
    """
    right_score = candidates.score if right_score is None else right_score
    acceptable = (candidates.score > no_match) & (right_score > no_match)
    candidates = candidates[acceptable]
    left_size, right_size = candidates.sizes
    proposer, receiver = _strict_order(candidates.score), _strict_order(right_score[acceptable])
    alive = torch.arange(len(candidates), device=proposer.device)
    while True:
        right = candidates.right[alive]
        proposed = _is_best(proposer[alive], candidates.left[alive], left_size)
        held = segment_max(receiver[alive][proposed], right[proposed], right_size)
        # What a right entity holds only improves, so anything worse is out for good, proposed or not.
        hopeful = receiver[alive] >= held[right]
        if hopeful[proposed].all():
            return candidates[alive[proposed]]
        alive = alive[hopeful]


def optimal_assignment(candidates: Candidates, no_match: float = 0.0) -> Candidates:
    """The one-to-one links with the greatest total of ``score - no_match``.

    Args:
        candidates: the scored pairs.
        no_match: the score of staying unmatched, which a link must beat.
    """
    if not math.isfinite(no_match):
        raise ValueError(f"no_match must be finite, got {no_match}")
    candidates = candidates[candidates.score > no_match]
    if not len(candidates):
        return candidates
    rng = np.random.default_rng(0)
    rows, columns = candidates.sizes
    row = rng.permutation(rows)[candidates.left.cpu().numpy()]
    column = rng.permutation(columns)[candidates.right.cpu().numpy()]
    gain = candidates.score.detach().cpu().double().numpy() - no_match
    # Each row gets a private column for "no match". The solver takes zero for a missing edge, hence the 1.
    own = np.arange(rows)
    cells = np.concatenate([row, own]), np.concatenate([column, columns + own])
    matrix = csr_array((np.concatenate([gain / gain.max(), np.zeros(rows)]) + 1, cells))
    chosen = pair_key(*(torch.from_numpy(part).long() for part in min_weight_full_bipartite_matching(matrix, True)))
    kept, _ = find(chosen.sort().values, pair_key(torch.from_numpy(row), torch.from_numpy(column)))
    return candidates[kept.to(candidates.left.device)]
