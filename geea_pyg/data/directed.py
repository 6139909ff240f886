"""Directed relations: the one place that knows how a relation and its direction share a number."""

from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg.data.graph import TRIPLES

_Number = TypeVar("_Number", int, Tensor)


class DirectedTriples(NamedTuple):
    """A graph's triples followed by their inverses, and the number of directed relations."""

    head: Tensor
    relation: Tensor
    tail: Tensor
    num_relations: int


def directed_triples(graph: HeteroData, keep: Tensor | None = None) -> DirectedTriples:
    """Each triple in both directions. Relation ``r`` becomes ``2 r``, and its inverse ``2 r + 1``.

    Args:
        graph: a knowledge graph.
        keep: a mask of the triples to take; by default all.
    """
    rows = slice(None) if keep is None else keep
    (head, tail), relation = graph[TRIPLES].edge_index[:, rows], graph[TRIPLES].edge_type[rows]
    directed = both_ways(relation)
    return DirectedTriples(torch.cat([head, tail]), directed, torch.cat([tail, head]), 2 * len(graph.relation_ids))


def both_ways(relation: Tensor) -> Tensor:
    """The directed relations of these ``edge_type`` values, followed by their inverses along the last axis."""
    return torch.cat([2 * relation, 2 * relation + 1], dim=-1)


def base_relation(directed: _Number) -> _Number:
    """The ``edge_type`` of a directed relation."""
    return directed // 2


def is_inverse(directed: Tensor | int) -> Any:
    """Whether a directed relation leads from a triple's tail to its head."""
    return directed % 2 == 1
