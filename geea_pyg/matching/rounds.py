"""One round of refinement: from beliefs to candidates, evidence and better beliefs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.data import Answers, Candidates, pair_key, split_key
from geea_pyg.matching.assignment import greedy_assignment
from geea_pyg.matching.balance import Balance, propagate_beliefs
from geea_pyg.matching.channels import Source
from geea_pyg.matching.diffusion import Surroundings, diffuse
from geea_pyg.matching.effort import choose_effort
from geea_pyg.matching.profiles import correlate
from geea_pyg.matching.proposals import propose_by_join, propose_by_search
from geea_pyg.matching.refiner import Context, PairRefiner
from geea_pyg.matching.scorer import Evidence, PairScorer
from geea_pyg.matching.shares import dangling_by_degree
from geea_pyg.matching.view import Views
from geea_pyg.ops import agreed, edge_dot, find, gathered, own_share, segment_max, segment_rank, sort_edges

ANCHOR_LOG_ODDS = 50.0
# In log-odds: a pair is a belief above 3%, settles its ends above 95%, and stays a candidate above 0.3%.
_BELIEVED, _SETTLED, _POSSIBLE = -3.5, 3.0, -5.8
_KEPT_RIVALS = 4
_KEY_CHANNELS = 256
_PAIRS_PER_CHUNK = 1 << 19
_MOST_FITTING, _MOST_DRAWN = 8000, 1500


@dataclass(frozen=True)
class Roles:
    """What a round may know about the seeds.

    Attributes:
        anchors: links taken as true.
        fitting: links that the scorer learns from; they are no anchors.
        forbidden: links that may not become candidates, which leaves both their ends dangling.
        self_taught: the scorer learns from a sample of the beliefs instead.
    """

    anchors: Tensor
    fitting: Tensor
    forbidden: Tensor
    self_taught: bool = False


class Rounds:
    """Runs rounds over one pair of graphs, and keeps the scorer from one to the next, across chains too.

    Args:
        in_pool: per side, a mask of the entities that may be linked. Entities outside it are still matched
            with each other, because they are evidence for the ones inside.
        answers: reviewed pairs, which stay candidates with a fixed score.
    """

    def __init__(
        self,
        views: Views,
        profiles: Sequence[Mapping[str, Tensor]],
        channels: Sequence[Source],
        in_pool: Sequence[Tensor],
        answers: Answers,
    ) -> None:
        self.answers, self.effort = answers, choose_effort(views[0].size + views[1].size)
        self.views, self.profiles, self.channels, self.in_pool = views, profiles, channels, in_pool
        self.refiner = PairRefiner()
        self.scorer: PairScorer | None = None

    def run(self, state: Candidates, roles: Roles, number: int) -> Candidates:
        """The next candidates, sorted by pair, from the last ones. Scores are log-odds."""
        free = [
            torch.bincount(ends, minlength=view.size) == 0 for ends, view in zip(roles.anchors, self.views, strict=True)
        ]
        state = state[free[0][state.left] & free[1][state.right] & ~state.among(roles.forbidden)]
        lonely = None
        if roles.self_taught:
            fitting, lonely = self._sample(state, free)
            roles = replace(roles, fitting=fitting)
        elif roles.fitting.size(1) > _MOST_FITTING:
            drawn = torch.randperm(roles.fitting.size(1), device=state.left.device)[:_MOST_FITTING]
            roles = replace(roles, fitting=roles.fitting[:, drawn])
        believed = state[state.score > _BELIEVED]
        certain = believed.score.new_full((roles.anchors.size(1),), ANCHOR_LOG_ODDS)
        left, right = torch.cat([roles.anchors, believed.links], dim=1)
        context = Context(self.views, Candidates(left, right, torch.cat([certain, believed.score])))
        around = diffuse(self.views, context.beliefs)
        kinds = correlate(self.profiles[0]["kind"], self.profiles[1]["kind"], context.beliefs)

        key = self._propose(state, roles, free, context, around, kinds, number)
        hit, place = find(pair_key(believed.left, believed.right), key)
        own_belief = certain.new_zeros(len(key)).index_copy_(0, hit, believed.score[place].sigmoid())
        pairs = Candidates(*split_key(key), own_belief)
        evidence = self._gather(pairs, context, around, kinds)

        scorer = self.scorer = self.scorer or PairScorer(evidence)
        yes, no = pairs.among(self.answers.yes), pairs.among(self.answers.no)

        def balanced() -> Balance:
            score = scorer(evidence).masked_fill_(yes, 2 * ANCHOR_LOG_ODDS).masked_fill_(no, -ANCHOR_LOG_ODDS)
            return propagate_beliefs(pairs.with_score(agreed(score)))

        for _ in range((1 if number else 2) if roles.fitting.size(1) and len(pairs) else 0):
            balance = balanced()
            shares = self._dangling_shares(pairs.with_score(balance.log_odds.sigmoid()), roles, free)
            scorer.fit(evidence, pairs, balance, roles.fitting, shares, max(0.8 ** (number + 0.5), 0.3), lonely)
        return pairs.with_score(agreed(balanced().log_odds))

    def _sample(self, state: Candidates, free: Sequence[Tensor]) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """A matching drawn from the beliefs: some of its links, and as large a share of the entities without one.

        Without the latter, the scorer would only learn to like whatever it already believes.
        """
        drawn = state[(state.score.sigmoid() > torch.rand_like(state.score)) & self.in_pool[0][state.left]]
        drawn = greedy_assignment(drawn)
        rest = [
            (f & pool).index_fill(0, e, False).nonzero()[:, 0]
            for f, pool, e in zip(free, self.in_pool, drawn.links, strict=True)
        ]
        share = min(_MOST_DRAWN / max(len(drawn), 1), 4 * _MOST_DRAWN / max(*map(len, rest), 1))
        left, right = (entities[torch.rand(len(entities), device=entities.device) < share] for entities in rest)
        return drawn[(torch.rand_like(drawn.score) < share) | drawn.among(self.answers.yes)].links, (left, right)

    def _propose(
        self,
        state: Candidates,
        roles: Roles,
        free: Sequence[Tensor],
        context: Context,
        around: Sequence[Surroundings],
        kinds: Sequence[Tensor],
        number: int,
    ) -> Tensor:
        is_open, keep = [], state.score > _POSSIBLE
        for side, entity in enumerate(state.links):
            best = segment_max(state.score, entity, self.views[side].size, -torch.inf)
            # Fitting seeds keep searching, or the scorer would not see the rivals that a dangling entity finds.
            is_open.append((free[side] & (best < _SETTLED)).index_fill_(0, roles.fitting[side], True))
            place = segment_rank(state.score + 1e-3 * torch.rand_like(state.score), entity)
            keep |= (place < self.effort.once_settled) | ((place < _KEPT_RIVALS) & is_open[side][entity])
        known = [pair_key(state.left, state.right)[keep]]
        known += [channel.proposals(is_open[0], is_open[1]) for channel in self.channels]
        known += [pair_key(x, y)[free[0][x] & free[1][y]] for x, y in (self.answers.yes, self.answers.no)]
        keys = [part[own_share(len(part))] for part in known]

        def vectors(side: int, rows: Tensor) -> Tensor:
            near = F.normalize(around[side].near[rows].add_(around[side].middle[rows]))
            return torch.cat([near, kinds[side][rows].mul_(0.8)], dim=1)

        for inside in (True, False):
            left, right = (mask & (pool == inside) for mask, pool in zip(is_open, self.in_pool, strict=True))
            if left.any() and right.any():
                keys.append(propose_by_join(self.views, context.beliefs, context.relations, left, right, self.effort))
                left, right = (
                    x & (v.degree >= self.effort.least_degree) for x, v in zip((left, right), self.views, strict=True)
                )
                # Candidates carry over, so the sides can take turns to search.
                keys.append(propose_by_search(vectors, left, right, number % 2, self.effort.from_search))
        key = gathered(torch.cat(keys)).unique()
        left, right = split_key(key)
        allowed = self.in_pool[0][left] == self.in_pool[1][right]
        return key[allowed & ~torch.isin(key, pair_key(roles.forbidden[0], roles.forbidden[1]))]

    def _gather(
        self, pairs: Candidates, context: Context, around: Sequence[Surroundings], kinds: Sequence[Tensor]
    ) -> Evidence:
        a, b = around
        compared = {
            "near": (a.near, b.near),
            "near to middle": (a.near, b.middle),
            "middle to near": (a.middle, b.near),
            "middle": (a.middle, b.middle),
            "far": (a.far, b.far),
            "kind": (kinds[0], kinds[1]),
        }
        if all("keys" in profile for profile in self.profiles):
            left_keys, right_keys = (profile["keys"] for profile in self.profiles)
            compared["keys"] = correlate(left_keys, right_keys, context.beliefs, _KEY_CHANNELS)
        own = pairs[own_share(len(pairs))]
        whole: Evidence | None = None
        for start in range(0, max(len(own), 1), _PAIRS_PER_CHUNK):
            rows = slice(start, start + _PAIRS_PER_CHUNK)
            features, prior = self._weigh(own[rows], context, compared)
            whole = whole or Evidence(
                prior.new_empty(len(own), len(features), dtype=torch.half), prior.new_empty(len(own))
            )
            whole.features[rows], whole.prior[rows] = torch.stack(list(features.values())).T, prior
        assert whole is not None
        return Evidence(*map(gathered, whole))

    def _weigh(
        self, pairs: Candidates, context: Context, compared: Mapping[str, tuple[Tensor, Tensor]]
    ) -> tuple[dict[str, Tensor], Tensor]:
        features, prior = self.refiner(context, pairs)
        edges, _ = sort_edges(pairs.right, pairs.left, (self.views[1].size, self.views[0].size))
        features |= {name: 2 * edge_dot(right, left, edges) for name, (left, right) in compared.items()}
        prior = prior + 2 * features["kind"] + features["middle"] - 9
        for channel in self.channels:
            channel_features, channel_prior = channel.evidence(pairs.left, pairs.right)
            features |= channel_features
            prior += channel_prior
        return features, prior

    def _dangling_shares(self, found: Candidates, roles: Roles, free: Sequence[Tensor]) -> list[Tensor]:
        """Per entity. Held seeds all have a counterpart; by as much as the pool is less sure than they, it has none.

        This errs low while little is known, which is what lets beliefs spread from very few seeds.
        """
        sureness = [
            segment_max(found.score, entity, view.size).square() * pool
            for entity, view, pool in zip(found.links, self.views, self.in_pool, strict=True)
        ]
        matchable = sureness[0].sum() / sureness[0][roles.fitting[0]].mean().clamp(min=1e-9)
        shares = []
        for side, view in enumerate(self.views):
            pool = (free[side] & self.in_pool[side]).nonzero()[:, 0]
            overall = float((1 - matchable / len(pool)).clamp(0, 1))
            # Links drawn from the beliefs are sure at any degree, so they cannot tell the bands apart.
            held = roles.fitting[side, :0] if roles.self_taught else roles.fitting[side]
            shares.append(dangling_by_degree(overall, view.degree, held, pool, sureness[side]).clamp(0.02, 0.98))
        return shares
