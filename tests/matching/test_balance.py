from itertools import product

import pytest
import torch
from torch.testing import assert_close

from geea_pyg.data import Candidates
from geea_pyg.matching import propagate_beliefs, sinkhorn


def test_sinkhorn_matches_the_dense_iteration():
    kernel = torch.randn(6, 5, dtype=torch.double).exp() * (torch.rand(6, 5) < 0.7)
    left, right = kernel.nonzero().T
    v = torch.ones(5, dtype=torch.double)
    for _ in range(100):
        u = 1 / (1 + kernel @ v)
        v = 1 / (1 + u @ kernel)
    balanced = sinkhorn(Candidates(left, right, 0.1 * kernel[left, right].log() + 3), temperature=0.1, no_match=3)
    assert_close(balanced.score, (u[:, None] * kernel * v)[left, right])


@pytest.mark.parametrize("seed", range(4))
def test_belief_propagation_is_exact_on_a_tree(seed):
    torch.manual_seed(seed)
    pairs = Candidates(torch.tensor([0, 0, 1, 1, 2, 3]), torch.tensor([0, 1, 1, 2, 1, 3]), torch.randn(6))
    subsets = torch.tensor(list(product([False, True], repeat=6)))
    one_to_one = [all(len(end[on].unique()) == on.sum() for end in pairs.links) for on in subsets]
    matchings = subsets[torch.tensor(one_to_one)].float()
    exact = (matchings @ pairs.score).softmax(0) @ matchings
    assert_close(propagate_beliefs(pairs).log_odds.sigmoid(), exact, atol=1e-3, rtol=0)


def test_huge_scores_stay_finite_and_ordered():
    pairs = Candidates(torch.tensor([0, 0, 1]), torch.tensor([0, 1, 2]), torch.tensor([60.0, 35, -900]))
    for probability in (propagate_beliefs(pairs).log_odds.sigmoid(), sinkhorn(pairs).score):
        assert 1 >= probability[0] > 0.9 > 0.1 > probability[1] >= probability[2] >= 0
