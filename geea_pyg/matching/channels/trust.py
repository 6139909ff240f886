"""How far to trust a channel's own ranking."""

import math
from typing import NamedTuple

import torch
from scipy.special import bdtrc
from torch import Tensor

from geea_pyg.data import Candidates
from geea_pyg.ops import segment_rank

CANDIDATES = 8
_ENOUGH_TO_DISMISS = 20


class Trust(NamedTuple):
    """The ``share`` of true links that a channel ranks first, and whether it ``is_useful``: better than guessing."""

    share: float
    is_useful: bool


def beats_chance(hits: float, trials: int, rivals: int) -> bool:
    """Whether guessing among ``rivals`` would rarely give this many hits."""
    return bool(hits > 0 and bdtrc(math.ceil(hits) - 1, trials, 1 / max(rivals, 1)) < 0.02)


def judge(candidates: Candidates, held_out: Tensor, rivals: int, doubt: int) -> Trust:
    """By where true links rank among the candidates. Without any, the share is ``1 / (1 + doubt)``."""
    found, count = candidates[torch.isin(candidates.left, held_out[0])], held_out.size(1)
    rank = segment_rank(found.score, found.left)[found.among(held_out)]
    is_useful = count < _ENOUGH_TO_DISMISS or beats_chance(
        int((rank < CANDIDATES).sum()), count, max(rivals // CANDIDATES, 2)
    )
    return Trust((int((rank == 0).sum()) + 1) / (count + 1 + doubt), is_useful)
