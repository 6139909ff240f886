"""Both constraints against an enumeration of all sets of links."""

from itertools import product

import pytest
import torch
from torch.testing import assert_close

from geea_pyg.data import Candidates
from geea_pyg.matching import ManyToOne, OneToOne
from geea_pyg.matching.constraints import ManyToMany

TREE = torch.tensor([[0, 0, 1, 1, 2, 3, 3], [0, 1, 1, 2, 1, 3, 2]])
FULL = torch.ones(3, 3).nonzero().T
pytestmark = pytest.mark.parametrize(
    ("constraint", "sides"),
    [(OneToOne(), (0, 1)), (ManyToOne(0), (0,)), (ManyToOne(1), (1,)), (ManyToMany(), ())],
    ids=["one-to-one", "many-to-one", "one-to-many", "many-to-many"],
)


def keeps_the_rule(links, sides):
    return all(len(links[side].unique()) == links.size(1) for side in sides)


def allowed_sets(links, sides):
    subsets = torch.tensor(list(product([False, True], repeat=links.size(1))))
    return subsets[torch.tensor([keeps_the_rule(links[:, subset], sides) for subset in subsets])].float()


def test_balanced_probabilities_are_the_marginals(constraint, sides):
    # One-to-one is exact only without cycles.
    links = TREE if len(sides) == 2 else FULL
    sets = allowed_sets(links, sides)
    for score in torch.randn(5, links.size(1)):
        found = constraint.balance(Candidates(*links, score)).log_odds.sigmoid()
        assert_close(found, (sets @ score).softmax(0) @ sets, atol=2e-3, rtol=0)


def test_assignment_gives_the_allowed_set_with_the_best_pairs_first(constraint, sides):
    sets = allowed_sets(FULL, sides)
    for score in torch.rand(10, 9):
        # Each pair outweighs all worse ones together.
        worth = (2.0 ** score.argsort().argsort()).where(score > 0.3, -1)
        pairs = Candidates(*FULL, score)
        assert pairs.among(constraint.assign(pairs, 0.3).links).equal(sets[(sets @ worth).argmax()].bool())


def test_an_entity_is_free_if_one_more_link_keeps_the_rule(constraint, sides):
    links = torch.tensor([[0, 2], [1, 0]])
    left, right = constraint.free(links, (3, 3))
    expected = [keeps_the_rule(torch.cat([links, new[:, None]], dim=1), sides) for new in FULL.T]
    assert (left[FULL[0]] & right[FULL[1]]).tolist() == expected


def test_a_link_is_admissible_if_it_clashes_with_no_other(constraint, sides):
    links = torch.tensor([[0, 0, 1, 2, 3], [0, 1, 2, 2, 3]])
    expected = [all(keeps_the_rule(links[:, [a, b]], sides) for b in range(5) if b != a) for a in range(5)]
    assert constraint.admissible(links).tolist() == expected


def test_normalising_only_scales_down_what_exceeds_one(constraint, sides):
    much, little = (Candidates(*FULL, low + 0.2 * torch.rand(9)) for low in (0.5, 0.1))
    scaled = constraint.normalise(much).score.view(3, 3)
    assert scaled.min() > 0.2
    assert all(scaled.sum(1 - side).max() < 1 + 1e-6 for side in sides)
    assert constraint.normalise(little).score.equal(little.score)


def test_selection_takes_the_longest_start_that_keeps_the_precision(constraint, sides):
    for score in 0.4 + 0.6 * torch.rand(10, 9):
        pairs = Candidates(*FULL, score)
        best = constraint.assign(pairs, 0.55).score.sort(descending=True).values
        count = max(n for n in range(len(best) + 1) if not n or best[:n].mean() >= 0.87)
        assert constraint.select(pairs, 0.87, 0.55).score.equal(best[:count])
