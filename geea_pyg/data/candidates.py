"""Scored entity pairs: what every stage of matching takes and returns."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from geea_pyg.ops import random_order


@dataclass(frozen=True)
class Candidates:
    """Distinct pairs ``(left[p], right[p])`` of entity rows, each with a ``score``; higher is better."""

    left: Tensor
    right: Tensor
    score: Tensor

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, index: Tensor | slice) -> Self:
        return type(self)(self.left[index], self.right[index], self.score[index])

    @property
    def links(self) -> Tensor:
        """The pairs as a ``[2, n]`` tensor."""
        return torch.stack([self.left, self.right])

    @property
    def sizes(self) -> tuple[int, int]:
        """One more than the highest row on each side."""
        return (int(self.left.max()) + 1, int(self.right.max()) + 1) if len(self) else (0, 0)

    def with_score(self, score: Tensor) -> Self:
        return type(self)(self.left, self.right, score)

    def among(self, links: Tensor) -> Tensor:
        """A mask of the pairs that are in ``links``."""
        return torch.isin(pair_key(self.left, self.right), pair_key(links[0], links[1]))

    def shuffled(self) -> Self:
        """The pairs in a fixed random order, for breaking ties."""
        return self[random_order(len(self), self.left.device)]

    def to(self, device: torch.device | str) -> Self:
        return type(self)(self.left.to(device), self.right.to(device), self.score.to(device))


def pair_key(left: Tensor, right: Tensor) -> Tensor:
    """One integer per pair, which sorts by left and then by right."""
    return (left << 32) + right


def split_key(key: Tensor) -> tuple[Tensor, Tensor]:
    return key >> 32, key & 0xFFFFFFFF
