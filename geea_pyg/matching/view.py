"""One graph, indexed for the joins that the channels run."""

from weakref import WeakKeyDictionary

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg.data import ENTITY, TRIPLES, Task, directed_triples, pair_key, split_key, vocabulary_mask
from geea_pyg.ops import pointers, sort_edges, weighted_sum


class GraphView:
    """A graph's triples in both directions, without self-loops and RDF's own terms, grouped in two ways.

    An *arc* ``(head, relation, tail)`` is a ``triple`` of the graph or its inverse.
    An *edge* ``(source, target)`` is all the arcs between two entities in one direction.
    A *fan* is all the arcs that share a relation and a tail; their heads are rivals for any match.
    """

    def __init__(self, graph: HeteroData) -> None:
        self.size: int = graph[ENTITY].num_nodes
        ends = graph[TRIPLES].edge_index
        proper = (ends[0] != ends[1]) & ~vocabulary_mask(graph)[ends].any(0)
        head, relation, tail, self.num_relations = directed_triples(graph, proper)
        key, order = pair_key(head, tail).sort(stable=True)
        self.head, self.tail = split_key(key)
        self.relation, self.triple = relation[order], proper.nonzero()[:, 0].repeat(2)[order]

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
        self.siblings = self.rivals[order.argsort().roll(len(head) // 2)[order]]

    def spread(self, x: Tensor, weight: Tensor) -> Tensor:
        """For each entity, the sum of its neighbours' rows of ``x``, with one ``weight`` per edge."""
        return weighted_sum(x, self._adjacency, weight)


Views = tuple[GraphView, GraphView]
_views: WeakKeyDictionary[Task, Views] = WeakKeyDictionary()


def views_of(task: Task) -> Views:
    """Both graphs' views, which all channels of a task share."""
    if task not in _views:
        _views[task] = GraphView(task.left), GraphView(task.right)
    return _views[task]


def has_structure(task: Task) -> bool:
    """Whether both graphs have edges to compare."""
    return all(view.num_edges for view in views_of(task))
