import pytest
import torch
import torch.nn.functional as F
from scipy.linalg import sqrtm

from geea_pyg.data import Candidates
from geea_pyg.evaluation import (
    fact_metrics,
    frechet_distance,
    prior_reconstruction_error,
    reconstruction_error,
    sample_metrics,
)


def test_fact_metrics_by_hand():
    truth = torch.tensor([[0, 0, 0, 1, 1], [1, 2, 3, 7, 7]])
    rows = [(0, 1, 0.9), (0, 9, 0.8), (0, 2, 0.1), (1, 7, 0.3), (2, 5, 0.6)]
    predicted = Candidates(*(torch.tensor(column) for column in zip(*rows, strict=True)))
    expected = {"recall@2": (1 / 2 + 1) / 2, "precision@2": 1 / 2, "precision": 1 / 3, "recall": 1 / 4, "f1": 2 / 7}
    assert fact_metrics(predicted, truth, k=2) == pytest.approx(expected)


def test_errors_match_their_formulas():
    logits, truth = torch.randn(5, 9), torch.rand(5, 9) < 0.3
    expected = F.binary_cross_entropy_with_logits(logits, truth.float(), reduction="sum") / truth.sum()
    assert prior_reconstruction_error(logits, truth.nonzero().T) == pytest.approx(float(expected))
    assert reconstruction_error(3 * torch.eye(2), torch.tensor([[1.0, 0], [1, 0]])) == pytest.approx(1)


def test_frechet_distance():
    x, y = torch.randn(200, 4), torch.randn(300, 4) @ torch.randn(4, 4) + 1
    a, b = x.T.cov().numpy(), y.T.cov().numpy()
    expected = (x.mean(0) - y.mean(0)).square().sum() + (a + b - 2 * sqrtm(a @ b).real).trace()
    assert frechet_distance(x, y) == pytest.approx(float(expected), rel=1e-4)
    assert frechet_distance(y, y) == pytest.approx(0, abs=1e-6)


def test_copies_and_repeats_do_not_count():
    a, b, c = (frozenset(letter) for letter in "abc")
    assert sample_metrics([a, b, b, c], [a]) == {"novelty": 0.75, "diversity": 0.75, "novel_and_distinct": 0.5}
