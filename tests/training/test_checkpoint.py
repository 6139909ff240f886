import copy
from dataclasses import replace

import pytest
import torch
from safetensors.torch import save_file
from torch.testing import assert_close

from geea_pyg import InputError, demo_pair
from geea_pyg.data import TRIPLES
from geea_pyg.training import PRESETS, Stepper, checkpoint, embed, load_weights, train


def fit(pair, path, name="mclea-geea", seed=0, split_seed=0, **changes):
    torch.manual_seed(seed)
    preset, split = PRESETS[name].change(**{"epochs": 6, "batch_size": 40} | changes), pair.split(seed=split_seed)
    return train(preset.build(pair), pair, split.train, split.val, preset.config, checkpoint=path)


def test_an_interrupted_run_resumes_to_the_same_weights(pair, tmp_path, monkeypatch):
    whole = fit(pair, None)
    step, epochs = Stepper.__call__, []

    def interrupted(self, links, epoch, head_links):
        epochs.append(epoch)
        if epochs == [0, 0, 1, 1, 2, 2, 3, 3]:
            raise KeyboardInterrupt
        return step(self, links, epoch, head_links)

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(Stepper, "__call__", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fit(pair, tmp_path / "run.safetensors")
    resumed = fit(pair, tmp_path / "run.safetensors", seed=1)
    assert epochs[8:] == [3, 3, 4, 4, 5, 5]
    assert [epoch["loss"] for epoch in resumed.history] == [epoch["loss"] for epoch in whole.history]
    assert_close((resumed.left, resumed.best_epoch), (whole.left, whole.best_epoch), atol=0, rtol=0)


@pytest.mark.parametrize("name", ["mclea-geea", "raga", "sea-neoea", "gcn-align"])
def test_weights_load_into_a_fresh_model_on_the_cpu(pair, tmp_path, name, device):
    result = fit(pair.to(device), tmp_path / "run", name)
    model = PRESETS[name].build(pair)
    load_weights(model, pair, tmp_path / "run")
    assert_close(embed(model), (result.left, result.right), check_device=False, atol=1e-4, rtol=1e-3)


def test_a_checkpoint_for_something_else_is_refused_by_name_and_kept(pair, tmp_path):
    path = tmp_path / "run"
    fit(pair, path, epochs=1)
    saved = path.read_bytes()
    rewired = replace(pair, right=copy.copy(pair.right))
    rewired.right[TRIPLES].edge_index = pair.right[TRIPLES].edge_index.flip(0)
    for other, options, message in [
        (demo_pair(200), {}, "another left graph .entities: 300 then, 200 now"),
        (rewired, {}, "another right graph .same size, other content"),
        (pair, {"name": "eva-geea"}, "another model .encoder: MCLEA then, EVA now"),
        (pair, {"split_seed": 1}, "another split of links"),
        (pair, {"learning_rate": 1.0}, "another configuration .learning_rate"),
    ]:
        with pytest.raises(InputError, match=message):
            fit(other, path, **options)
    assert path.read_bytes() == saved


def test_a_failed_write_keeps_the_last_checkpoint(pair, tmp_path, monkeypatch):
    fit(pair, tmp_path / "run", epochs=1)
    saved = (tmp_path / "run").read_bytes()

    def fill_the_disk(tensors, path, metadata):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("safetensors.torch.save_file", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        fit(pair, tmp_path / "run", epochs=2)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [saved]


def test_other_files_are_never_overwritten(pair, write, tmp_path):
    with pytest.raises(InputError, match="another kind of file"):
        fit(pair, write("notes.txt", "mine"))
    assert (tmp_path / "notes.txt").read_text() == "mine"
    save_file({}, tmp_path / "newer", {"geea_pyg": '{"format": 3}'})
    with pytest.raises(InputError, match="upgrade"):
        fit(pair, tmp_path / "newer")
