import pytest

from geea_pyg import Task


@pytest.fixture(scope="session")
def task(pair):
    return Task.of(pair, pair.split())


@pytest.fixture(scope="session")
def auc():
    def chance_that_a_true_pair_scores_higher(score, is_true):
        return float((score[is_true, None] - score[~is_true]).sign().mean()) / 2 + 0.5

    return chance_that_a_true_pair_scores_higher
