"""The evidence on a pair, in the user's own labels."""

from dataclasses import dataclass
from typing import NamedTuple

_SHOWN = 8
Triple = tuple[str, str, str]


class Entity(NamedTuple):
    id: object
    label: str

    def __str__(self) -> str:
        return self.label if self.label == str(self.id) else f"{self.label} [{self.id}]"


class Agreement(NamedTuple):
    """Two triples whose other ends are aligned with probability ``belief``; ``weight`` is in log-odds."""

    left: Triple
    right: Triple
    belief: float
    weight: float


class Absence(NamedTuple):
    """A triple on one ``side`` with no twin, although one is ``expected`` with this probability."""

    side: str
    triple: Triple
    expected: float


class ValuePair(NamedTuple):
    """A (key, value) of each entity, and how ``alike`` they are from 0 to 1, the ``verdict``, and its ``detail``."""

    left: tuple[str, str]
    right: tuple[str, str]
    alike: float
    verdict: str
    detail: str

    def __str__(self) -> str:
        both = "{}: {}  |  {}: {}".format(*self.left, *self.right)
        return f"{self.verdict}  {both}" + (f"  ({self.detail})" if self.detail else "")


class Rival(NamedTuple):
    left: Entity
    right: Entity
    probability: float


@dataclass(frozen=True)
class Explanation:
    """The evidence on one pair. Print it to read it.

    Attributes:
        left, right: the entities, each with its ``id`` and ``label``.
        probability: that they are the same.
        status: ``seed``, ``accepted``, ``same IRI``, ``not accepted`` or ``never a candidate``.
        support: the pairs of triples that agree.
        against: the triples that only one side has.
        channels: each channel's similarity.
        runner_up: the likeliest other pair that wants either entity.
        values_for, values_against: the values that agree, and those that differ.
        notes_for, notes_against: any other reasons, as text.
    """

    left: Entity
    right: Entity
    probability: float
    status: str
    support: list[Agreement]
    against: list[Absence]
    channels: dict[str, float]
    runner_up: Rival | None
    values_for: list[ValuePair]
    values_against: list[ValuePair]
    notes_for: list[str]
    notes_against: list[str]

    def reasons(self) -> tuple[list[str], list[str]]:
        """What speaks for the pair and what against it, a line each."""

        def triple(parts: Triple) -> str:
            return "{} --{}--> {}".format(*parts)

        support = [*self.notes_for, *map(str, self.values_for)]
        support += [f"+{a.weight:.1f}  {triple(a.left)}  |  {triple(a.right)}" for a in self.support]
        against = [*self.notes_against, *map(str, self.values_against)]
        against += [f"only {a.side}: {triple(a.triple)} (a twin is {a.expected:.0%} likely)" for a in self.against]
        return support, against

    def __str__(self) -> str:
        def section(title: str, lines: list[str]) -> list[str]:
            more = [f"and {len(lines) - _SHOWN} more"] if len(lines) > _SHOWN else []
            return [f"{title}:", *(f"  {line}" for line in lines[:_SHOWN] + more or ["nothing"])]

        lines = [f"{self.left} = {self.right}", f"Probability {self.probability:.3f} ({self.status})"]
        support, against = self.reasons()
        lines += section("For", support) + section("Against", against)
        lines += [f"Similarity of {name}: {value:.2f}" for name, value in self.channels.items()]
        rival = self.runner_up
        lines.append(f"Runner-up: {rival.left} = {rival.right}, {rival.probability:.3f}" if rival else "No runner-up")
        return "\n".join(lines)
