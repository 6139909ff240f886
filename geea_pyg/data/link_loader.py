"""Mini-batches for graphs that are too large for one pass: both graphs, sampled around the same links."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch_geometric.data import Data, HeteroData

from geea_pyg.data.directed import directed_triples
from geea_pyg.data.graph import ENTITY, dense_features
from geea_pyg.data.pair import KGPair, check_links
from geea_pyg.errors import InputError
from geea_pyg.ops import expand_ranges, pointers, segment_rank


class LinkBatch(NamedTuple):
    """A batch of links, and each graph around its ends of them.

    Attributes:
        left, right: ``Data`` with ``n_id``, the entity behind each node; ``edge_index`` and ``edge_type``, which hold
            the sampled triples in both directions, numbered as by :func:`directed_triples`; and the dense features.
        links: ``[2, n]`` as rows of the whole graphs, which is what the head takes.
        local_links: the same as nodes of ``left`` and ``right``, for your own loss.
    """

    left: Data
    right: Data
    links: Tensor
    local_links: Tensor

    @property
    def n_id(self) -> tuple[Tensor, Tensor]:
        return self.left.n_id, self.right.n_id


class LinkLoader:
    """Yields each link once per pass, in a :class:`LinkBatch` that holds both of its ends and their neighbourhoods.

    Two independent samples of the graphs would share almost no link. It runs in torch, on the pair's device.

    Args:
        pair: the graphs. Its links are never read.
        links: ``[2, n]``, the training links.
        num_neighbors: per hop, the most triples that are followed from an entity; -1 for all.
        batch_size: the most links in a batch.
        shuffle: draw a new order for each pass.
    """

    def __init__(
        self,
        pair: KGPair,
        links: Tensor,
        num_neighbors: Sequence[int] = (10, 10),
        batch_size: int = 512,
        shuffle: bool = True,
    ) -> None:
        check_links(links, pair.sizes)
        if batch_size < 1:
            raise InputError(f"batch_size must be at least 1, got {batch_size}")
        self.links, self.batch_size, self.shuffle = links.to(pair.links.device), batch_size, shuffle
        self._samplers = [_Sampler(graph, num_neighbors) for graph in pair.graphs]

    def __len__(self) -> int:
        return math.ceil(self.links.size(1) / self.batch_size)

    def __iter__(self) -> Iterator[LinkBatch]:
        count, device = self.links.size(1), self.links.device
        order = torch.randperm(count, device=device) if self.shuffle else torch.arange(count, device=device)
        for rows in order.split(self.batch_size) if count else ():
            links = self.links[:, rows]
            left, right = (sampler(ends) for sampler, ends in zip(self._samplers, links, strict=True))
            local = [torch.searchsorted(side.n_id, ends) for side, ends in zip((left, right), links, strict=True)]
            yield LinkBatch(left, right, links, torch.stack(local))


class _Sampler:
    def __init__(self, graph: HeteroData, num_neighbors: Sequence[int]) -> None:
        self.arcs, self.num_neighbors, self.features = directed_triples(graph), num_neighbors, dense_features(graph)
        self.by_head = self.arcs.head.argsort(stable=True)
        self.pointer = pointers(self.arcs.head, graph[ENTITY].num_nodes)

    def __call__(self, entities: Tensor) -> Data:
        head, relation, tail, _ = self.arcs
        n_id = frontier = entities.unique()
        followed = [head[:0]]
        for most in self.num_neighbors:
            owner, position = expand_ranges(self.pointer, frontier)
            if most >= 0:
                position = position[segment_rank(torch.rand(len(owner), device=owner.device), owner) < most]
            followed.append(self.by_head[position])
            reached = tail[followed[-1]].unique()
            frontier = reached[~torch.isin(reached, n_id)]
            n_id = torch.cat([n_id, frontier])
        n_id, num_triples = n_id.sort().values, len(head) // 2
        triples = (torch.cat(followed) % max(num_triples, 1)).unique()
        arcs = torch.cat([triples, triples + num_triples])
        edge_index = torch.searchsorted(n_id, torch.stack([head[arcs], tail[arcs]]))
        features = {name: x[n_id].where(mask[n_id, None], 0) for name, (x, mask) in self.features.items()}
        return Data(n_id=n_id, num_nodes=len(n_id), edge_index=edge_index, edge_type=relation[arcs], **features)
