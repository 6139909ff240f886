"""Vectors from elsewhere (names, images, any model) as candidates and evidence."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.data import ENTITY, Candidates, Task, dense_features
from geea_pyg.errors import InputError
from geea_pyg.matching.channels.base import BoundChannel, Channel, Features, KnownLinks, between
from geea_pyg.matching.channels.trust import CANDIDATES, judge
from geea_pyg.matching.executor import seeded
from geea_pyg.matching.search import close_candidates
from geea_pyg.matching.stored import Ids
from geea_pyg.matching.view import views_of
from geea_pyg.ops import pair_similarity, segment_max, segment_rank


class EmbeddingChannel(Channel):
    """Compares one vector per entity by cosine. A zero row stands for an entity that has none.

    Args:
        name: what to call it.
        vectors: the left and the right matrix, in the rows of the task that it is fitted on. They are kept by id, in
            half precision. By default it reads the graphs' dense feature ``name``.
    """

    def __init__(self, name: str = "embedding", vectors: tuple[Tensor, Tensor] | None = None) -> None:
        self.name, self.trust = name, 0.5
        self._vectors = None if vectors is None else [_unit(name, z).half() for z in vectors]
        self._ids: Ids | None = None
        self._bound: _BoundEmbedding | None = None

    def fit(self, task: Task, links: KnownLinks) -> None:
        if self._vectors is not None and self._ids is None:
            shapes = [tuple(z.shape) for z in self._vectors]
            if shapes != [(size, shapes[0][-1]) for size in task.sizes]:
                sizes = " and ".join(map(str, task.sizes))
                raise InputError(f"the embeddings {self.name!r} need {sizes} rows of one width, got {shapes}")
            self._ids = Ids.of(task)
        bound, held = self.bind(task), links.held_out
        held = held[:, bound.present[0][held[0]] & bound.present[1][held[1]]]
        self.trust, self.is_useful = judge(bound.candidates, held, int(bound.present[1][task.pools[1]].sum()), doubt=1)

    def bind(self, task: Task) -> "_BoundEmbedding":
        if self._bound is None or self._bound.task is not task:
            self._bound = _BoundEmbedding(task, self)
        return self._bound

    def vectors(self, task: Task, side: int) -> Tensor:
        """One side's unit vectors, in the rows of ``task``.

        Args:
            task: any task.
            side: 0 for left, 1 for right.
        """
        if self._vectors is None or self._ids is None:
            if self.name not in (features := dense_features(task.graphs[side])):
                raise InputError(f"this matcher compares the vectors {self.name!r}; give them for both graphs")
            x, mask = features[self.name]
            return _unit(self.name, x.where(mask.unsqueeze(1), 0))
        rows, known = self._ids.rows_in(task, side), self._vectors[side].to(task.same.device, torch.float)
        out = known.new_zeros(task.graphs[side][ENTITY].num_nodes, known.size(1))
        return out.index_copy_(0, rows[rows >= 0], known[rows >= 0])

    def state_dict(self) -> dict[str, Any]:
        state: dict[str, Any] = {"trust": self.trust}
        if self._vectors is not None and self._ids is not None:
            state |= {"left": self._vectors[0], "right": self._vectors[1], "ids": self._ids}
        return state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.trust, self._bound = state["trust"], None
        if "ids" in state:
            self._vectors, self._ids = [state["left"], state["right"]], Ids(*state["ids"])


def _unit(name: str, z: Tensor) -> Tensor:
    if z.dim() != 2 or not z.isfinite().all():
        raise InputError(f"the embeddings {name!r} hold NaN or infinite values, or are no matrix; check the model")
    return F.normalize(z.detach().float())


class _BoundEmbedding(BoundChannel):
    def __init__(self, task: Task, channel: EmbeddingChannel) -> None:
        super().__init__(task)
        self._channel, self._vectors = channel, [channel.vectors(task, side) for side in (0, 1)]
        self.present = [z.any(dim=1) for z in self._vectors]

    @cached_property
    def candidates(self) -> Candidates:
        left, right = (pool[present[pool]] for pool, present in zip(self.task.pools, self.present, strict=True))
        with seeded(0, left.device):
            return close_candidates(self._vectors[0], self._vectors[1], (left, right), CANDIDATES).shuffled()

    @cached_property
    def _around(self) -> list[Tensor]:
        sides = zip(views_of(self.task), self._vectors, strict=True)
        return [F.normalize(view.spread(z, (view.degree[view.target] + 1).rsqrt())) for view, z in sides]

    @cached_property
    def _best_two(self) -> list[list[Tensor]]:
        found, sides = self.candidates, []
        for entity, size in zip(found.links, self.task.sizes, strict=True):
            rank = segment_rank(found.score, entity)
            sides.append([segment_max(found.score[rank == place], entity[rank == place], size) for place in (0, 1)])
        return sides

    def propose(self, open_left: Tensor, open_right: Tensor) -> Tensor:
        return between(self.candidates, open_left, open_right)

    def similarity(self, pairs: Candidates) -> Tensor:
        return pair_similarity(self._vectors[0], self._vectors[1], pairs.left, pairs.right, "dot")

    def signature(self, side: int) -> tuple[Tensor, Tensor]:
        vectors = self._vectors[side]
        salt = torch.randint(1 << 30, vectors.shape[1:], device=vectors.device)
        hashes = [((block * 1e4).round().long() * salt).sum(1) for block in vectors.split(1 << 14)]
        return torch.arange(len(vectors), device=vectors.device), torch.cat(hashes)

    def features(self, pairs: Candidates) -> Features:
        similarity = self.similarity(pairs)
        present = (self.present[0][pairs.left] & self.present[1][pairs.right]).float()
        # The margin over the entity's best other candidate; negative when that one is closer.
        margins = [
            present * (similarity - torch.where(similarity > best[entity] - 1e-5, second[entity], best[entity]))
            for (best, second), entity in zip(self._best_two, pairs.links, strict=True)
        ]
        columns = {
            "similarity": 3 * similarity,
            "left margin": 3 * margins[0],
            "right margin": 3 * margins[1],
            "same": (similarity > 0.995).float(),
            "around": 3 * pair_similarity(self._around[0], self._around[1], pairs.left, pairs.right, "dot"),
            "present": present,
        }
        return Features(columns, self._channel.trust * (10 * similarity.relu() ** 2 + 4 * (margins[0] + margins[1])))
