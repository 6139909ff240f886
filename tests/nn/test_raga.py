import pytest
import torch
from torch.testing import assert_close

from geea_pyg import RAGA, GEEAHead, KGPair
from geea_pyg.data import build_graph, name_features
from geea_pyg.nn import NearestNegativeLoss, l1_margin_loss, nearest_negatives


@pytest.mark.parametrize(("options", "width"), [({}, 432), ({"relation_channels": 0}, 32), ({"gcn_layers": 0}, 432)])
def test_every_weight_of_each_variant_learns(pair, options, width, device):
    pair = pair.to(device)
    model = RAGA(*name_features(*pair.graphs, 16), **options)
    with torch.device("meta"):
        left, right = model(*pair.graphs)
        NearestNegativeLoss()(left, right, pair.links, 0).backward()
    assert left.shape == right.shape == (300, width) == (300, model.out_channels)
    assert all(parameter.grad.abs().sum() > 0 for parameter in model.parameters())


def test_init_emb_returns_the_features(pair):
    features = name_features(*pair.graphs)
    assert_close(RAGA(*features, 0, 0, False)(*pair.graphs), features)


def test_negatives_are_the_nearest_wrong_entities():
    left, right = torch.randn(12, 4), torch.randn(10, 4)
    links = torch.tensor([[0, 5], [3, 1]])
    right[3] = left[0] + 0.01
    z = torch.cat([left, right])
    expected = set()
    for link, (x, y) in enumerate([(0, 15), (5, 13)]):
        for end in (x, y):
            for graph in (range(12), range(12, 22)):
                nearest = sorted(set(graph) - {x, y}, key=lambda other: (z[end] - z[other]).abs().sum())
                expected |= {(link, end, other) for other in nearest[:3]}
    assert set(map(tuple, nearest_negatives(left, right, links, 3).T.tolist())) == expected


def test_margin_loss_matches_its_formula():
    left, right = (torch.randn(12, 4, requires_grad=True) for _ in range(2))
    links = torch.tensor([[0, 5, 7], [3, 1, 2]])
    link, end, negative = negatives = nearest_negatives(left, right, links)
    z = torch.cat([left, right])
    true = (left[links[0]] - right[links[1]]).abs().sum(1)
    expected = (1 + true[link] - (z[end] - z[negative]).abs().sum(1)).relu().mean()
    loss = l1_margin_loss(left, right, links, negatives, margin=1)
    assert_close(loss, expected)
    assert_close(torch.autograd.grad(loss, (left, right)), torch.autograd.grad(expected, (left, right)))


def test_one_seed_and_a_hub_give_a_finite_step():
    left = build_graph([("hall", "has", f"stall {i}") for i in range(40)])
    right = build_graph([("a", "r", "b"), ("a", "r", "c")])
    pair = KGPair(left, right, torch.tensor([[0], [0]]))
    model = RAGA(*name_features(left, right))
    head = GEEAHead(model, pair, model.out_channels)
    out = head(left, right, links=pair.links)
    (NearestNegativeLoss()(out.left, out.right, pair.links, 0) + out.loss).backward()
    assert all(parameter.grad.isfinite().all() for parameter in head.parameters())
