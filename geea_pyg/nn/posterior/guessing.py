"""The expectation step: from embeddings and seeds to likely links."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.data import Candidates, pair_key, split_key
from geea_pyg.matching.assignment import greedy_assignment
from geea_pyg.matching.balance import propagate_beliefs
from geea_pyg.matching.search import close_candidates, csls_scores
from geea_pyg.nn.flow_batch import Sides
from geea_pyg.nn.posterior.config import PosteriorConfig
from geea_pyg.nn.posterior.neighbours import Arcs, neighbour_proposals, neighbour_similarity
from geea_pyg.nn.posterior.profiles import decoded
from geea_pyg.ops import has_fast_bfloat16, pair_similarity

_CANDIDATES = 15
# A CSLS score that is higher by this much makes a pair e times as likely.
_SCORE_SCALE = 0.03
_LEAST_BELIEF = 0.05


def guess(
    embeddings: Sides,
    profiles: Sides | None,
    arcs: Sequence[Arcs],
    seeds: Tensor,
    free: Sides,
    guesses: Candidates,
    config: PosteriorConfig,
) -> Candidates:
    """One-to-one links among the ``free`` entities with their probabilities, starting from the last ``guesses``."""
    left, right = (F.normalize(z.float()) for z in embeddings)
    pools = free[0].nonzero()[:, 0], free[1].nonzero()[:, 0]
    if not len(pools[0]) or not len(pools[1]):
        return guesses[:0]

    def with_seeds(guesses: Candidates) -> Candidates:
        ends = torch.cat([seeds, guesses.links], dim=1)
        return Candidates(ends[0], ends[1], torch.cat([left.new_ones(seeds.size(1)), guesses.score]))

    def joined(model: Sides, beliefs: Candidates, model_weight: float) -> Sides:
        """Vectors whose dot product is the weighted sum of the model's and the profiles' cosines."""
        views = [(model_weight, model)]
        views += [(config.profile_weight, decoded(*profiles, beliefs))] if profiles else []
        x, y = (torch.cat([weight**0.5 * view[side] for weight, view in views], dim=1) for side in (0, 1))
        return x, y

    beliefs = with_seeds(guesses)
    model = decoded(left, right, beliefs, shared=left.size(1) == right.size(1))
    # The search has no neighbour similarity, so there the model stands in for it.
    queries = joined(model, beliefs, 1.0)
    with torch.autocast(left.device.type, torch.bfloat16, enabled=has_fast_bfloat16(left.device)):
        found = close_candidates(*queries, pools, _CANDIDATES)  # Only the pairs are kept, so rounding does no harm.
    searched = pair_key(found.left, found.right)
    total = config.model_weight + config.neighbour_weight + (config.profile_weight if profiles else 0)
    for _ in range(config.rounds):
        proposed = neighbour_proposals(arcs[0], arcs[1], beliefs, free)
        key = torch.cat([searched, proposed, pair_key(guesses.left, guesses.right)]).unique()
        pairs = Candidates(*split_key(key), left.new_zeros(len(key)))
        score = pair_similarity(*joined(model, beliefs, config.model_weight), pairs.left, pairs.right, "dot")
        score += config.neighbour_weight * neighbour_similarity(arcs[0], arcs[1], beliefs, pairs)
        pairs = csls_scores(pairs.with_score(score / total))
        pairs = pairs.with_score((pairs.score - config.no_match) / _SCORE_SCALE)
        pairs = pairs[pairs.score > -5]  # The rest, most of all, could never reach the least belief.
        chance = propagate_beliefs(pairs).log_odds.sigmoid()
        guesses = greedy_assignment(pairs.with_score(chance), _LEAST_BELIEF)
        beliefs = with_seeds(guesses)
    return guesses
