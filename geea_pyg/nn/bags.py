"""Sparse per-entity lists (relations, attribute keys, neighbours) over both graphs, the left rows first."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import Module
from torch_geometric import EdgeIndex

from geea_pyg.data import ATTRIBUTE, ATTRIBUTES, TRIPLES, KGPair, pair_key, split_key
from geea_pyg.ops import expand_ranges, pointers, segment_sum


class Hop(NamedTuple):
    """The edges of one layer: ``own`` is where its targets lie among its sources, ``values`` has one per edge."""

    edge_index: Tensor
    own: Tensor
    values: Tensor


class Bags(Module):
    """For each of ``size`` entities, some of ``num_labels`` labels, each with a value."""

    pointer: Tensor
    labels: Tensor
    values: Tensor

    def __init__(self, entity: Tensor, label: Tensor, values: Tensor, size: int, num_labels: int) -> None:
        super().__init__()
        self.size, self.num_labels = size, num_labels
        order = entity.argsort(stable=True)
        self.register_buffer("pointer", pointers(entity, size), persistent=False)
        self.register_buffer("labels", label[order], persistent=False)
        self.register_buffer("values", values[order], persistent=False)

    @torch.compiler.disable
    def select(self, rows: Tensor) -> tuple[EdgeIndex, Tensor]:
        """Edges from labels to the positions of ``rows``, sorted as ``weighted_sum`` takes them, and their values."""
        row, position = expand_ranges(self.pointer, rows)
        edges = torch.stack([self.labels[position], row])
        return EdgeIndex(edges, sparse_size=(self.num_labels, len(rows)), sort_order="col"), self.values[position]

    def hops(self, rows: Tensor, layers: int, fanout: int | None = None) -> list[Hop]:
        """Where the labels are neighbours: just the edges that ``rows`` depend on, layer by layer.

        The first layer reads all entities, and the last one writes ``rows``. With ``fanout``, an entity that has more
        edges than that gets that many, drawn evenly from a random start.
        """
        hops = []
        for layer in reversed(range(layers)):
            target, position = expand_ranges(self.pointer, rows)
            if fanout is not None:
                count = self.pointer.diff()[rows]
                turned = (position + (torch.rand(len(rows), device=rows.device) * count).long()[target]) % count[target]
                keep = turned * fanout % count[target] < fanout
                target, position = target[keep], position[keep]
            source, own = self.labels[position], rows
            if layer:
                needed = torch.bincount(torch.cat([source, own]), minlength=self.size) > 0
                place, rows = needed.cumsum(0) - 1, needed.nonzero()[:, 0]
                source, own = place[source], place[own]
            hops.append(Hop(torch.stack([source, target]), own, self.values[position]))
        return hops[::-1]


def joint_triples(pair: KGPair) -> Tensor:
    """``[3, n]``: head, relation and tail, with the right graph's entities and relations after the left's."""
    left, right = (
        torch.stack([g[TRIPLES].edge_index[0], g[TRIPLES].edge_type, g[TRIPLES].edge_index[1]]) for g in pair.graphs
    )
    shift = right.new_tensor([pair.sizes[0], len(pair.left.relation_ids), pair.sizes[0]])
    return torch.cat([left, right + shift.unsqueeze(1)], dim=1)


def count_relations(pair: KGPair) -> int:
    return sum(len(graph.relation_ids) for graph in pair.graphs)


def joint_attributes(pair: KGPair) -> tuple[Tensor, Tensor, int]:
    """Each attribute triple's entity and key, numbered likewise, and the number of keys."""
    left, right = (graph[ATTRIBUTES].edge_index for graph in pair.graphs)
    keys = [graph[ATTRIBUTE].num_nodes for graph in pair.graphs]
    entity, key = torch.cat([left, right + right.new_tensor([[pair.sizes[0]], [keys[0]]])], dim=1)
    return entity, key, sum(keys)


def _counted(entity: Tensor, label: Tensor, size: int, num_labels: int, vocabulary: int | None) -> Bags:
    """Bags of how often each label occurs, keeping the ``vocabulary`` most frequent labels and any tied with them."""
    frequency = torch.bincount(label, minlength=num_labels)
    kept = frequency >= (frequency.topk(vocabulary).values[-1] if vocabulary and vocabulary < num_labels else 0)
    key, count = pair_key(entity, (kept.cumsum(0) - 1)[label])[kept[label]].unique(return_counts=True)
    return Bags(*split_key(key), count.float(), size, int(kept.sum()))


def relation_bags(pair: KGPair, vocabulary: int | None = None, directed: bool = False) -> Bags:
    """How many triples of each relation an entity is in; if ``directed``, as head and as tail apart."""
    head, relation, tail = joint_triples(pair)
    count = count_relations(pair)
    labels = torch.cat([relation, relation + count * directed])
    return _counted(torch.cat([head, tail]), labels, sum(pair.sizes), count * (1 + directed), vocabulary)


def attribute_bags(pair: KGPair, vocabulary: int | None = None) -> Bags:
    """Which attribute keys an entity has."""
    entity, key, count = joint_attributes(pair)
    entity, key = split_key(pair_key(entity, key).unique())
    return _counted(entity, key, sum(pair.sizes), count, vocabulary)


def neighbour_bags(pair: KGPair, weights: Tensor | None = None) -> Bags:
    """Each entity's neighbours and itself, with the entries of ``D^-1/2 (A + I) D^-1/2`` as values.

    ``A`` adds up, over the triples between two different entities, ``weights`` ``[2, triples]``: what the head
    takes from the tail, and the tail from the head. By default all are 1.
    """
    (head, _, tail), size = joint_triples(pair), sum(pair.sizes)
    loops = torch.arange(size, device=head.device)
    weights = (head != tail).float().expand(2, -1) * (1 if weights is None else weights)
    key, slot = pair_key(torch.cat([head, tail, loops]), torch.cat([tail, head, loops])).unique(return_inverse=True)
    weight = segment_sum(torch.cat([weights.flatten(), weights.new_ones(size)]), slot, len(key))
    entity, neighbour = split_key(key)
    scale = segment_sum(weight, entity, size).rsqrt()
    return Bags(entity, neighbour, weight * scale[entity] * scale[neighbour], size, size)


def arc_bags(pair: KGPair) -> Bags:
    """Each entity's neighbour in each of its triples, with the directed relation as the value."""
    (head, relation, tail), size = joint_triples(pair), sum(pair.sizes)
    directed = torch.cat([relation, relation + count_relations(pair)])
    return Bags(torch.cat([head, tail]), torch.cat([tail, head]), directed, size, size)
