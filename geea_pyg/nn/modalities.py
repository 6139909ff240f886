"""Encoders of one modality each. They map rows of both graphs, the left first, to vectors; zero where absent."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn import Linear, Module, ModuleList, Parameter

from geea_pyg.data import ATTRIBUTES, TRIPLES, KGPair, dense_features, name_features
from geea_pyg.errors import InputError
from geea_pyg.nn.bags import Bags, attribute_bags, neighbour_bags, relation_bags
from geea_pyg.nn.conv import DiagonalGATConv
from geea_pyg.ops import sort_edges, weighted_sum

Modalities = Sequence[str] | Mapping[str, int] | None


def shared_modalities(pair: KGPair) -> list[str]:
    """What both graphs have: ``graph``, ``relations``, ``attributes``, and dense features such as ``images``.

    Args:
        pair: the graphs.
    """
    stores = {"graph": TRIPLES, "relations": TRIPLES, "attributes": ATTRIBUTES}
    left, right = (
        [name for name, store in stores.items() if graph[store].edge_index.numel()] + list(dense_features(graph))
        for graph in pair.graphs
    )
    return [name for name in left if name in right]


def resolve_widths(pair: KGPair, modalities: Modalities, widths: Mapping[str, int], other: int) -> dict[str, int]:
    """The width of each chosen modality: as given, else from ``widths``, else ``other``."""
    names = list(shared_modalities(pair) if modalities is None else modalities)
    if not names:
        raise InputError("this model needs relation triples, attributes or vectors in both graphs, and has none")
    given = modalities if isinstance(modalities, Mapping) else widths
    return {name: given.get(name, other) for name in names}


def feature_input(name: str, pair: KGPair, channels: int, vocabulary: int | None = 1000) -> Module:
    """The affine encoder of any modality but ``graph``. Bags keep the ``vocabulary`` most frequent labels."""
    if name in ("relations", "attributes"):
        return BagInput((relation_bags if name == "relations" else attribute_bags)(pair, vocabulary), channels)
    return VectorInput(joint_vectors(pair, name), channels)


def joint_vectors(pair: KGPair, name: str) -> Tensor:
    """A dense feature of both graphs as unit rows. Sides of different widths get columns of their own."""
    features = [dense_features(graph).get(name) for graph in pair.graphs]
    if name == "names" and None in features:
        return torch.cat(name_features(pair.left, pair.right))
    if features == [None, None]:
        raise InputError(f"the graphs have no modality {name!r}; they share {', '.join(shared_modalities(pair))}")
    sides = [
        found or (pair.links.new_zeros(size, 0), pair.links.new_zeros(size, dtype=torch.bool))
        for found, size in zip(features, pair.sizes, strict=True)
    ]
    left, right = (x.detach().float() for x, _ in sides)
    joint = torch.cat([left, right]) if left.size(1) == right.size(1) else torch.block_diag(left, right)
    joint[~torch.cat([mask for _, mask in sides])] = 0
    return F.normalize(joint, out=joint)


class BagInput(Module):
    """An affine map of sparse counts."""

    def __init__(self, bags: Bags, channels: int, bias: bool = True) -> None:
        super().__init__()
        self.bags = bags
        self.weight = Parameter(torch.randn(bags.num_labels, channels) * (3 * max(bags.num_labels, 1)) ** -0.5)
        self.bias = Parameter(torch.zeros(channels)) if bias else None

    def forward(self, rows: Tensor) -> Tensor:
        total = weighted_sum(self.weight, *self.bags.select(rows))
        return total if self.bias is None else total.addcmul(self.bags.pointer.diff()[rows, None] > 0, self.bias)


class VectorInput(Module):
    """An affine map of fixed vectors. Only the rows that are asked for and have a vector are projected."""

    vectors: Tensor
    mask: Tensor

    def __init__(self, vectors: Tensor, channels: int) -> None:
        super().__init__()
        self.register_buffer("vectors", vectors, persistent=False)
        self.register_buffer("mask", vectors.any(dim=1), persistent=False)
        self.linear = Linear(vectors.size(1), channels)
        torch.nn.init.zeros_(self.linear.bias)

    def forward(self, rows: Tensor) -> Tensor:
        known = self.mask[rows].nonzero()[:, 0]
        projected = self.linear(self.vectors.index_select(0, rows[known]))
        return projected.new_zeros(len(rows), projected.size(1)).index_copy(0, known, projected)


class AttentionInput(Module):
    """MCLEA's graph encoder: a free table under two attention layers with diagonal weights."""

    def __init__(self, pair: KGPair, channels: int, heads: int = 2) -> None:
        super().__init__()
        self.neighbours = neighbour_bags(pair)
        self.table = Parameter(torch.randn(sum(pair.sizes), channels) * sum(pair.sizes) ** -0.5)
        self.convs = ModuleList(DiagonalGATConv(channels, heads) for _ in range(2))

    def forward(self, rows: Tensor) -> Tensor:
        first, last = self.neighbours.hops(rows, 2)
        hidden = F.elu(self.convs[0](self.table, first.edge_index, first.own), inplace=True)
        return self.convs[1](hidden, last.edge_index, last.own)


class ConvolutionInput(Module):
    """Two GCN layers over fixed edge weights, with a ReLU between.

    Args:
        channels: the widths of the input and of each layer. With one width the layers have no weight matrices.
        bags: the input is a learned projection of these. By default it is a free table.
    """

    def __init__(self, neighbours: Bags, channels: Sequence[int], bags: Bags | None = None) -> None:
        super().__init__()
        self.neighbours, self.bags = neighbours, bags
        rows = neighbours.size if bags is None else bags.num_labels
        self.table = Parameter(torch.randn(rows, channels[0]) * max(rows, 1) ** -0.5)
        self.linears = ModuleList(Linear(a, b, bias=False) for a, b in pairwise(channels))

    def forward(self, rows: Tensor) -> Tensor:
        x: Tensor = self.table
        if self.bags is not None:
            x = weighted_sum(x, *self.bags.select(torch.arange(self.bags.size, device=x.device)))
        for layer, hop in enumerate(self.neighbours.hops(rows, 2)):
            edges, _ = sort_edges(hop.edge_index[0], hop.edge_index[1], (len(x), len(hop.own)))
            x = weighted_sum(x.relu() if layer else x, edges, hop.values)
            x = self.linears[layer](x) if self.linears else x
        return x
