import pytest
import torch

from geea_pyg import GEEAHead
from geea_pyg.data import complement
from geea_pyg.evaluation import detection_metrics
from geea_pyg.nn import (
    MCLEA,
    DanglingAware,
    NearestNeighbourClassifier,
    background_ranking_loss,
    marginal_ranking_loss,
    nearest_distance,
)
from geea_pyg.training import TrainConfig, train


def test_losses_by_hand():
    x = torch.zeros(2, 1)
    assert marginal_ranking_loss(x, torch.tensor([[0.5], [2]])) == pytest.approx((0.9 - 0.25) / 2)
    assert background_ranking_loss(x, torch.tensor([[[1.0], [-3]], [[2], [-2]]])) == pytest.approx(0.5)


@pytest.mark.parametrize("method", ["mr", "br"])
@pytest.mark.parametrize("head", [False, True])
def test_labelled_dangling_entities_move_away_from_the_targets(pair, method, head, device):
    pair, distances = pair.to(device), []
    links, dangling = pair.links[:, :100], pair.dangling[0].to(device)
    targets = complement(links[1], 300)
    for weight in (0, 30):
        torch.manual_seed(0)
        model = DanglingAware(MCLEA(pair, {"graph": 32}), pair, dangling, targets, method, weight, refresh=2)
        model = GEEAHead(model, pair, model.channels, fusion=model.fuse) if head else model
        result = train(model, pair, links, config=TrainConfig(epochs=20, learning_rate=0.01))
        distances.append(nearest_distance(result.left[dangling], result.right[targets]).mean())
    assert distances[1] > 1.1 * distances[0]


def test_the_classifier_generalises():
    targets, is_dangling = torch.randn(600, 8), torch.arange(600) % 4 == 0
    sources = torch.where(is_dangling[:, None], torch.randn(600, 8), targets + 0.05 * torch.randn(600, 8))
    classifier = NearestNeighbourClassifier(8)
    classifier.fit(sources[:400], targets, is_dangling[:400])
    assert detection_metrics(classifier.predict(sources[400:], targets), is_dangling[400:], 0.5)["mcc"] > 0.9
