"""Embeddings from outside the refiner (names, images, any model) as candidates and evidence."""

import torch
import torch.nn.functional as F
from scipy.stats import binom
from torch import Tensor

from geea_pyg.data import Candidates, pair_key
from geea_pyg.errors import InputError
from geea_pyg.matching.search import close_candidates
from geea_pyg.matching.view import Views
from geea_pyg.ops import pair_similarity, segment_max, segment_rank

_CANDIDATES = 8
_ENOUGH_TO_DISMISS = 20


def beats_chance(hits: float, trials: int, rivals: int) -> bool:
    """Whether guessing among ``rivals`` would rarely give this many hits."""
    return bool(binom.sf(hits - 1, trials, 1 / max(rivals, 1)) < 0.02)


class Source:
    """Something beside the structure that proposes ``candidates`` and gives evidence on pairs."""

    name: str
    candidates: Candidates

    def judge(self, held: Tensor, rivals: int, doubt: int = 1) -> None:
        """Set ``trust`` and ``is_useful`` by where true links rank. Without any, trust is ``1 / (1 + doubt)``."""
        found = self.candidates[torch.isin(self.candidates.left, held[0])]
        rank = segment_rank(found.score, found.left)[found.among(held)]
        self.trust = (int((rank == 0).sum()) + 1) / (held.size(1) + 1 + doubt)
        self.is_useful = held.size(1) < _ENOUGH_TO_DISMISS or beats_chance(
            int((rank < _CANDIDATES).sum()), held.size(1), max(rivals // _CANDIDATES, 2)
        )

    def proposals(self, open_left: Tensor, open_right: Tensor) -> Tensor:
        """The keys of the candidates between entities that are still open."""
        found = self.candidates[open_left[self.candidates.left] & open_right[self.candidates.right]]
        return pair_key(found.left, found.right)

    def similarity(self, left: Tensor, right: Tensor) -> Tensor:
        raise NotImplementedError

    def marks(self, side: int) -> tuple[Tensor, Tensor]:
        """Entities and integers, which are the same for entities that this source cannot tell apart."""
        raise NotImplementedError

    def evidence(self, left: Tensor, right: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        """Features of the pairs, and their log-odds before any learning."""
        raise NotImplementedError


class Channel(Source):
    """One pair of embeddings, compared by cosine. A zero row stands for an entity that has none.

    Args:
        pools: the entities that may be candidates.
        held: true links among them that the embeddings have not seen, which show how far to trust them.
    """

    def __init__(
        self,
        name: str,
        embeddings: tuple[Tensor, Tensor],
        views: Views,
        pools: tuple[Tensor, Tensor],
        held: Tensor,
    ) -> None:
        shapes = [tuple(z.shape) for z in embeddings]
        if shapes != [(view.size, shapes[0][-1]) for view in views]:
            sizes = " and ".join(str(view.size) for view in views)
            raise InputError(f"the embeddings {name!r} need {sizes} rows of one width, got {shapes}")
        if not all(z.isfinite().all() for z in embeddings):
            raise InputError(f"the embeddings {name!r} hold NaN or infinite values; check the model")
        self.name = name
        self.vectors = [F.normalize(z.detach().to(held.device, torch.float)) for z in embeddings]
        self.present = [z.any(dim=1) for z in self.vectors]
        pools = pools[0][self.present[0][pools[0]]], pools[1][self.present[1][pools[1]]]
        self.candidates = close_candidates(self.vectors[0], self.vectors[1], pools, _CANDIDATES).shuffled()
        self._around = [
            F.normalize(view.spread(z, (view.degree[view.target] + 1).rsqrt()))
            for view, z in zip(views, self.vectors, strict=True)
        ]
        ranks = [segment_rank(self.candidates.score, entity) for entity in self.candidates.links]
        self._podium = [
            [segment_max(self.candidates.score[rank == place], entity[rank == place], view.size) for place in (0, 1)]
            for view, entity, rank in zip(views, self.candidates.links, ranks, strict=True)
        ]
        self.judge(held[:, self.present[0][held[0]] & self.present[1][held[1]]], len(pools[1]))

    def similarity(self, left: Tensor, right: Tensor) -> Tensor:
        return pair_similarity(self.vectors[0], self.vectors[1], left, right, "dot")

    def marks(self, side: int) -> tuple[Tensor, Tensor]:
        vectors = self.vectors[side]
        salt = torch.randint(1 << 30, vectors.shape[1:], device=vectors.device)
        hashes = [((block * 1e4).round().long() * salt).sum(1) for block in vectors.split(1 << 14)]
        return torch.arange(len(vectors), device=vectors.device), torch.cat(hashes)

    def evidence(self, left: Tensor, right: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        similarity = self.similarity(left, right)
        present = (self.present[0][left] & self.present[1][right]).float()
        # The lead over the entity's best other candidate; negative when that one is closer.
        leads = [
            present * (similarity - torch.where(similarity > best[entity] - 1e-5, second[entity], best[entity]))
            for (best, second), entity in zip(self._podium, (left, right), strict=True)
        ]
        features = {
            "similarity": 3 * similarity,
            "left lead": 3 * leads[0],
            "right lead": 3 * leads[1],
            "same": (similarity > 0.995).float(),
            "around": 3 * pair_similarity(self._around[0], self._around[1], left, right, "dot"),
            "present": present,
        }
        prior = self.trust * (10 * similarity.relu() ** 2 + 4 * (leads[0] + leads[1]))
        return {f"{self.name}/{name}": value for name, value in features.items()}, prior
