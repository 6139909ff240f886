from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from geea_pyg.evaluation import embedding_metrics
from geea_pyg.training import PRESETS, embed, train


def fit(name, pair, split, **changes):
    torch.manual_seed(0)
    model, objective = PRESETS[name].build(pair)
    return model, train(model, objective, pair, split.train, split.val, replace(PRESETS[name].config, **changes))


@pytest.mark.parametrize("name", ["raga", "raga-geea", "raga-no-rgat", "raga-no-bna"])
def test_training_beats_the_features(pair, name, device):
    pair = pair.to(device)
    split = pair.split()
    results = fit("init-emb", pair, split)[1], fit(name, pair, split, epochs=10)[1]
    before, after = (embedding_metrics(r.left, r.right, split.test, metric="l1")["mrr"] for r in results)
    assert after > before
    assert results[1].history[-1]["loss"] < results[1].history[0]["loss"]


def test_repairing_the_test_links_changes_no_weight(pair):
    split = pair.split()
    wrong = torch.stack([split.test[0], split.test[1].roll(1)])
    other = replace(pair, links=torch.cat([split.seeds, wrong], 1)), replace(split, test=wrong)
    first, second = fit("raga-geea", pair, split, epochs=6)[0], fit("raga-geea", *other, epochs=6)[0]
    assert_close(first.state_dict(), second.state_dict(), atol=0, rtol=0)


def test_stops_early_and_restores_the_best_epoch(pair):
    split = pair.split(val_ratio=0.5)
    model, _ = PRESETS["raga"].build(pair)

    def push_apart(left, right, links, epoch):
        return -(left - right).abs().mean()

    config = replace(PRESETS["raga"].config, metric="cosine", validate_every=1, patience=2, learning_rate=0.02)
    result = train(model, push_apart, pair, split.train, split.val, config)
    assert len(result.history) == result.best_epoch + 2 < config.epochs
    assert result.history[result.best_epoch - 1]["mrr"] == max(epoch["mrr"] for epoch in result.history)
    assert_close(embed(model, pair), (result.left, result.right))
    restored = embedding_metrics(result.left, result.right, split.val, pair.pools(replace(split, val=split.val[:, :0])))
    assert restored["hits@1"] == result.history[result.best_epoch - 1]["hits@1"] > result.history[-1]["hits@1"]
