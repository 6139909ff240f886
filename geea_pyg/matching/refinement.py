"""The whole refinement: learn on held-out seeds, finish with them as anchors, and calibrate."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor
from tqdm.auto import tqdm

from geea_pyg.data import ATTRIBUTES, Answers, Candidates, KGPair, Split, blank_mask, divide_links, pair_key, split_key
from geea_pyg.errors import InputError
from geea_pyg.matching.calibration import (
    MIN_SEEDS_TO_ESTIMATE,
    Calibration,
    Dangling,
    Trial,
    estimate_dangling,
    within_one,
)
from geea_pyg.matching.channels import Channel, Source, beats_chance
from geea_pyg.matching.profiles import describe
from geea_pyg.matching.rounds import Roles, Rounds
from geea_pyg.matching.twins import count_twins
from geea_pyg.matching.value_channel import ValueChannel
from geea_pyg.matching.values import Values, collect_cells
from geea_pyg.matching.view import GraphView, Views
from geea_pyg.ops import segment_rank, segment_sum

_HELD_SHARE, _TRIAL_SHARE_OF_HELD = 0.32, 0.4
_MIN_ROUNDS, _MAX_ROUNDS, _FINAL_ROUNDS = 3, 20, 2
_GROWTH_TO_GO_ON = 1.03
_MIN_SEEDS_TO_REFUSE = 4
_SURE_LOG_ODDS = 2.0
_TRUSTED = 0.3


@dataclass(frozen=True)
class SeedRoles:
    """Seeds by job: ``anchors`` start the beliefs, ``fitting`` ones train the scorer, ``trial`` ones calibrate.

    An encoder whose embeddings are a channel may have trained on the anchors only, and not on the last
    ``spare`` of them. A ``self_taught`` scorer learns from its own beliefs, and all seeds are anchors.
    """

    anchors: Tensor
    fitting: Tensor
    trial: Tensor
    spare: int = 0
    self_taught: bool = False

    @property
    def seeds(self) -> Tensor:
        return torch.cat([self.anchors, self.fitting, self.trial], dim=1)

    def rotations(self, count: int) -> Iterator[Self]:
        """These roles, then others in which spare anchors take their turn at fitting."""
        links, fixed = torch.cat([self.anchors, self.fitting], dim=1), self.anchors.size(1) - self.spare
        for turn in range(count):
            turned = torch.cat([links[:, :fixed], links[:, fixed:].roll(turn * self.fitting.size(1), 1)], dim=1)
            anchors, fitting = turned.split([self.anchors.size(1), self.fitting.size(1)], dim=1)
            yield replace(self, anchors=anchors, fitting=fitting)


def assign_roles(seeds: Tensor, trained_on: Tensor | None = None, seed: int = 0) -> SeedRoles:
    """Hold out about a third of the seeds, from the one-to-one links that touch nothing in ``trained_on``."""
    seeds = seeds.unique(dim=1) if seeds.numel() else seeds
    eligible = torch.ones_like(seeds[0], dtype=torch.bool)
    for side, ends in enumerate(seeds):
        eligible &= torch.bincount(ends)[ends] == 1
        if trained_on is not None:
            eligible &= ~torch.isin(ends, trained_on[side])
    share = min(_HELD_SHARE * seeds.size(1) / max(int(eligible.sum()), 1), 1)
    held, rest = divide_links(seeds[:, eligible], share, seed)
    trial, fitting = divide_links(held, _TRIAL_SHARE_OF_HELD, seed)
    return SeedRoles(torch.cat([seeds[:, ~eligible], rest], dim=1), fitting, trial, spare=rest.size(1))


@dataclass(frozen=True)
class Refinement:
    """The outcome of :func:`refine_pairs`.

    Attributes:
        candidates: pairs within the pools, with their probabilities.
        similarities: per channel that was used, each candidate's cosine.
        roles: the seeds' jobs as they were carried out.
        trial: how the calibration seeds fared, calibrated alike; None if there were none.
        recovered: how many of those seeds ranked first.
        has_signal: false if that is no more than guessing would give; all probabilities are then near zero.
        dangling: the estimated shares that have no counterpart.
    """

    candidates: Candidates
    similarities: dict[str, Tensor]
    rounds: int
    roles: SeedRoles
    trial: Trial | None = None
    recovered: int = 0
    has_signal: bool = True
    dangling: Dangling | None = None


@torch.no_grad()
def refine_pairs(
    pair: KGPair,
    roles: SeedRoles,
    embeddings: Mapping[str, tuple[Tensor, Tensor]] | None = None,
    pools: tuple[Tensor, Tensor] | None = None,
    *,
    names: bool = False,
    attributes: bool = True,
    progress: bool = False,
) -> Refinement:
    """Calibrated candidate pairs from structure, names, attributes and any number of embedding channels.

    ``pools`` are the entities to link, by default all that are no seeds. ``pair.links`` is never read.
    """
    seeds = roles.seeds
    pools = pools or pair.pools(Split(seeds, seeds[:, :0], seeds[:, :0]))
    rounds, roles = _prepare(pair, roles, embeddings or {}, pools, names, attributes)
    views, channels = rounds.views, rounds.channels
    has_trial = bool(roles.trial.size(1) and min(map(len, pools)))
    allowed, forbidden, answers, length = [], [], [], 0
    with tqdm(desc="refining", unit="round", disable=None if progress else True) as bar:
        for chain in roles.rotations(rounds.effort.chains):
            state, learned = _learn(rounds, chain, bar)
            # The trial seeds are still unknown here, so that they fare exactly as the real unknowns do.
            final = Roles(torch.cat([chain.anchors, chain.fitting], dim=1), seeds[:, :0], seeds[:, :0])
            allowed += _finish(rounds, state, final, learned, bar)
            answers.append(allowed[-1])
            if has_trial:
                forbidden += _finish(rounds, state, replace(final, forbidden=roles.trial), learned, bar)
                answers += _finish(rounds, allowed[-1], replace(final, anchors=seeds), learned + _FINAL_ROUNDS, bar)
            length += learned + _FINAL_ROUNDS * (1 + has_trial)
    refinement = Refinement(_mean(answers), {}, length, roles)
    if has_trial:
        refinement = _calibrate(refinement, Trial(roles.trial, _mean(allowed), _mean(forbidden)), pools, views)

    in_pool = _masks(pools, pair.sizes)
    found = refinement.candidates
    found = found[in_pool[0][found.left] & in_pool[1][found.right]]
    for side, graph in enumerate(pair.graphs):
        everyone = torch.arange(pair.sizes[side], device=seeds.device)
        marks = [(seeds[side], seeds[1 - side]), (everyone, in_pool[side].long())]
        marks += [(links[side], links[1 - side]) for links in (pair.answers.yes, pair.answers.no)]
        marks += [channel.marks(side) for channel in channels]
        marks += [tuple(graph[ATTRIBUTES].edge_index)] if attributes else []
        twins = count_twins(views[side], marks, in_pool[side])
        found = found.with_score(found.score.minimum(1 / twins[found.links[side]].double()))
    found = _as_answered(found, pair.answers)
    similarities = {channel.name: channel.similarity(found.left, found.right) for channel in channels}
    return replace(refinement, candidates=found, similarities=similarities)


@torch.no_grad()
def guess_links(
    pair: KGPair,
    roles: SeedRoles,
    embeddings: Mapping[str, tuple[Tensor, Tensor]],
    pools: tuple[Tensor, Tensor],
    *,
    names: bool = False,
    attributes: bool = True,
    progress: bool = False,
) -> Tensor:
    """The links that one uncalibrated chain is sure of, to train an encoder on.

    Held-out seeds are guessed like any other pair, so an encoder that learns from these may still be a channel.
    """
    with tqdm(desc="guessing", unit="round", disable=None if progress else True) as bar:
        state, _ = _learn(*_prepare(pair, roles, embeddings, pools, names, attributes), bar)
    return state[state.score > _SURE_LOG_ODDS].links


def _prepare(
    pair: KGPair,
    roles: SeedRoles,
    embeddings: Mapping[str, tuple[Tensor, Tensor]],
    pools: tuple[Tensor, Tensor],
    names: bool,
    attributes: bool,
) -> tuple[Rounds, SeedRoles]:
    views, held = (GraphView(pair.left), GraphView(pair.right)), torch.cat([roles.fitting, roles.trial], dim=1)
    searched = torch.cat([pools[0], held[0]]), torch.cat([pools[1], held[1]])
    channels: list[Source] = [Channel(name, z, views, searched, roles.fitting) for name, z in embeddings.items()]
    cells = [collect_cells(graph, names, attributes) for graph in pair.graphs]
    if all(len(side.entity) for side in cells):
        left, right = (blank_mask(graph).nonzero()[:, 0] for graph in pair.graphs)
        has_values = attributes and any(graph[ATTRIBUTES].literal.any() for graph in pair.graphs)
        name = "values" if has_values else "spelling" if "names" in embeddings else "names"
        values = ValueChannel(name, Values(cells), views, [searched, (left, right)], roles.anchors, roles.fitting)
        channels.append(values)
        # A few seeds teach the scorer less than many distinctive values do, and can validate nothing.
        is_telling = values.trust > _TRUSTED and values.starters.size(1) > roles.fitting.size(1)
        if is_telling and roles.trial.size(1) < MIN_SEEDS_TO_ESTIMATE:
            roles = SeedRoles(roles.seeds, held[:, :0], held[:, :0], self_taught=True)
    channels = [channel for channel in channels if channel.is_useful]
    if not (roles.seeds.size(1) or channels or pair.answers.yes.size(1)):
        raise InputError(
            "there is nothing to start from: no seeds, and no names or values in both graphs. Give some seed links "
            "(--links), or add names or attributes. If equal ids mean the same thing, say --seed-same-ids"
        )
    profiles = [describe(graph, view, attributes) for graph, view in zip(pair.graphs, views, strict=True)]
    return Rounds(views, profiles, channels, _masks(searched, pair.sizes), pair.answers), roles


def _as_answered(found: Candidates, answers: Answers) -> Candidates:
    refuted = found.among(answers.no) | torch.isin(found.left, answers.yes[0]) | torch.isin(found.right, answers.yes[1])
    return found.with_score(found.score.masked_fill(refuted, 0).masked_fill(found.among(answers.yes), 1))


def _masks(rows: Sequence[Tensor], sizes: Sequence[int]) -> list[Tensor]:
    return [torch.bincount(side, minlength=size) > 0 for side, size in zip(rows, sizes, strict=True)]


def _learn(rounds: Rounds, roles: SeedRoles, bar: tqdm) -> tuple[Candidates, int]:
    """Run rounds, fitting the scorer, while the confident links still grow in number."""
    none = roles.anchors[:, :0]
    state, record = Candidates(none[0], none[1], none[0].float()), 0.0
    for number in range(_MAX_ROUNDS):
        state = rounds.run(state, Roles(roles.anchors, roles.fitting, none, roles.self_taught), number)
        bar.update()
        confident = float(state.score.sigmoid().square().sum())
        if number + 1 >= _MIN_ROUNDS and confident <= _GROWTH_TO_GO_ON * record:
            break
        record = confident
    return state, number + 1


def _finish(rounds: Rounds, state: Candidates, roles: Roles, start: int, bar: tqdm) -> list[Candidates]:
    states = []
    for number in range(start, start + _FINAL_ROUNDS):
        state = rounds.run(state, roles, number)
        states.append(state)
        bar.update()
    return states


def _mean(states: Sequence[Candidates]) -> Candidates:
    """Mean probabilities, so that a pair that comes and goes, or that only one chain finds, ends up uncertain."""
    key, slot = torch.cat([pair_key(state.left, state.right) for state in states]).unique(return_inverse=True)
    total = segment_sum(torch.cat([state.score for state in states]).double().sigmoid(), slot, len(key))
    return within_one(Candidates(*split_key(key), total / len(states)))


def _calibrate(refinement: Refinement, trial: Trial, pools: tuple[Tensor, Tensor], views: Views) -> Refinement:
    count, rows = trial.held.size(1), trial.rows(trial.allowed, 0).shuffled()
    recovered = int(rows[segment_rank(rows.score, rows.left) == 0].among(trial.held).sum())
    rivals = len(pools[1]) + count
    if count >= _MIN_SEEDS_TO_REFUSE and recovered < count / 2 and not beats_chance(recovered, count, rivals):
        guesses = refinement.candidates.with_score(refinement.candidates.score / rivals)
        return replace(refinement, candidates=guesses, trial=trial, recovered=recovered, has_signal=False)
    shares = estimate_dangling(trial, pools, [view.degree for view in views])
    calibrate = Calibration(trial, shares)
    trial = Trial(trial.held, calibrate(trial.allowed), calibrate(trial.forbidden))
    return replace(
        refinement, candidates=calibrate(refinement.candidates), trial=trial, recovered=recovered, dangling=shares
    )
