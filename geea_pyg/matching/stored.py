"""Learned state by id, so that it applies to graphs that hold other entities in other rows."""

from typing import NamedTuple, Self

import torch
from torch import Tensor

from geea_pyg.data import ENTITY, Candidates, Task, entity_index


class Ids(NamedTuple):
    """Both graphs' ids as text, in the rows that stored tensors refer to."""

    left: list[str]
    right: list[str]

    @classmethod
    def of(cls, task: Task) -> Self:
        return cls(*(list(map(str, graph[ENTITY].ids)) for graph in task.graphs))

    def rows_in(self, task: Task, side: int) -> Tensor:
        """Where each stored entity is in ``task``, or -1."""
        graph, device = task.graphs[side], task.same.device
        if self[side] == list(map(str, graph[ENTITY].ids)):
            return torch.arange(len(self[side]), device=device)
        index = entity_index(graph)
        return torch.tensor([index.get(entity, -1) for entity in self[side]], dtype=torch.long, device=device)


def moved(pairs: Candidates, rows: list[Tensor]) -> Candidates:
    """Stored pairs in the ``rows`` of another task, sorted, without those that lost an end."""
    pairs = pairs.to(rows[0].device)
    pairs = Candidates(rows[0][pairs.left], rows[1][pairs.right], pairs.score)
    return pairs[(pairs.left >= 0) & (pairs.right >= 0)].sorted()
