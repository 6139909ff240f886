"""What a person has said about pairs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class Answers:
    """A person's review: the pairs ``[2, n]`` that are the same, and those that are not."""

    yes: Tensor
    no: Tensor

    @classmethod
    def from_marks(cls, marks: Mapping[tuple[int, int], bool]) -> Self:
        pairs = ([link for link, mark in sorted(marks.items()) if mark == answer] for answer in (True, False))
        return cls(*(torch.tensor(links, dtype=torch.long, device="cpu").view(-1, 2).T for links in pairs))

    def to(self, device: torch.device | str) -> Self:
        return type(self)(self.yes.to(device), self.no.to(device))
