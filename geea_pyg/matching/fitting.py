"""Learning a scorer over rounds, and calibrating it on held-out seeds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from geea_pyg.data import Candidates, pair_key, split_key
from geea_pyg.matching.calibration import Calibration, Trial
from geea_pyg.matching.calibration.quality import harder_share, look_harder
from geea_pyg.matching.channels.trust import beats_chance
from geea_pyg.matching.duplicates import ByKind, further_partners
from geea_pyg.matching.roles import SeedRoles
from geea_pyg.matching.rounds import Given, Rounds
from geea_pyg.matching.scorer import PairScorer, Scorer
from geea_pyg.matching.self_taught import SelfTaughtScorer
from geea_pyg.ops import segment_rank, segment_sum

_MOST_PARTNERS = 2
_MIN_SEEDS_TO_REFUSE = 4
_SURE_LOG_ODDS = 2.0
_MUCH_FEWER = 0.5
Tick = Callable[[], object]


class Chain(NamedTuple):
    """A fitted scorer, the log-odds that it reached, and in how many rounds."""

    scorer: Scorer
    beliefs: Candidates
    rounds: int


@dataclass(frozen=True)
class Validation:
    """How the seeds were used, and how the held-out ones fared.

    Attributes:
        self_taught: the scorer learned from its own beliefs, with the seeds as confirmed links.
        fitting, calibration: the numbers of held-out seeds.
        recovered: how many calibration seeds ranked first.
        has_signal: false if that is no more than guessing would give; all probabilities are then near zero.
        duplicates: whether the left source, and whether the right one, was found to hold duplicates.
    """

    self_taught: bool = False
    fitting: int = 0
    calibration: int = 0
    recovered: int = 0
    has_signal: bool = True
    duplicates: tuple[bool, bool] = False, False


class Fitted(NamedTuple):
    chains: list[Chain]
    validation: Validation
    calibration: Calibration | None = None
    trial: Trial | None = None


def fit_chains(rounds: Rounds, roles: SeedRoles, tick: Tick) -> Fitted:
    """The task of ``rounds`` has the unseen seeds in its pools."""
    task, none = rounds.task, roles.fixed[:, :0]
    if teaches_itself(rounds, roles):
        return _teach_itself(rounds, roles, tick)
    free = rounds.constraint.free(torch.cat([roles.fixed, roles.unseen], dim=1), task.sizes)
    pools = [pool[mask[pool]] for pool, mask in zip(task.pools, free, strict=True)]
    has_trial = bool(roles.calibration.size(1) and min(map(len, pools)))
    chains, allowed, forbidden, learner = [], [], [], PairScorer(rounds.config)
    for turn in roles.rotations(rounds.effort.chains):
        given = Given(turn.anchors, task.confirmed, turn.fitting, none)
        chain = settle(rounds, Chain(learner, Candidates.of(none), 0), given, tick, learn=True)
        chain = chain._replace(scorer=PairScorer(rounds.config))
        chain.scorer.load_state_dict(learner.state_dict())
        if has_trial:
            # The calibration seeds are still unknown here, so that they fare exactly as the real unknowns do.
            given = replace(given, anchors=torch.cat([turn.anchors, turn.fitting], dim=1), fitting=none)
            forbidden += finish(rounds, chain, replace(given, forbidden=roles.calibration), tick)
            allowed += finish(rounds, chain, given, tick)
            chain = Chain(chain.scorer, allowed[-1], chain.rounds + rounds.config.final_rounds)
        chains.append(chain)
    validation = Validation(False, roles.fitting.size(1), roles.calibration.size(1))
    if not has_trial:
        return Fitted(chains, validation)
    trial = Trial(roles.calibration, *(_as_ruled(rounds, mean(states)) for states in (allowed, forbidden)))
    return _calibrate(rounds, Fitted(chains, validation), trial, pools)


def _teach_itself(rounds: Rounds, roles: SeedRoles, tick: Tick) -> Fitted:
    task, config, none = rounds.task, rounds.config, roles.fixed[:, :0]
    given = Given(roles.fixed, torch.cat([task.confirmed, roles.unseen], dim=1), none, none)
    chain = Chain(SelfTaughtScorer(config), Candidates.of(none), 0)
    if rounds.follow_beliefs:
        # Namesakes that their neighbours tell apart are no copies, so the neighbours must be known first.
        chain = settle(rounds, chain, given, tick, learn=True)
    round = rounds.prepare(chain.beliefs, given, chain.rounds, keep_rivals=True)
    scored = round.pairs.with_score(round.evidence.prior)[
        (round.stands_for == 1) & torch.isin(round.pairs.left, task.pools[0])
    ]
    similarities = (channel.similarity(scored) for channel in rounds.channels.values())
    similarity = sum((x for x in similarities if x is not None), torch.zeros_like(scored.score))
    rates: list[ByKind] = [{}, {}]
    has_copies = [False, False]
    for side in (0, 1) if len(rounds.constraint.choosers) == 2 else ():
        own, other = (rounds.described[end][scored.links[end]] for end in (side, 1 - side))
        # In a graph, nodes that say next to nothing, such as events with only a class, tie without being copies.
        own |= not rounds.follow_beliefs
        rates[side], copies = (
            further_partners(scored[rows], side, round.kinds[side], similarity[rows], config)
            for rows in (own, own & other)
        )
        has_copies[1 - side] = bool(rates[side] and copies)
    # Copies in one source make a few ties in the other.
    for side in (0, 1):
        if rates[side] and rates[side][None] < _MUCH_FEWER * rates[1 - side].get(None, 0):
            rates[side], has_copies[1 - side] = {}, False
    for side in (0, 1):
        ends = torch.cat([task.confirmed, roles.fixed], dim=1)[side]
        is_told = task.constraint == "many-to-many" or (task.constraint == "auto" and len(ends.unique()) < len(ends))
        rates[side] = rates[side] or ({None: 2 * config.least_duplicates} if is_told else {})
    del round, scored
    if any(rates):
        several = settle(rounds, Chain(SelfTaughtScorer(config, rates), chain.beliefs, 0), given, tick, learn=True)
        # Without rivalry the scorer can talk itself into anything, which shows in far more links than entities.
        if task.constraint == "many-to-many" or (several.beliefs.score > 0).sum() <= _MOST_PARTNERS * sum(task.sizes):
            return Fitted([several], Validation(True, duplicates=(has_copies[0], has_copies[1])))
    if not rounds.follow_beliefs:
        chain = settle(rounds, chain, given, tick, learn=True)
    return Fitted([chain], Validation(True))


def guess_links(rounds: Rounds, roles: SeedRoles, tick: Tick) -> Tensor:
    none = roles.fixed[:, :0]
    scorer = (SelfTaughtScorer if teaches_itself(rounds, roles) else PairScorer)(rounds.config)
    given = Given(roles.anchors, rounds.task.confirmed, roles.fitting, none)
    found = settle(rounds, Chain(scorer, Candidates.of(none), 0), given, tick, learn=True).beliefs
    return found[(found.score > _SURE_LOG_ODDS) & ~found.among(rounds.task.different)].links


def teaches_itself(rounds: Rounds, roles: SeedRoles) -> bool:
    """Seeds teach best when they are many, look like the other links, and have edges to spread along."""
    seeds, config = roles.unseen, rounds.config
    if rounds.task.constraint == "many-to-many":
        return True
    for channel in rounds.channels.values():
        found = channel.distinctive()
        if found is None:
            continue
        is_seed = found.among(seeds)
        if len(found) <= roles.fitting.size(1) or (is_seed.sum() + 1) / (seeds.size(1) + 1) < config.trusted:
            continue
        are_few = roles.calibration.size(1) < config.least_calibration_seeds
        if (
            are_few
            or not rounds.follow_beliefs
            or look_harder(*harder_share(found.score[~is_seed], found.score[is_seed]))
        ):
            return True
    return not (roles.fitting.size(1) or roles.anchors.size(1))


def settle(rounds: Rounds, chain: Chain, given: Given, tick: Tick, learn: bool = False) -> Chain:
    """Run rounds while the confident links still grow in number."""
    (scorer, state, start), config, record = chain, rounds.config, 0.0
    is_single = scorer.keeps_rivals and not rounds.follow_beliefs
    for number in range(1 if is_single else config.max_rounds):
        round = rounds.prepare(state, given, start + number, scorer.keeps_rivals)
        if learn:
            scorer.fit(round)
        state = scorer.outcome(round)
        del round
        tick()
        confident = float(state.score.sigmoid().square().sum())
        if number + 1 >= config.min_rounds and confident <= config.growth * record:
            break
        record = confident
    return Chain(scorer, state, start + number + 1)


def finish(rounds: Rounds, chain: Chain, given: Given, tick: Tick) -> list[Candidates]:
    """The log-odds of the final rounds, in which nothing is learned."""
    states = [chain.beliefs]
    for number in range(rounds.config.final_rounds):
        round = rounds.prepare(states[-1], given, chain.rounds + number, chain.scorer.keeps_rivals)
        states.append(chain.scorer.outcome(round))
        del round
        tick()
    return states[1:]


def mean(states: Sequence[Candidates]) -> Candidates:
    """Mean probabilities, so that a pair that comes and goes, or that only one chain finds, ends up uncertain."""
    key, slot = torch.cat([pair_key(state.left, state.right) for state in states]).unique(return_inverse=True)
    total = segment_sum(torch.cat([state.score for state in states]).double().sigmoid(), slot, len(key))
    return Candidates(*split_key(key), total / len(states))


def _as_ruled(rounds: Rounds, found: Candidates) -> Candidates:
    return rounds.constraint.normalise(found[~found.among(rounds.task.different)])


def _calibrate(rounds: Rounds, fitted: Fitted, trial: Trial, pools: Sequence[Tensor]) -> Fitted:
    side, count, constraint = rounds.constraint.choosers[0], trial.held_out.size(1), rounds.constraint
    rows = trial.rows(trial.allowed, side).shuffled()
    recovered = int(rows[segment_rank(rows.score, rows.links[side]) == 0].among(trial.held_out).sum())
    by_chance = recovered < count / 2 and not beats_chance(recovered, count, len(pools[1 - side]) + count)
    validation = replace(
        fitted.validation, recovered=recovered, has_signal=count < _MIN_SEEDS_TO_REFUSE or not by_chance
    )
    if not validation.has_signal:
        return fitted._replace(validation=validation)
    calibration = Calibration.fit(trial, constraint.choosers, pools, rounds.degrees)
    calibrated = (
        constraint.normalise(calibration(found, rounds.degrees)) for found in (trial.allowed, trial.forbidden)
    )
    return Fitted(fitted.chains, validation, calibration, Trial(trial.held_out, *calibrated))
