from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from geea_pyg import InputError
from geea_pyg.evaluation import embedding_metrics
from geea_pyg.nn import MCLEA, RAGA
from geea_pyg.training import PRESETS, TrainConfig, embed, train


def fit(name, pair, split, **changes):
    torch.manual_seed(0)
    model = PRESETS[name].build(pair)
    return model, train(model, pair, split.train, split.val, PRESETS[name].change(**changes).config)


@pytest.mark.parametrize("name", ["raga", "raga-geea", "raga-no-rgat", "raga-no-bna"])
def test_training_beats_the_features(pair, name, device):
    pair = pair.to(device)
    split = pair.split()
    results = fit("init-emb", pair, split)[1], fit(name, pair, split, epochs=10)[1]
    before, after = (embedding_metrics(r.left, r.right, split.test, metric="l1")["mrr"] for r in results)
    assert after > before
    assert results[1].history[-1]["loss"] < results[1].history[0]["loss"]


@pytest.mark.parametrize("name", ["raga-geea", "mclea-geea", "sea-neoea"])
def test_repairing_the_test_links_changes_no_weight(pair, name):
    split = pair.split()
    wrong = torch.stack([split.test[0], split.test[1].roll(1)])
    other = replace(pair, links=torch.cat([split.seeds, wrong], 1)), replace(split, test=wrong)
    first, second = fit(name, pair, split, epochs=6)[0], fit(name, *other, epochs=6)[0]
    assert_close(first.state_dict(), second.state_dict(), atol=0, rtol=0)


def test_stops_early_and_restores_the_best_epoch(pair):
    class Worsening(RAGA):
        metric = "cosine"

        def loss(self, batch):
            return -(batch.parts[0]["entity"] - batch.parts[1]["entity"]).abs().mean()

    split, model = pair.split(val_ratio=0.5), Worsening(pair)
    config = TrainConfig(validate_every=1, patience=2, learning_rate=0.02)
    result = train(model, pair, split.train, split.val, config)
    assert len(result.history) == result.best_epoch + 2 < config.epochs
    assert result.history[result.best_epoch - 1]["mrr"] == max(epoch["mrr"] for epoch in result.history)
    assert_close(embed(model), (result.left, result.right))
    restored = embedding_metrics(result.left, result.right, split.val, pair.pools(replace(split, val=split.val[:, :0])))
    assert restored["hits@1"] == result.history[result.best_epoch - 1]["hits@1"] > result.history[-1]["hits@1"]


@pytest.mark.parametrize(("guesses_for", "seen"), [("all", 70), ("head", 50)])
def test_each_link_is_in_one_batch_per_epoch(pair, guesses_for, seen):
    batches = []

    class Watched(MCLEA):
        def loss(self, batch):
            batches.append(batch.links)
            return super().loss(batch)

    config = TrainConfig(epochs=1, batch_size=16, guesses_for=guesses_for)
    train(Watched(pair), pair, pair.links[:, :50], config=config, guesses=pair.links[:, 50:70])
    assert max(batch.size(1) for batch in batches) <= 16
    assert torch.cat(batches, 1)[0].sort().values.equal(pair.links[0, :seen].sort().values)


@pytest.mark.parametrize("changes", [{"bfloat16": True}, {"optimizer": "adagrad", "warmup": 0.15}])
def test_other_settings_learn_too(pair, changes, device):
    pair = pair.to(device)
    history = fit("mclea-geea", pair, pair.split(), epochs=3, **changes)[1].history
    assert history[-1]["loss"] < history[0]["loss"]


def test_no_links_is_refused(pair):
    with pytest.raises(InputError, match="learns from seed links"):
        train(MCLEA(pair), pair, pair.links[:, :0])


@pytest.mark.parametrize("setting", [{"optimizer": "adma"}, {"guesses_for": "haed"}, {"batch_size": 0}, {"warmup": 1}])
def test_a_wrong_setting_is_refused_by_name(setting):
    ((name, value),) = setting.items()
    with pytest.raises(InputError, match=f"{name} .*got '?{value}"):
        TrainConfig(**setting)
