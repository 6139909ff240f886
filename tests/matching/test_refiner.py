"""The refiner's joins and statistics against plain loops and dense matrices."""

import pytest
import torch
from torch.testing import assert_close
from torch_geometric.nn import MessagePassing

from geea_pyg.data import Candidates, build_graph
from geea_pyg.matching import PairRefiner
from geea_pyg.matching.channels.diffusion import diffuse
from geea_pyg.matching.channels.neighbours.join import propose_by_join
from geea_pyg.matching.channels.neighbours.messages import PairGraph
from geea_pyg.matching.config import Effort
from geea_pyg.matching.twins import count_twins
from geea_pyg.matching.view import GraphView

SIZE = 9


@pytest.fixture(params=range(4))
def context(request):
    torch.manual_seed(request.param)
    triples = [[(h, r % 3, t) for h, r, t in torch.randint(SIZE, (20, 3)).tolist()] for _ in range(2)]
    left, right = (torch.rand(SIZE, SIZE) < 0.12).nonzero().T
    views = tuple(GraphView(build_graph(rows, entities=range(SIZE))) for rows in triples)
    return PairGraph(views, Candidates(left, right, torch.randn(len(left)) - 1).shuffled())


def arcs(view):
    dense = torch.zeros(view.num_relations, view.size, view.size)
    return dense.index_put((view.relation, view.head, view.tail), torch.tensor(1.0))


def belief_matrix(context):
    return torch.zeros(SIZE, SIZE).index_put(tuple(context.beliefs.links), context.beliefs.score)


def all_pairs(own_belief=0.0):
    return Candidates(*torch.ones(SIZE, SIZE).nonzero().T, torch.full((SIZE * SIZE,), own_belief))


def test_rivals_and_siblings(context):
    view = context.views[0]
    assert_close(view.rivals, arcs(view).sum(1)[view.relation, view.tail])
    assert_close(view.siblings, arcs(view).sum(2)[view.relation, view.head])


def test_messages_sum_the_beliefs_of_neighbour_pairs(context):
    a, b = (arcs(view).amax(0) for view in context.views)
    refiner = PairRefiner()
    features, _ = refiner(context, all_pairs())
    assert isinstance(refiner, MessagePassing)
    assert_close(features["belief"].expm1(), (a @ belief_matrix(context) @ b.T).flatten())
    assert_close(features["cavity belief"], features["belief"])


def test_a_believed_pair_gets_less_from_its_own_echo(context):
    doubted, believed = (PairRefiner()(context, all_pairs(own))[0]["cavity belief"] for own in (0.0, 0.1))
    assert (believed < doubted)[doubted > 0].all()


def test_relation_counts(context):
    p = belief_matrix(context)
    expected = torch.einsum("rht,hx,ty,sxy->rs", arcs(context.views[0]), p, p, arcs(context.views[1]))
    assert_close(context.relations.together(*torch.ones_like(expected).nonzero().T), expected.flatten())


def test_the_join_proposes_every_open_pair_with_a_witness(context):
    a, b = (arcs(view).amax(0) for view in context.views)
    is_open = torch.rand(2, SIZE) < 0.7
    expected = (a @ belief_matrix(context) @ b.T > 0) & is_open[0][:, None] & is_open[1]
    links = propose_by_join(context.views, context.beliefs, context.relations, *is_open, Effort(from_join=SIZE))
    assert links.unique(dim=1).T.tolist() == expected.nonzero().tolist()


def test_a_pairs_own_code_does_not_come_back_to_it():
    view = GraphView(build_graph([(0, "r", 1), (1, "r", 2), (0, "r", 3)]))
    left, right = diffuse((view, view), Candidates(torch.tensor([0]), torch.tensor([0]), torch.ones(1)))
    assert_close((left.near * right.near).sum(1), torch.tensor([0.0, 1, 0, 1]))
    assert_close((left.middle * right.middle).sum(1), torch.tensor([0.0, 0, 1, 0]))


def test_twins():
    rows = [("hub", "has", leaf) for leaf in "abcde"] + [("c", "in", "x"), ("d", "in", "y"), ("hub", "likes", "e")]
    view, everyone = GraphView(build_graph(rows)), torch.ones(8, dtype=torch.bool)
    assert count_twins(view, [], everyone).tolist() == [2, 2, 2, 2, 1, 1, 2, 2]
    marked_x = [(torch.tensor([6]), torch.tensor([0]))]
    assert count_twins(view, marked_x, everyone).tolist() == [2, 2, 1, 1, 1, 1, 1, 1]
