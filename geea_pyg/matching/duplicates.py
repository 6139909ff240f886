"""Finding out whether a source holds duplicates."""

import torch
from torch import Tensor

from geea_pyg.data import Candidates
from geea_pyg.matching.config import MatcherConfig
from geea_pyg.ops import segment_max, segment_rank

_LEAST_COPIES, _MOST_FURTHER, _TIED = 3, 2.0, 0.01


def further_partners(scored: Candidates, side: int, config: MatcherConfig) -> float:
    """How often an entity of one side has another partner beside one; 0 if the other source looks clean.

    A look-alike is a worse match than most links. So only a second claimant that is as good as the better half of
    all links counts as a copy, and as many again are taken to be in the worse half.
    """
    scored = scored[scored.score > config.settled].shuffled()
    own, other = scored.links[side], scored.links[1 - side]
    is_choice = segment_rank(scored.score, other) == 0
    if not is_choice.any():
        return 0.0
    # Where both sources hold the same copies, each claimant ties between several entities.
    is_tied = scored.score > segment_max(scored.score, other, scored.sizes[1 - side])[other] - _TIED
    claims = own[is_tied & (scored.score >= scored.score[is_choice].median() - _TIED)].bincount()
    claimed, copies = int((claims > 0).sum()), int((claims - 1).clamp(min=0).sum())
    return min(2 * copies / claimed, _MOST_FURTHER) if copies >= max(_LEAST_COPIES, config.least_duplicates * claimed) else 0.0
