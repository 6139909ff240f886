"""Finding out whether a source holds duplicates."""

from torch import Tensor

from geea_pyg.data import Candidates
from geea_pyg.matching.config import MatcherConfig
from geea_pyg.ops import random_order, segment_max, segment_rank

_LEAST_COPIES, _TIED, _SMOOTHING = 3, 0.01, 10
# A figure for each kind of entity, and under None for any other.
ByKind = dict[int | None, float]


def further_partners(scored: Candidates, side: int, kinds: Tensor, similarity: Tensor, config: MatcherConfig) -> ByKind:
    """For one side's entities: their further partners per first one; nothing if the other source looks clean.

    A look-alike is a worse match than most links. So only a second claimant that is as good as the better half of
    its kind's links counts as a copy, and as many again are taken to be in the worse half.
    """
    rows = random_order(len(scored), kinds.device)
    rows = rows[scored.score[rows] > config.settled]
    scored, similarity = scored[rows], similarity[rows]
    own, other = scored.links[side], scored.links[1 - side]
    is_choice = segment_rank(scored.score, other) == 0
    # Where both sources hold the same copies, each claimant ties between several entities.
    is_tied = scored.score > segment_max(scored.score, other, scored.sizes[1 - side])[other] - _TIED
    rates: dict[int | None, tuple[int, int]] = {}
    for kind in kinds[own[is_choice]].unique().tolist():
        of_kind = kinds[own] == kind
        is_good = of_kind & is_tied
        for figure in (scored.score, similarity):
            is_good &= figure >= figure[of_kind & is_choice].median() - _TIED
        claims = own[is_good].bincount()
        rates[kind] = int((claims - 1).clamp(min=0).sum()), int((claims > 0).sum())
    copies, claimed = (sum(counts[at] for counts in rates.values()) for at in (0, 1))
    if copies < max(_LEAST_COPIES, config.least_duplicates * claimed):
        return {}
    return {
        kind: config.copies_per_clear_one * (more + _SMOOTHING * copies / claimed) / (count + _SMOOTHING)
        for kind, (more, count) in rates.items()
    } | {None: config.copies_per_clear_one * copies / claimed}
