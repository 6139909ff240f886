"""One round: from beliefs to candidates, evidence and better beliefs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import torch
from torch import Tensor

from geea_pyg.data import Candidates, Task, pair_key, split_key
from geea_pyg.matching.balance import Balance, Repeats
from geea_pyg.matching.channels.base import BoundChannel
from geea_pyg.matching.config import MatcherConfig, choose_effort
from geea_pyg.matching.constraints import Constraint, constraint_of_rounds
from geea_pyg.matching.evidence import Evidence, EvidenceTable
from geea_pyg.matching.executor import agreed, share
from geea_pyg.matching.grounding import grounded
from geea_pyg.matching.twins import mix
from geea_pyg.matching.view import views_of
from geea_pyg.ops import clustered_top_k, find, segment_max, segment_rank

CERTAIN = 50.0
_RANDOM_PAIRS, _SAMPLED_ENTITIES = 20_000, 3000


@dataclass(frozen=True)
class Given:
    """What a round is told, each as rows ``[2, n]``.

    Attributes:
        anchors: links taken as true. They are no candidates.
        confirmed: links taken as true that stay candidates, so that they and their rivals are scored.
        fitting: true links that the scorer learns from, and that nothing else may know.
        forbidden: links that may not become candidates, which leaves their ends dangling.
    """

    anchors: Tensor
    confirmed: Tensor
    fitting: Tensor
    forbidden: Tensor


@dataclass(frozen=True)
class Round:
    """A round's candidates with their evidence, as a scorer sees them.

    Attributes:
        number: from 0.
        yes, no: masks of the pairs whose truth is given.
        pools: per side, the entities to link that no anchor has taken.
        degrees: per side, each entity's number of neighbours.
        kinds: per side, a number for each entity's kind.
        echoes: the features that rise with a pair's own belief.
        stands_for: for how many pairs each stands, in a sample of all pairs that does not depend on the beliefs: 1 if a
            channel always proposes it, many if it was drawn at random, and else 0.
    """

    number: int
    pairs: Candidates
    evidence: Evidence
    given: Given
    constraint: Constraint
    yes: Tensor
    no: Tensor
    pools: Sequence[Tensor]
    degrees: Sequence[Tensor]
    kinds: Sequence[Tensor]
    stands_for: Tensor
    echoes: set[str]

    def balance(self, score: Tensor, repeats: Repeats = (None, None)) -> Balance:
        """The pairs' log-odds against each other."""
        score = score.masked_fill(self.yes, 2 * CERTAIN).masked_fill_(self.no, -CERTAIN)
        return self.constraint.balance(self.pairs.with_score(agreed(score)), repeats)

    def outcome(self, score: Tensor, repeats: Repeats = (None, None)) -> Candidates:
        """The balanced log-odds. A pair whose truth is given gets those that it would have without that."""
        log_odds, free = self.balance(score, repeats)
        return self.pairs.with_score(agreed(log_odds.where(~(self.yes | self.no), score + free[0] + free[1])))


