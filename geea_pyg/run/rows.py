"""The rows of a run's tables, in the user's own ids."""

from typing import NamedTuple

SIDES = ("left", "right")


class Link(NamedTuple):
    """An accepted pair.

    Attributes:
        left, right: the ids.
        probability: that they are the same.
    """

    left: object
    right: object
    probability: float


class Candidate(NamedTuple):
    """A possible partner of a left entity.

    Attributes:
        left, right: the ids.
        rank: among that left entity's candidates, from 1.
        probability: that they are the same.
    """

    left: object
    right: object
    rank: int
    probability: float


class Unmatched(NamedTuple):
    """An entity without a seed or an accepted link.

    Attributes:
        side: ``left`` or ``right``.
        id: its id.
        best_candidate: its likeliest partner, if it has any.
        probability: of that pair.
    """

    side: str
    id: object
    best_candidate: object | None
    probability: float


class Correspondence(NamedTuple):
    """A left relation that reappears as a right one.

    Attributes:
        left, right: the relations.
        inverse: whether they point opposite ways.
        matches: how often they join the same two linked entities.
        left_share, right_share: in what share of each one's chances.
    """

    left: object
    right: object
    inverse: bool
    matches: float
    left_share: float
    right_share: float


class AttributeCorrespondence(NamedTuple):
    """A left and a right attribute key that hold the same thing.

    Attributes:
        left, right: the keys.
        links: the sampled links that have both.
        equal, alike: the shares of those with equal and with similar values, beyond chance.
    """

    left: str
    right: str
    links: int
    equal: float
    alike: float
