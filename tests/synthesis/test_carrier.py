import torch

from geea_pyg.data import Candidates, KGPair, build_graph
from geea_pyg.synthesis.carrier import Carrier


def test_a_source_may_be_asked_about_twice():
    graph = build_graph([("a", "r", "b"), ("a", "s", "c")])
    rows, relations = torch.arange(3), torch.arange(4)
    pair = KGPair(graph, graph, rows.repeat(2, 1))
    same = Candidates(rows, rows, torch.ones(3)), Candidates(relations, relations, torch.ones(4))
    carried = Carrier(pair, *same, side=1, hidden=rows[:0]).arcs_to(
        torch.tensor([0, 0, 0, 1]), torch.tensor([2, 1, 2, 2])
    )
    assert carried.relations.toarray().tolist() == [[0, 0, 1, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]]
    assert carried.arc.tolist() == [1, 0, 1, -1]
