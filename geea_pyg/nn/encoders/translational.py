"""MTransE and SEA: TransE in each graph, and a linear map from the left space to the right one."""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn import Parameter

from geea_pyg.data import KGPair
from geea_pyg.nn.bags import count_relations
from geea_pyg.nn.encoders.base import Batch, Encoder
from geea_pyg.nn.fusion import Parts
from geea_pyg.nn.modalities import Modalities, resolve_widths
from geea_pyg.nn.triples import TripleSampler


class _Translational(Encoder):
    """The loss is OpenEA's sum over an epoch, divided by the number of triples, of which a step sees a sample.

    It assumes that each step has all training links.
    """

    reads = ("graph",)

    def __init__(self, pair: KGPair, modalities: Modalities, channels: int, batch_size: int, maps: int) -> None:
        super().__init__(pair, resolve_widths(pair, modalities or self.reads, {}, channels))
        width = self.channels["graph"]
        self.sampler = TripleSampler(pair, batch_size)
        self.table = Parameter(torch.randn(sum(pair.sizes), width) * width**-0.5)
        self.relation_table = Parameter(torch.randn(count_relations(pair), width) * width**-0.5)
        self.maps = Parameter(torch.stack([torch.nn.init.orthogonal_(torch.empty(width, width)) for _ in range(maps)]))
        self.to(pair.links.device)

    @property
    def relation_vectors(self) -> Tensor:
        return F.normalize(self.relation_table)

    def unmapped(self, rows: Tensor) -> Tensor:
        """Unit vectors, each in its own graph's space."""
        return F.normalize(self.table.index_select(0, rows))

    def encode(self, rows: Tensor) -> Parts:
        x = self.unmapped(rows)
        return {"graph": torch.where(rows.unsqueeze(1) < self.sizes[0], x @ self.maps[0], x)}


class MTransE(_Translational):
    """MTransE (Chen et al., 2017) as in OpenEA: no negatives, and a map that is held near orthogonal.

    Args:
        pair: the graphs that it embeds.
        modalities: ``graph`` alone, or ``{"graph": width}``.
        channels: the default width.
        batch_size: triples per step.
    """

    def __init__(
        self, pair: KGPair, modalities: Modalities = None, *, channels: int = 100, batch_size: int = 20000
    ) -> None:
        super().__init__(pair, modalities, channels, batch_size, maps=1)

    def loss(self, batch: Batch) -> Tensor:
        (left, right), m = batch.ends(), self.maps[0]
        skew = m @ m.T - torch.eye(len(m), device=m.device)
        mapping = (left["graph"] - right["graph"]).square().sum() + skew.square().sum()
        triples = self.sampler.translation_loss(self.unmapped, self.relation_vectors, margin=None)
        return triples + 5 * mapping / len(self.sampler)


class SEA(_Translational):
    """Semi-supervised entity alignment (Pei et al., 2019) as in OpenEA: maps both ways, and cycle consistency.

    Unlike there, mapped vectors are normalised row by row, and the unlabelled entities are drawn from all, not
    from the test links.

    Args:
        pair: the graphs that it embeds.
        modalities: ``graph`` alone, or ``{"graph": width}``.
        channels: the default width.
        batch_size: triples per step.
    """

    def __init__(
        self, pair: KGPair, modalities: Modalities = None, *, channels: int = 100, batch_size: int = 20000
    ) -> None:
        super().__init__(pair, modalities, channels, batch_size, maps=2)

    def loss(self, batch: Batch) -> Tensor:
        links, (forth, back), count = batch.links, self.maps, batch.links.size(1)
        drawn = torch.stack([torch.randint(size, (count,), device=links.device) for size in self.sizes])
        rows = torch.cat([links, drawn], dim=1) + links.new_tensor([[0], [self.sizes[0]]])
        x, any_x, y, any_y = self.unmapped(rows.flatten()).chunk(4)

        def error(mapped: Tensor, truth: Tensor) -> Tensor:
            return (F.normalize(mapped) - truth).square().sum()

        labelled = error(x @ forth, y) + error(y @ back, x)
        cycles = error(any_x @ (forth @ back), any_x) + error(any_y @ (back @ forth), any_y)
        mapping = 2.5 * labelled + 0.25 * cycles * sum(self.sizes) / (2 * count)
        triples = self.sampler.translation_loss(self.unmapped, self.relation_vectors, margin=1.5)
        return triples + mapping / len(self.sampler)
