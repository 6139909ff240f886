"""One graph, indexed for the joins that the refiner runs."""

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg.data import ENTITY, TRIPLES, pair_key, split_key
from geea_pyg.ops import pointers, sort_edges, weighted_sum


class GraphView:
    """A graph's triples in both directions, without self-loops, grouped in two ways.

    An *arc* ``(head, relation, tail)`` is a triple (relation ``2 r``) or its inverse (``2 r + 1``).
    An *edge* ``(source, target)`` is all the arcs between two entities in one direction.
    A *fan* is all the arcs that share a relation and a tail; their heads are rivals for any match.
    """

    def __init__(self, graph: HeteroData) -> None:
        self.size: int = graph[ENTITY].num_nodes
        self.num_relations = 2 * len(graph.relation_ids)
        edge_index, edge_type = graph[TRIPLES].edge_index, graph[TRIPLES].edge_type
        proper = edge_index[0] != edge_index[1]
        (head, tail), relation = edge_index[:, proper], edge_type[proper]
        key, order = pair_key(torch.cat([head, tail]), torch.cat([tail, head])).sort(stable=True)
        self.head, self.tail = split_key(key)
        self.relation = torch.cat([2 * relation, 2 * relation + 1])[order]

        self.edge_key, self.edge_of = key.unique_consecutive(return_inverse=True)
        self.num_edges = len(self.edge_key)
        self.source, self.target = split_key(self.edge_key)
        self.arc_pointer = pointers(self.edge_of, self.num_edges)
        self.degree = torch.bincount(self.source, minlength=self.size).float()
        self._adjacency, _ = sort_edges(self.target, self.source, (self.size, self.size))

        _, self.fan_of, fan_size = pair_key(self.tail, self.relation).unique(return_inverse=True, return_counts=True)
        self.arcs_by_fan = self.fan_of.argsort(stable=True)
        self.rivals = fan_size[self.fan_of].float()
        # Seen from the other end: the tails that share this arc's head and relation.
        self.siblings = self.rivals[order.argsort().roll(len(head))[order]]

    def spread(self, x: Tensor, weight: Tensor) -> Tensor:
        """For each entity, the sum of its neighbours' rows of ``x``, with one ``weight`` per edge."""
        return weighted_sum(x, self._adjacency, weight)


Views = tuple[GraphView, GraphView]
