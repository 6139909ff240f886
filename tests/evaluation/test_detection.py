import numpy as np
import pytest
import torch

from geea_pyg.data import Candidates
from geea_pyg.evaluation import best_threshold, detection_metrics, two_step_metrics


@pytest.mark.parametrize("seed", range(3))
def test_metrics_match_their_definitions_with_ties(seed):
    torch.manual_seed(seed)
    truth = torch.rand(60) < 0.3
    score = (torch.randn(60) + truth).round()
    above = score[truth][:, None] - score[~truth]
    metrics = detection_metrics(score, truth, 1)
    assert metrics["auroc"] == pytest.approx(((above.sign() + 1) / 2).mean())
    assert metrics["mcc"] == pytest.approx(np.corrcoef(score >= 1, truth)[0, 1])
    assert metrics["precision"] == pytest.approx(truth[score >= 1].float().mean())
    assert metrics["recall"] == pytest.approx((score >= 1)[truth].float().mean())
    best = detection_metrics(score, truth, best_threshold(score, truth))["mcc"]
    assert best == max(detection_metrics(score, truth, level)["mcc"] for level in score.tolist())


def test_calling_everything_dangling_has_a_high_f1_and_no_skill():
    metrics = detection_metrics(torch.ones(10), torch.arange(10) < 6, 0.5)
    assert (metrics["f1"], metrics["f1_all_dangling"], metrics["mcc"], metrics["auroc"]) == (0.75, 0.75, 0, 0.5)
    with pytest.raises(ValueError, match="both dangling and matchable"):
        detection_metrics(torch.ones(2), torch.ones(2, dtype=torch.bool), 0)


def test_two_steps_count_missed_dangling_and_rejected_matchable():
    predicted = Candidates(torch.tensor([0, 1, 9]), torch.tensor([0, 2, 3]), torch.ones(3))
    assert two_step_metrics(predicted, torch.arange(4).repeat(2, 1)) == {
        "precision": 1 / 3,
        "recall": 1 / 4,
        "f1": 2 / 7,
    }
