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
    """A (key, value) of each entity, and how ``alike`` the values are, from 0 to 1."""

    left: tuple[str, str]
    right: tuple[str, str]
    alike: float

    def __str__(self) -> str:
        return "{}: {}  |  {}: {}".format(*self.left, *self.right)


class Rival(NamedTuple):
    left: Entity
    right: Entity
    probability: float


class Correspondence(NamedTuple):
    """A left relation that reappears as a right one: how often, and in what share of each one's chances."""

    left: object
    right: object
    inverse: bool
    matches: float
    left_share: float
    right_share: float


class AttributeCorrespondence(NamedTuple):
    """Among sampled links with both keys: their number, and the shares of equal and of alike values beyond chance."""

    left: str
    right: str
    links: int
    equal: float
    alike: float


@dataclass(frozen=True)
class Explanation:
    """The evidence on one pair. Print it to read it.

    ``status`` is ``seed``, ``accepted``, ``not accepted`` or ``never a candidate``. ``channels`` holds cosines.
    ``runner_up`` is the likeliest other pair that wants either entity.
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

    def reasons(self) -> tuple[list[str], list[str]]:
        """What speaks for the pair and what against it, a line each."""

        def triple(parts: Triple) -> str:
            return "{} --{}--> {}".format(*parts)

        support = [f"{'same' if v.alike > 0.999 else f'{v.alike:.0%} alike'}  {v}" for v in self.values_for]
        support += [f"+{a.weight:.1f}  {triple(a.left)}  |  {triple(a.right)}" for a in self.support]
        against = [f"differ  {value}" for value in self.values_against]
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
