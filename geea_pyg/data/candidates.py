"""Scored entity pairs: what every stage of matching takes and returns."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from geea_pyg.ops import find, random_order


@dataclass(frozen=True)
class Candidates:
    """Distinct pairs of entities, each with a score. Index it like a tensor.

    Attributes:
        left, right: the rows ``[n]`` of each pair's two entities.
        score: one number per pair; higher is better.
    """

    left: Tensor
    right: Tensor
    score: Tensor

    @classmethod
    def of(cls, links: Tensor, score: float = 1.0) -> Self:
        """The ``links`` ``[2, n]``, all with one ``score``."""
        return cls(links[0], links[1], links.new_full((links.size(1),), score, dtype=torch.float))

    def __add__(self, other: "Candidates") -> Self:
        """These pairs and then the others."""
        columns = zip((self.left, self.right, self.score), (other.left, other.right, other.score), strict=True)
        return type(self)(*map(torch.cat, columns))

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

    def scores_of(self, links: Tensor, default: float = 0.0) -> Tensor:
        """The score of each of ``links``, or ``default`` for one that is not among the pairs."""
        keys, order = pair_key(self.left, self.right).sort()
        hit, place = find(keys, pair_key(links[0], links[1]))
        return self.score.new_full((links.size(1),), default).index_copy_(0, hit, self.score[order[place]])

    def sorted(self) -> Self:
        """The pairs by left and then by right row."""
        return self[pair_key(self.left, self.right).argsort()]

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
