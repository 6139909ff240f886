"""``Matcher``: fitted once, and then asked about any task."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self, cast

import torch
from torch import Tensor
from tqdm.auto import tqdm

from geea_pyg.data import Candidates, Cardinality, Task
from geea_pyg.errors import InputError
from geea_pyg.io import open_container, replacing, write_container
from geea_pyg.matching.calibration import Calibration, Trial
from geea_pyg.matching.channels import BUILT_IN, BoundChannel, Channel, KnownLinks, default_channels
from geea_pyg.matching.config import MatcherConfig
from geea_pyg.matching.constraints import constraint_of_rounds
from geea_pyg.matching.executor import seeded
from geea_pyg.matching.fitting import Chain, Tick, Validation, finish, fit_chains, guess_links, mean, settle
from geea_pyg.matching.prediction import Prediction, conclude
from geea_pyg.matching.roles import SeedRoles, assign_roles
from geea_pyg.matching.rounds import Given, Rounds
from geea_pyg.matching.scorer import PairScorer
from geea_pyg.matching.self_taught import SelfTaughtScorer
from geea_pyg.matching.stored import Ids, moved
from geea_pyg.run import MATCHER_FILE

FORMAT = 1
_ANSWERS = "confirmed", "different"
_KINDS = {kind.__name__: kind for kind in BUILT_IN}


class Matcher:
    """Learns how to weigh the evidence of its channels, and applies that.

    All that it learns is kept by id, so :meth:`predict` also takes graphs that have gained or lost entities.

    Args:
        channels: the sources of evidence; by default the structure, the names and values, and the dense features.
        config: the settings.

    Attributes:
        channels: by name; after :meth:`fit`, only those that had something to say.
        validation: how the seeds were used, and how they fared.
        calibration: the map to calibrated probabilities, if seeds were held out for it.
        trial: how those seeds fared. It is not saved.

    >>> from geea_pyg import Task, demo_pair
    >>> pair = demo_pair(100)
    >>> task = Task.of(pair, pair.split())
    >>> links = Matcher().fit(task).predict(task).links
    >>> bool(links.among(pair.links).float().mean() > 0.9)
    True
    """

    def __init__(self, channels: Sequence[Channel] | None = None, config: MatcherConfig | None = None) -> None:
        names = [channel.name for channel in channels or ()]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"two channels are named {twice[0]!r}; give each its own name")
        self._offered, self.config = channels, config or MatcherConfig()
        self.channels: dict[str, Channel] = {}
        self.chains: list[Chain] = []
        self.validation = Validation()
        self.calibration: Calibration | None = None
        self.trial: Trial | None = None
        self._ids = Ids([], [])
        self._constraint: Cardinality = "auto"
        self._fixed = torch.zeros(2, 0, dtype=torch.long, device="cpu")
        self._bound: tuple[Task, Rounds] | None = None

    def fit(self, task: Task, roles: SeedRoles | None = None, progress: bool = False) -> Self:
        """Fit the channels, the scorer and the calibration.

        Args:
            task: the graphs, with any seeds and answers.
            roles: the seeds' jobs, from :func:`assign_roles`. Give them if a channel's embeddings have seen seeds.
            progress: show a progress bar.
        """
        roles = roles or assign_roles(task, self.config)
        self.fit_channels(task, roles)
        with self._working(task, "matching", progress) as tick:
            rounds = self._rounds(task)
            can_start = any(not channel.follows_beliefs for channel in rounds.channels.values())
            if not (can_start or task.same.size(1) or task.confirmed.size(1)):
                raise InputError(
                    "there is nothing to start from: no seeds, and no names or values in both graphs. Give some seed "
                    "links (--links), or add names or attributes. If equal ids mean the same thing, say --seed-same-ids"
                )
            self.chains, self.validation, self.calibration, self.trial = fit_chains(rounds, roles, tick)
        return self

    def guess(self, task: Task, roles: SeedRoles, progress: bool = False) -> Tensor:
        """The links ``[2, n]`` that one uncalibrated chain is sure of, to train an encoder on.

        Held-out seeds are guessed like any other pair, so that encoder may still become a channel.

        Args:
            task: the graphs.
            roles: the seeds' jobs.
            progress: show a progress bar.
        """
        self.fit_channels(task, roles)
        with self._working(task, "guessing", progress) as tick:
            return guess_links(self._rounds(task), roles, tick)

    def fit_channels(self, task: Task, roles: SeedRoles) -> None:
        """The first step of :meth:`fit`, which is enough to explain pairs.

        Args:
            task: the graphs.
            roles: the seeds' jobs.
        """
        self._ids, self._constraint, self._fixed, self._bound = Ids.of(task), task.constraint, roles.fixed, None
        offered = default_channels(task) if self._offered is None else self._offered
        with self._working(task):
            inner = self._with_seeds_in_pools(task)
            for channel in offered:
                channel.fit(inner, KnownLinks(roles.anchors, roles.fitting))
            self.channels = {channel.name: channel for channel in offered if channel.is_useful}
            self._bind(task, inner)

    def predict(self, task: Task, progress: bool = False, keep_evidence: bool = False) -> Prediction:
        """The links of a task, without learning anything anew.

        Args:
            task: the one that it was fitted on, or one with other entities, seeds or answers.
            progress: show a progress bar.
            keep_evidence: hold the pairs' features in memory, so that a call with only other answers is quick.
        """
        if not self.chains:
            raise InputError("this matcher is not fitted; call fit, or run geea align again if it is from an old run")
        if task.constraint != self._constraint and not {task.constraint, self._constraint} <= {"auto", "one-to-one"}:
            raise InputError(f"this matcher was fitted for {self._constraint} links, and the task is {task.constraint}")
        if missing := [channel.name for channel in self.channels.values() if isinstance(channel, _Missing)]:
            raise InputError(f"the channel {missing[0]!r} is not built in; pass it to Matcher.load as channels=[...]")
        with self._working(task, "predicting", progress) as tick:
            rounds, none = self._rounds(task), task.same[:, :0]
            given = Given(task.same, task.confirmed, none, none)
            if self.validation.self_taught:
                unseen = task.same[:, ~Candidates.of(task.same).among(rounds.task.same)]
                given = Given(rounds.task.same, torch.cat([task.confirmed, unseen], dim=1), none, none)
            rows, states = [self._ids.rows_in(task, side) for side in (0, 1)], []
            is_same = all(len(x) == size and bool((x >= 0).all()) for x, size in zip(rows, task.sizes, strict=True))
            for chain in self.chains:
                chain = chain._replace(beliefs=moved(chain.beliefs, rows))
                if not rounds.follow_beliefs and self.validation.self_taught:
                    states.append(settle(rounds, chain._replace(beliefs=chain.beliefs[:0]), given, tick).beliefs)
                    continue
                chain = chain if is_same else settle(rounds, chain, given, tick)
                states += [chain.beliefs, *finish(rounds, chain, given, tick)]
            if not keep_evidence:
                rounds.forget()
            found = mean(states)
            if self.calibration is not None:
                found = self.calibration(found, rounds.degrees)
            if not self.validation.has_signal:
                found = found.with_score(found.score / max(task.sizes))
            may_repeat = any(self.chains[0].scorer.further_partners)
            return conclude(task, rounds, found, self.cardinality(task), may_repeat)

    def cardinality(self, task: Task) -> Cardinality:
        """The task's constraint, with ``auto`` settled by the duplicates that were found or confirmed.

        Args:
            task: any task.
        """
        if task.constraint != "auto" or self._constraint != "auto":
            return self._constraint if task.constraint == "auto" else task.constraint
        shared = (len(ends.unique()) < len(ends) for ends in task.confirmed.flip(0))
        left, right = ("many" if x or y else "one" for x, y in zip(self.validation.duplicates, shared, strict=True))
        return cast(Cardinality, f"{left}-to-{right}")

    def bound(self, task: Task) -> Mapping[str, BoundChannel]:
        """The channels at work on a task, by name.

        Args:
            task: any task.
        """
        return self._rounds(task).channels

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all that was learned to one safetensors file, which is replaced whole or not at all.

        Args:
            path: the file.
        """
        contents: dict[str, Any] = {"ids": self._ids, "fixed": self._fixed}
        for number, (scorer, beliefs, _) in enumerate(self.chains):
            state = scorer.state_dict() | {"links": beliefs.links.int(), "log_odds": beliefs.score}
            contents |= {f"chain {number}/{name}": value for name, value in state.items()}
        for number, channel in enumerate(self.channels.values()):
            contents |= {f"channel {number}/{name}": value for name, value in channel.state_dict().items()}
        header = {
            "config": asdict(self.config),
            "constraint": self._constraint,
            "channels": [[name, _kind(channel)] for name, channel in self.channels.items()],
            "rounds": [chain.rounds for chain in self.chains],
            "validation": asdict(self.validation),
            "calibration": self.calibration and self.calibration.as_json(),
        }
        with replacing(Path(path)) as staged:
            write_container(staged, contents, FORMAT, header)

    @classmethod
    def load(cls, path: str | os.PathLike[str], channels: Sequence[Channel] = ()) -> Self:
        """Read a matcher. The file holds no code, and none is imported.

        Args:
            path: what :meth:`save` wrote, or a run folder.
            channels: fresh instances of any channels of your own that it used. They get their state back by name.
        """
        path, own = Path(path), {channel.name: channel for channel in channels}
        path = path / MATCHER_FILE if path.is_dir() else path
        if not path.exists():
            raise InputError("there is no such matcher; runs of format 1 have none, so run geea align again", path)
        with open_container(path, {FORMAT}, "restore it from a copy, or run geea align again", "torch") as file:

            def part(prefix: str) -> dict[str, Any]:
                return {name.removeprefix(prefix): file[name] for name in file if name.startswith(prefix)}

            header = file.header
            matcher = cls(config=MatcherConfig(**header["config"]))
            matcher._ids, matcher._fixed, matcher._constraint = Ids(*file["ids"]), file["fixed"], header["constraint"]
            matcher.validation = Validation(**header["validation"])
            matcher.calibration = header["calibration"] and Calibration.from_json(header["calibration"])
            for number, (name, kind) in enumerate(header["channels"]):
                channel = matcher.channels[name] = own.get(name) or _KINDS.get(kind, _Missing)()
                channel.name = name
                channel.load_state_dict(part(f"channel {number}/"))
            for number, rounds in enumerate(header["rounds"]):
                state = part(f"chain {number}/")
                (left, right), log_odds = state.pop("links").long(), state.pop("log_odds")
                scorer = (SelfTaughtScorer if matcher.validation.self_taught else PairScorer)(matcher.config)
                scorer.load_state_dict(state)
                matcher.chains.append(Chain(scorer, Candidates(left, right, log_odds), rounds))
        matcher._offered = list(matcher.channels.values())
        return matcher

    @contextmanager
    def _working(self, task: Task, title: str = "", progress: bool = False) -> Iterator[Tick]:
        with (
            seeded(self.config.seed, task.same.device),
            torch.no_grad(),
            tqdm(desc=title, unit="round", disable=None if progress else True) as bar,
        ):
            yield bar.update

    def _with_seeds_in_pools(self, task: Task) -> Task:
        """Channels must find candidates for the seeds too, as the scorer learns from their rivals."""
        fixed = moved(Candidates.of(self._fixed), [self._ids.rows_in(task, side) for side in (0, 1)]).links
        seeds = task.same.unique(dim=1) if task.same.numel() else task.same
        is_fixed = Candidates.of(seeds).among(fixed) | ~constraint_of_rounds(task.constraint).admissible(seeds)
        left, right = (
            torch.cat([pool, ends]).unique() for pool, ends in zip(task.pools, seeds[:, ~is_fixed], strict=True)
        )
        return replace(task, same=seeds[:, is_fixed], pools=(left, right))

    def _rounds(self, task: Task) -> Rounds:
        if self._bound is not None and self._bound[0] is task:
            return self._bound[1]
        if self._bound is not None and _differ_only_in_answers(self._bound[0], task):
            # Channels do not see the answers, so their indices serve again.
            rounds = self._bound[1]
            rounds.task = replace(rounds.task, confirmed=task.confirmed, different=task.different)
            self._bound = task, rounds
            return rounds
        return self._bind(task, self._with_seeds_in_pools(task))

    def _bind(self, task: Task, inner: Task) -> Rounds:
        usable = {name: channel for name, channel in self.channels.items() if not isinstance(channel, _Missing)}
        self._bound = task, Rounds(inner, {name: channel.bind(inner) for name, channel in usable.items()}, self.config)
        return self._bound[1]


class _Missing(Channel):
    """Stands in for a user's channel that was not passed to ``load``, and keeps its state for the next ``save``."""

    def bind(self, task: Task) -> BoundChannel:
        raise InputError(f"the channel {self.name!r} is not built in; pass it to Matcher.load as channels=[...]")

    def state_dict(self) -> dict[str, Any]:
        return self._state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._state = dict(state)


def _differ_only_in_answers(task: Task, other: Task) -> bool:
    return all(value is vars(other)[name] for name, value in vars(task).items() if name not in _ANSWERS)


def _kind(channel: Channel) -> str | None:
    return type(channel).__name__ if type(channel) in BUILT_IN else None
