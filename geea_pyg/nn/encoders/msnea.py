"""MSNEA."""

import contextlib

import numpy as np
import torch
from torch import Tensor
from torch.nn import ModuleDict, Parameter
from torch_geometric.utils import softmax

from geea_pyg.data import ATTRIBUTES, KGPair
from geea_pyg.nn.bags import Bags, count_relations, joint_attributes
from geea_pyg.nn.encoders.base import Batch, Encoder
from geea_pyg.nn.fusion import Parts, concat_fusion, unit
from geea_pyg.nn.losses import siamese_loss
from geea_pyg.nn.modalities import Modalities, VectorInput, joint_vectors, resolve_widths, shared_modalities
from geea_pyg.nn.triples import TripleSampler
from geea_pyg.ops import edge_dot, segment_sum, weighted_sum


class MSNEA(Encoder):
    """Multi-modal siamese network for entity alignment (Chen et al., 2022).

    TransE trains free entity vectors, and with the same relations a projection of the images. Attributes are
    pooled by attention from the image, or evenly without one. An attribute is its key's vector, which is learned
    here and not taken from BERT, plus a learned vector times the sigmoid of its value, if that is a number.

    Args:
        pair: the graphs that it embeds.
        modalities: any of ``graph``, ``attributes`` and ``images``, all of the one width ``channels``.
        batch_size: triples per step.
        channels: that width.
    """

    reads = ("graph", "attributes", "images")

    def __init__(
        self, pair: KGPair, modalities: Modalities = None, *, channels: int = 100, batch_size: int = 20000
    ) -> None:
        modalities = modalities or [name for name in shared_modalities(pair) if name in self.reads]
        super().__init__(pair, resolve_widths(pair, modalities, {}, channels))
        width, *others = set(self.channels.values())
        if others:
            raise ValueError(f"MSNEA's modalities share one space and so one width, got {self.channels}")
        size, scale = sum(pair.sizes), width**-0.5
        if "graph" in self.channels:
            self.sampler = TripleSampler(pair, batch_size)
            self.table = Parameter(scale * torch.randn(size, width))
            self.relation_vectors = Parameter(scale * torch.randn(count_relations(pair), width))
        if "attributes" in self.channels:
            entity, key, count = joint_attributes(pair)
            self.attributes = Bags(entity, key, _numbers(pair).sigmoid().nan_to_num(0), size, count)
            self.keys = Parameter(scale * torch.randn(count, width))
            self.value_direction = Parameter(scale * torch.randn(width))
        self.images = ModuleDict()
        if "images" in self.channels:
            images = joint_vectors(pair, "images")
            self.images.update({role: VectorInput(images, width) for role in ("visual", "relational")})
        self.to(pair.links.device)

    def encode(self, rows: Tensor) -> Parts:
        parts = {"images": self.images["visual"](rows)} if self.images else {}
        if "graph" in self.channels:
            parts["graph"] = self._free(rows)
        if "attributes" in self.channels:
            parts["attributes"] = self._pool_attributes(rows, parts.get("images"))
        return {name: unit(part) for name, part in parts.items()}

    def fuse(self, parts: Parts) -> Tensor:
        return concat_fusion(parts)

    def loss(self, batch: Batch) -> Tensor:
        left, right = batch.ends()
        losses = [siamese_loss(self.fuse(left), self.fuse(right))]
        losses += [siamese_loss(left[name], right[name]) for name in self.channels]
        if "graph" in self.channels:
            for entities in (self._free, self.images["relational"]) if self.images else (self._free,):
                losses.append(self.sampler.translation_loss(entities, self.relation_vectors, margin=1))
        return torch.stack(losses).sum()

    def _free(self, rows: Tensor) -> Tensor:
        return unit(self.table.index_select(0, rows))

    def _pool_attributes(self, rows: Tensor, visual: Tensor | None) -> Tensor:
        edges, value = self.attributes.select(rows)
        row, score = edges.as_tensor()[1], torch.zeros_like(value)
        if visual is not None:
            score = edge_dot(self.keys, visual, edges) + value * (visual @ self.value_direction).index_select(0, row)
        attention = softmax(score, row, num_nodes=len(rows))
        mean_value = segment_sum(attention * value, row, len(rows))
        return weighted_sum(self.keys, edges, attention) + mean_value.unsqueeze(1) * self.value_direction


def _numbers(pair: KGPair) -> Tensor:
    """Each attribute triple's value, or NaN if it is no number."""
    literals = np.concatenate([graph[ATTRIBUTES].literal for graph in pair.graphs])
    numbers = dict.fromkeys(literals, np.nan)
    for literal in numbers:
        with contextlib.suppress(ValueError):
            numbers[literal] = float(literal.partition("^^")[0].strip('"'))
    return torch.tensor([numbers[literal] for literal in literals], device=pair.links.device)
