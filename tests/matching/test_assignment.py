import pytest
import torch
from scipy.optimize import linear_sum_assignment
from torch.testing import assert_close

from geea_pyg.data import Candidates
from geea_pyg.matching import (
    csls_scores,
    fine_grained_scores,
    greedy_assignment,
    nearest_candidates,
    optimal_assignment,
    stable_assignment,
)

ASSIGNMENTS = [greedy_assignment, stable_assignment, optimal_assignment]


def listed(matrix, density=1.0):
    left, right = (torch.rand_like(matrix) < density).nonzero().T
    return Candidates(left, right, matrix[left, right])


def pairs(candidates):
    return set(map(tuple, candidates.links.T.tolist()))


@pytest.fixture(params=range(5))
def sparse(request):
    torch.manual_seed(request.param)
    return listed(torch.randn(15, 12), density=0.4)


def test_greedy_matches_the_loop(sparse):
    expected = {}
    for x, y in sparse[sparse.score.argsort(descending=True)][: (sparse.score > -0.5).sum()].links.T.tolist():
        if x not in expected and y not in expected.values():
            expected[x] = y
    assert pairs(greedy_assignment(sparse, -0.5)) == set(expected.items())
    assert pairs(stable_assignment(sparse, no_match=-0.5)) == set(expected.items())


def test_stable_leaves_no_blocking_pair(sparse):
    right_score = torch.randn(len(sparse))
    chosen = sparse.among(stable_assignment(sparse, right_score).links)
    left_has = dict(zip(sparse.left[chosen].tolist(), sparse.score[chosen], strict=True))
    right_has = dict(zip(sparse.right[chosen].tolist(), right_score[chosen], strict=True))
    assert len(left_has) == len(right_has) == chosen.sum()
    for (x, y), wish, answer in zip(sparse.links.T.tolist(), sparse.score, right_score, strict=True):
        assert wish <= left_has.get(x, -99) or answer <= right_has.get(y, -99)


def test_optimal_matches_the_dense_solver(sparse):
    gain = torch.zeros(15, 12).index_put((sparse.left, sparse.right), (sparse.score - 0.2).relu())
    links = optimal_assignment(sparse, 0.2)
    assert len(links.left.unique()) == len(links.right.unique()) == len(links)
    assert_close((links.score - 0.2).sum(), gain[linear_sum_assignment(gain, maximize=True)].sum())


@pytest.mark.parametrize("assign", ASSIGNMENTS)
def test_ties_do_not_follow_the_ids(assign):
    links = assign(listed(torch.ones(100, 100)))
    assert len(links) == 100
    assert (links.left == links.right).sum() < 6


@pytest.mark.parametrize("assign", ASSIGNMENTS)
def test_nothing_acceptable(assign):
    assert len(assign(listed(torch.ones(3, 3)), no_match=2)) == 0


def test_rescoring_matches_the_dense_formulas():
    left, right = torch.randn(20, 4), torch.randn(15, 4)
    score = left @ right.T
    hubs = score.topk(3, 1).values.mean(1, keepdim=True) + score.topk(3, 0).values.mean(0)
    found = csls_scores(nearest_candidates(left, right, k=3, metric="dot"), 3)
    assert_close(found.score, (2 * score - hubs)[found.left, found.right])
    assert_close(fine_grained_scores(listed(score)).score.float(), (score.softmax(0) + score.softmax(1)).flatten())


def test_candidates_come_from_the_pools():
    found = nearest_candidates(torch.eye(4), torch.eye(4), (torch.tensor([3, 1]), torch.tensor([1, 3, 2])), k=1)
    assert pairs(found[found.score > 0]) == {(1, 1), (3, 3)}
    assert set(found.left.tolist()) == {1, 3}
    assert set(found.right.tolist()) == {1, 2, 3}
