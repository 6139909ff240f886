"""Pairs that only vouch for each other."""

import torch

from geea_pyg import KGPair, Task
from geea_pyg.data import Candidates, build_graph
from geea_pyg.matching.grounding import grounded
from geea_pyg.matching.view import views_of


def grounded_rows(edges, roots):
    """Entity n is believed to be entity n of a copy."""
    rows = torch.arange(1 + max(map(max, edges)))
    graph = build_graph([(x, "near", y) for x, y in edges], entities=rows.tolist())
    believed = Candidates(rows, rows, torch.ones(len(rows)))
    views = views_of(Task.of(KGPair(graph, graph, believed.links[:, :0])))
    return grounded(views, believed, torch.isin(rows, torch.tensor(roots))).nonzero()[:, 0].tolist()


def test_trust_spreads_along_a_chain_but_does_not_arise_in_a_circle():
    assert grounded_rows([(0, 1), (2, 1), (2, 3), (4, 5), (5, 6), (6, 4)], roots=[0]) == [0, 1, 2, 3]


def test_trust_does_not_pass_through_a_hub():
    assert grounded_rows([(leaf, 0) for leaf in range(1, 10)], roots=[1]) == list(range(10))
    assert grounded_rows([(leaf, 0) for leaf in range(1, 100)], roots=[1]) == [0, 1]
