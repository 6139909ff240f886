"""``format_1.safetensors`` was written by release 0.1.0: ``fit(build(), path, 3)``, after ``torch.manual_seed(0)``."""

import shutil
from pathlib import Path

import pytest
import torch

from geea_pyg import GEEAHead, KGPair
from geea_pyg.data import build_graph
from geea_pyg.nn import MCLEA
from geea_pyg.training import TrainConfig, load_weights, train

GRAPH = build_graph([(i, f"r{i % 3}", (i * i + 1) % 20) for i in range(20)], [(i, f"k{i % 4}", i) for i in range(20)])
PAIR = KGPair(GRAPH, GRAPH, torch.arange(20).repeat(2, 1))
RELEASED = Path(__file__).with_name("format_1.safetensors")
# Of those three epochs, and of two more after the release resumed from the file.
LOSSES = [40.8343, 40.2529, 39.6708, 39.0836, 38.502]


def build(**options):
    encoder = MCLEA(PAIR, {"graph": 4, "attributes": 3})
    sizes = {"hidden_channels": [4], "latent_channels": 2, "decoder_channels": [3]}
    return GEEAHead(encoder, PAIR, encoder.channels, fusion=encoder.fuse, **sizes, **options)


def fit(head, path, epochs):
    config = TrainConfig(epochs=epochs, patience=None, bfloat16=False)
    return train(head, PAIR, PAIR.links[:, :8], PAIR.links[:, 8:12], config, checkpoint=path)


def test_todays_head_computes_what_the_released_one_did():
    heads = build(), build(posterior=False)
    for head in heads:
        load_weights(head, PAIR, RELEASED)
    translated = [head.translate(head.eval().model()[0]) for head in heads]
    torch.testing.assert_close(*translated)


def test_the_papers_head_resumes_as_the_release_would_have(tmp_path):
    history = fit(build(posterior=False), shutil.copy(RELEASED, tmp_path), 5).history
    assert [epoch["loss"] for epoch in history] == pytest.approx(LOSSES, rel=1e-4)


def test_todays_head_resumes_and_starts_to_guess(tmp_path):
    head, path = build(), shutil.copy(RELEASED, tmp_path)
    history = fit(head, path, 15).history
    assert [epoch["loss"] for epoch in history[:3]] == pytest.approx(LOSSES[:3], rel=1e-4)
    assert len(fit(head, path, 16).history) == 16
    head.posterior.update(*(torch.eye(20),) * 2)
    assert head.posterior.guesses.equal(PAIR.links[:, 8:])