class Rounds:
    """Prepares the rounds of one task.

    Entities outside the task's pools are still matched with each other, as they are evidence for those inside.
    """

    def __init__(self, task: Task, channels: Mapping[str, BoundChannel], config: MatcherConfig) -> None:
        self.task, self.channels, self.config = task, channels, config
        self.constraint, self.effort = constraint_of_rounds(task.constraint), choose_effort(sum(task.sizes))
        self.follow_beliefs = any(channel.follows_beliefs for channel in channels.values())
        self.degrees = [view.degree for view in views_of(task)]
        self._in_pool = [pool.bincount(minlength=size) > 0 for pool, size in zip(task.pools, task.sizes, strict=True)]
        self.kinds = [torch.zeros_like(degree, dtype=torch.long) for degree in self.degrees]
        self.described = [kinds.bool() for kinds in self.kinds]
        for channel, side in product(channels.values(), (0, 1)):
            if (described := channel.describes(side)) is not None:
                self.described[side] |= described
            if (kinds := channel.kinds(side)) is not None:
                self.kinds[side] = self.kinds[side] * 1_000_003 + kinds
        self._table = EvidenceTable(channels, config.base_log_odds)

    def prepare(self, state: Candidates, given: Given, number: int, keep_rivals: bool = False) -> Round:
        """The round that follows ``state``, which is sorted by pair and scored by log-odds.

        With ``keep_rivals``, settled entities too get all that the channels propose regardless of the beliefs.
        """
        free, different = self.constraint.free(given.anchors, self.task.sizes), self.task.different
        state = state[free[0][state.left] & free[1][state.right] & ~state.among(given.anchors)]
        state = state[~state.among(given.forbidden) & ~state.among(given.confirmed) & ~state.among(different)]
        confirmed = given.confirmed[:, free[0][given.confirmed[0]] & free[1][given.confirmed[1]]]
        state = (state + Candidates.of(confirmed, CERTAIN)).sorted() if confirmed.numel() else state
        believed = state[state.score > (self.config.believed_alone if keep_rivals else self.config.believed)]
        if keep_rivals and self.follow_beliefs:
            believed = self._grounded(believed, given.anchors)
        for channel in self.channels.values():
            channel.observe(Candidates.of(given.anchors, CERTAIN) + believed)

        sample = self._sample_of_all_pairs() if keep_rivals else None
        key = self._propose(state, given, free, number, sample)
        hit, place = find(pair_key(believed.left, believed.right), key)
        own_belief = believed.score.new_zeros(len(key)).index_copy_(0, hit, believed.score[place].sigmoid())
        pairs = Candidates(*split_key(key), own_belief)
        evidence = self._table(pairs)
        for channel in self.channels.values():
            channel.forget()
        pools = [(mask & in_pool).nonzero()[:, 0] for mask, in_pool in zip(free, self._in_pool, strict=True)]
        echoes = {f"{name}/{feature}" for name, channel in self.channels.items() for feature in channel.echoes}
        yes, no = pairs.among(confirmed), pairs.among(different)
        stands_for = own_belief[:0] if sample is None else sample.scores_of(pairs.links)
        return Round(
            number,
            pairs,
            evidence,
            given,
            self.constraint,
            yes,
            no,
            pools,
            self.degrees,
            self.kinds,
            stands_for,
            echoes,
        )

    def _grounded(self, believed: Candidates, anchors: Tensor) -> Candidates:
        own = self._own_log_odds.scores_of(believed.links, -torch.inf)
        # Nodes that say next to nothing may be most of a graph, and must not set the bar.
        telling = own[self.described[0][believed.left] & self.described[1][believed.right]]
        usual = telling if len(telling) else own
        is_root = (own >= usual.median().clamp(max=0) if len(own) else own > 0) | (believed.score == CERTAIN)
        is_root = torch.cat([torch.ones_like(anchors[0], dtype=torch.bool), is_root])
        return believed[grounded(views_of(self.task), Candidates.of(anchors) + believed, is_root)[anchors.size(1) :]]

    @cached_property
    def _own_log_odds(self) -> Candidates:
        proposed = self._fixed_sample[self._fixed_sample.score == 1].sorted()
        return proposed.with_score(self._table.without_beliefs(proposed))

    def _sample_of_all_pairs(self) -> Candidates:
        """The fixed sample, and what the other channels propose among some entities, whether open or not."""
        shares = [min(_SAMPLED_ENTITIES / max(len(pool), 1), 1) for pool in self.task.pools]
        drawn = [
            in_pool & (mix(torch.arange(len(in_pool), device=in_pool.device) + side * 2**40) % 1000 < 1000 * share)
            for side, (in_pool, share) in enumerate(zip(self._in_pool, shares, strict=True))
        ]
        links = [channel.propose(*drawn) for channel in self.channels.values() if channel.follows_beliefs]
        key = pair_key(*torch.cat([self.task.same[:, :0], *links], dim=1)).unique()
        found = Candidates.of(torch.stack(split_key(key)), 1.001 / (shares[0] * shares[1]))
        return self._fixed_sample + found[~found.among(self._fixed_sample.links)]

    @cached_property
    def _fixed_sample(self) -> Candidates:
        """The fixed channels' proposals, and random pairs for all the others, scored by how many each stands for."""
        fixed = [channel for channel in self.channels.values() if not channel.follows_beliefs]
        groups, (left, right) = (self._in_pool, [~in_pool for in_pool in self._in_pool]), self.task.pools
        proposed = torch.cat([self.task.same[:, :0], *(c.propose(*group) for c in fixed for group in groups)], dim=1)
        proposed = pair_key(*proposed).unique()
        total = len(left) * len(right)
        drawn = (mix(torch.arange(min(total, _RANDOM_PAIRS), device=left.device)) % max(total, 1)).unique()
        key = pair_key(left[drawn // max(len(right), 1)], right[drawn % max(len(right), 1)])
        random = torch.stack(split_key(key[~torch.isin(key, proposed)]))
        return Candidates.of(torch.stack(split_key(proposed))) + Candidates.of(random, total / max(len(drawn), 1))

    def forget(self) -> None:
        """Free the evidence that is carried from round to round."""
        self._table.forget()

    def _propose(
        self, state: Candidates, given: Given, free: list[Tensor], number: int, sample: Candidates | None
    ) -> Tensor:
        config, is_open, keep = self.config, list(free), state.score > self.config.possible
        for side in self.constraint.choosers:
            entity = state.links[side]
            best = segment_max(state.score, entity, len(free[side]), -torch.inf)
            # Fitting seeds keep searching, or the scorer would not see the rivals that a dangling entity finds.
            is_open[side] = (free[side] & (best < config.settled)).index_fill_(0, given.fitting[side], True)
            place = segment_rank(state.score + 1e-3 * torch.rand_like(state.score), entity)
            keep |= (place < self.effort.once_settled) | ((place < config.kept_rivals) & is_open[side][entity])
        keys = [pair_key(state.left, state.right)[keep], pair_key(*self.task.different)]
        keys += [] if sample is None else [pair_key(sample.left, sample.right)]
        for inside in (True, False):
            group = [in_pool == inside for in_pool in self._in_pool]
            open_left, open_right = (mask & members for mask, members in zip(is_open, group, strict=True))
            is_searching = bool(open_left.any() and open_right.any())
            for channel in self.channels.values():
                if is_searching and (channel.follows_beliefs or sample is None):
                    keys.append(pair_key(*channel.propose(open_left, open_right)))
            # Candidates carry over, so the sides can take turns to search.
            keys += self._search([open_left, open_right], number % 2) if is_searching else []
        key = torch.cat(keys).unique()
        left, right = split_key(key)
        allowed = (self._in_pool[0][left] == self._in_pool[1][right]) & free[0][left] & free[1][right]
        allowed |= torch.isin(key, pair_key(*given.confirmed)) & free[0][left] & free[1][right]
        return key[allowed & ~torch.isin(key, pair_key(*torch.cat([given.forbidden, given.anchors], dim=1)))]

    def _search(self, is_open: list[Tensor], side: int) -> list[Tensor]:
        """For each open entity of one side, the open ones of the other with the closest vectors."""
        searching = [c for c in self.channels.values() if c.search_vectors(0, self.task.same[0, :0]) is not None]
        if not searching:
            return []

        def vectors(side: int, entities: Tensor) -> Tensor:
            parts = (channel.search_vectors(side, entities) for channel in searching)
            return torch.cat([part for part in parts if part is not None], dim=1)

        rows = [
            (x & (d >= self.effort.least_degree)).nonzero()[:, 0] for x, d in zip(is_open, self.degrees, strict=True)
        ]
        targets = rows[1 - side][torch.randperm(len(rows[1 - side]), device=rows[0].device)]

        def work(part: slice) -> list[Tensor]:
            queries = rows[side][part]
            score, nearest = clustered_top_k(
                vectors(side, queries), vectors(1 - side, targets), self.effort.from_search
            )
            ends = queries.unsqueeze(1), targets[nearest]
            return [pair_key(ends[side], ends[1 - side])[score > 0]]

        return share(work, len(rows[side]))
