"""What the trainer asks of an alignment model."""

from collections.abc import Mapping
from itertools import chain
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor
from torch.nn import Module

from geea_pyg.data import KGPair
from geea_pyg.nn.fusion import Parts
from geea_pyg.ops import Metric


class Batch(NamedTuple):
    """One step's embeddings by side, for the sorted entities ``n_id`` (None for all), and its training links.

    Attributes:
        parts: each side's ``{modality: embeddings}``.
        n_id: the sorted entities behind their rows; None for all.
        links: ``[2, n]``, as rows of the whole graphs.
        epoch: from 0.
    """

    parts: tuple[Parts, Parts]
    n_id: tuple[Tensor, Tensor] | None
    links: Tensor
    epoch: int = 0

    def take(self, side: int, entities: Tensor) -> Parts:
        """Some entities' embeddings.

        Args:
            side: 0 for left, 1 for right.
            entities: rows of that whole graph.
        """
        rows = entities if self.n_id is None else torch.searchsorted(self.n_id[side], entities.contiguous())
        return {name: part.index_select(0, rows) for name, part in self.parts[side].items()}

    def ends(self) -> tuple[Parts, Parts]:
        """Both ends of the links, row by row. Of links that share an entity one is drawn, so none is a negative."""
        links = self.links[:, torch.randperm(self.links.size(1), device=self.links.device)]
        for side in (0, 1):
            entities, order = links[side].sort(stable=True)
            links = links[:, order[entities.diff(prepend=entities.new_full((1,), -1)) > 0].sort().values]
        return self.take(0, links[0]), self.take(1, links[1])


class Encoder(Module):
    """An alignment model for one pair of graphs, whose links it never reads.

    A subclass sets ``channels``, the width of each modality, and implements :meth:`encode` and :meth:`loss`. With
    more than one modality it also sets ``fusion``.

    Args:
        pair: the graphs that it embeds.
        channels: ``{modality: width}``.

    Attributes:
        metric: how its joint embeddings are compared.
        reads: the modalities it can use; None for any.
        needs_all_rows: its loss looks beyond the ends of the links, so each step embeds every entity.
    """

    metric: Metric = "cosine"
    reads: ClassVar[tuple[str, ...] | None] = None
    needs_all_rows: bool = False

    def __init__(self, pair: KGPair, channels: Mapping[str, int]) -> None:
        super().__init__()
        self.sizes, self.channels = pair.sizes, dict(channels)
        self.fusion: Module | None = None
        if self.reads is not None and (unread := set(channels) - {*self.reads, "entity"}):
            raise ValueError(f"{type(self).__name__} reads {list(self.reads)}, not {sorted(unread)}")

    def forward(self, n_id: tuple[Tensor, Tensor] | None = None) -> tuple[Parts, Parts]:
        """``(left, right)``, each ``{modality: [entities, width]}``, for all entities or for ``n_id``.

        Args:
            n_id: the left and the right entities to embed.
        """
        device = next(chain(self.parameters(), self.buffers())).device
        left, right = n_id or (torch.arange(size, device=device) for size in self.sizes)
        parts = self.encode(torch.cat([left, right + self.sizes[0]]))
        halves = {name: parts[name].split([len(left), len(right)]) for name in self.channels}
        return {name: half[0] for name, half in halves.items()}, {name: half[1] for name, half in halves.items()}

    def encode(self, rows: Tensor) -> Parts:
        """The modalities of ``rows``, which number the left entities first. An absent one is a zero row.

        Args:
            rows: the entities to embed.
        """
        raise NotImplementedError

    def fuse(self, parts: Parts) -> Tensor:
        """The joint embedding.

        Args:
            parts: ``{modality: [entities, width]}``.
        """
        return next(iter(parts.values())) if self.fusion is None else self.fusion(parts)

    def loss(self, batch: Batch) -> Tensor:
        """The model's own alignment loss.

        Args:
            batch: a step's embeddings and links.
        """
        raise NotImplementedError
