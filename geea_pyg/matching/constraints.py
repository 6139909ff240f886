"""How many partners an entity may have, and all that follows from it."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

from geea_pyg.data import EXCLUSIVE, Candidates
from geea_pyg.matching.assignment import greedy_assignment
from geea_pyg.matching.balance import Balance, Repeats, choose_one, propagate_beliefs
from geea_pyg.ops import segment_rank, segment_sum


class Constraint(ABC):
    """A rule on the links as a whole.

    Attributes:
        choosers: the sides (0 is left) whose entities have at most one partner. The scorer's loss, the dangling
            shares and the calibration are taken over these.
    """

    choosers: tuple[int, ...]

    @abstractmethod
    def balance(self, candidates: Candidates, repeats: Repeats = (None, None)) -> Balance:
        """Log-odds under the rule, from scores that are log-odds of each pair on its own.

        Args:
            candidates: the scored pairs.
            repeats: where a source holds duplicates, how much each further partner of a chooser is doubted.
        """

    @abstractmethod
    def assign(self, candidates: Candidates, above: float) -> Candidates:
        """The best links that keep the rule.

        Args:
            candidates: the scored pairs.
            above: the score that a link must beat.
        """

    def free(self, links: Tensor, sizes: tuple[int, int]) -> list[Tensor]:
        """Per side, a mask of the entities that may get a partner beside those in ``links``.

        Args:
            links: pairs ``[2, n]`` that are taken as true.
            sizes: the number of entities on each side.
        """
        taken = (links[side] if side in self.choosers else links[side, :0] for side in (0, 1))
        return [torch.bincount(ends, minlength=size) == 0 for ends, size in zip(taken, sizes, strict=True)]

    def admissible(self, links: Tensor) -> Tensor:
        """A mask of the ``links`` that break the rule with no other.

        Args:
            links: pairs ``[2, n]``.
        """
        return torch.stack([links[0] >= 0, *(links[side].bincount()[links[side]] == 1 for side in self.choosers)]).all(
            0
        )

    def normalise(self, candidates: Candidates) -> Candidates:
        """Scale down the pairs of any chooser whose probabilities add up to more than 1.

        Args:
            candidates: pairs with probabilities.
        """
        p, ends, sizes = candidates.score, candidates.links, candidates.sizes
        totals = torch.stack([p, *(segment_sum(p, ends[side], sizes[side])[ends[side]] for side in self.choosers)])
        return candidates.with_score(p / totals.amax(0).clamp(min=1))

    def select(self, candidates: Candidates, min_precision: float, least_probability: float = 0.5) -> Candidates:
        """The most links, likeliest first, whose mean probability stays at ``min_precision``.

        Args:
            candidates: pairs with probabilities. Those of equal probability are taken or left together.
            min_precision: the mean to keep.
            least_probability: what each link must beat.
        """
        links = self.assign(candidates, least_probability)
        links = links[links.score.argsort(descending=True, stable=True)]
        enough = (links.score - min_precision).cumsum(0) >= 0
        return links if enough.all() else links[links.score > links.score[~enough][0]]


class OneToOne(Constraint):
    """Each entity has at most one partner."""

    choosers = (0, 1)

    def balance(self, candidates: Candidates, repeats: Repeats = (None, None)) -> Balance:
        return propagate_beliefs(candidates, repeats=repeats)

    def assign(self, candidates: Candidates, above: float) -> Candidates:
        return greedy_assignment(candidates, no_match=above)


class ManyToOne(Constraint):
    """Each entity of one side has at most one partner, which others may share.

    Args:
        side: that side; 0 is left.
    """

    def __init__(self, side: int = 0) -> None:
        self.choosers = (side,)

    def balance(self, candidates: Candidates, repeats: Repeats = (None, None)) -> Balance:
        return choose_one(candidates, self.choosers[0])

    def assign(self, candidates: Candidates, above: float) -> Candidates:
        found = candidates[candidates.score > above].shuffled()
        return found[segment_rank(found.score, found.links[self.choosers[0]]) == 0]


class ManyToMany(Constraint):
    """Any entity may have several partners."""

    choosers = ()

    def balance(self, candidates: Candidates, repeats: Repeats = (None, None)) -> Balance:
        return Balance(candidates.score, (torch.zeros_like(candidates.score),) * 2)

    def assign(self, candidates: Candidates, above: float) -> Candidates:
        return candidates[candidates.score > above]


def constraint_named(name: str) -> Constraint:
    """The rule on the links that come out."""
    choosers = [side for side in (0, 1) if EXCLUSIVE[name][side]]
    return OneToOne() if len(choosers) == 2 else ManyToOne(choosers[0]) if choosers else ManyToMany()


def constraint_of_rounds(name: str) -> Constraint:
    """The rule while matching. Without rivals nothing shows what is wrong, so many-to-many is a soft one-to-one."""
    return OneToOne() if name == "many-to-many" else constraint_named(name)


def select_links(candidates: Candidates, min_precision: float) -> Candidates:
    """The most one-to-one links, each more likely than not, whose mean probability stays at ``min_precision``.

    Args:
        candidates: pairs with probabilities.
        min_precision: the mean to keep.
    """
    return OneToOne().select(candidates, min_precision)
