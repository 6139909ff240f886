"""The jobs that the seeds are shared out to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from geea_pyg.data import Task, divide_links
from geea_pyg.matching.config import MatcherConfig
from geea_pyg.matching.constraints import constraint_of_rounds


@dataclass(frozen=True)
class SeedRoles:
    """The seeds by job, each as rows ``[2, n]``.

    Attributes:
        fixed: anchors that nothing can be learned from: an encoder has seen them, or they break the constraint.
        spare: anchors that may take their turn at fitting.
        fitting: held out to train the scorer.
        calibration: held out to calibrate it.
    """

    fixed: Tensor
    spare: Tensor
    fitting: Tensor
    calibration: Tensor

    @property
    def anchors(self) -> Tensor:
        """The seeds that beliefs start from, and that an encoder may train on."""
        return torch.cat([self.fixed, self.spare], dim=1)

    @property
    def unseen(self) -> Tensor:
        """All but the fixed seeds."""
        return torch.cat([self.spare, self.fitting, self.calibration], dim=1)

    def after_training(self) -> Self:
        """These roles once an encoder has learned from all anchors."""
        return replace(self, fixed=self.anchors, spare=self.spare[:, :0])

    def rotations(self, count: int) -> Iterator[Self]:
        """These roles, then others in which spare anchors do the fitting.

        Args:
            count: how many in all.
        """
        links, sizes = torch.cat([self.spare, self.fitting], dim=1), [self.spare.size(1), self.fitting.size(1)]
        for turn in range(count):
            spare, fitting = links.roll(turn * sizes[1], 1).split(sizes, dim=1)
            yield replace(self, spare=spare, fitting=fitting)


def assign_roles(task: Task, config: MatcherConfig, trained_on: Tensor | None = None) -> SeedRoles:
    """Hold out about a third of a task's seeds.

    Args:
        task: its seeds are shared out.
        config: the shares, and the random seed.
        trained_on: links that a channel's embeddings have seen. No seed that touches one is held out.
    """
    seeds = task.same.unique(dim=1) if task.same.numel() else task.same
    eligible = constraint_of_rounds(task.constraint).admissible(seeds)
    if trained_on is not None:
        eligible &= ~(torch.isin(seeds[0], trained_on[0]) | torch.isin(seeds[1], trained_on[1]))
    share = min(config.held_out_share * seeds.size(1) / max(int(eligible.sum()), 1), 1)
    held_out, spare = divide_links(seeds[:, eligible], share, config.seed)
    calibration, fitting = divide_links(held_out, config.calibration_share, config.seed)
    return SeedRoles(seeds[:, ~eligible], spare, fitting, calibration)
