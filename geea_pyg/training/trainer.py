"""The one training loop, for any model with or without the head."""

import math
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module
from tqdm.auto import tqdm

from geea_pyg.data import Candidates, KGPair, check_links, complement
from geea_pyg.errors import InputError
from geea_pyg.evaluation import candidate_metrics
from geea_pyg.nn import ModuleEncoder
from geea_pyg.ops import Metric, agreed, average_, own_share, ranks, top_k
from geea_pyg.training.checkpoint import Checkpoint, Progress
from geea_pyg.training.config import TrainConfig
from geea_pyg.training.step import Stepper, adopt, embed, encoder_of

# For a user's module, which embeds both whole graphs in every step and so wants few and large ones.
MODULE_CONFIG = TrainConfig(epochs=100, max_steps=200, batch_size=8192, learning_rate=5e-3, validate_every=10)


@dataclass(frozen=True)
class TrainResult:
    """What :func:`train` returns.

    Attributes:
        left, right: the joint embeddings of the epoch that validated best.
        best_epoch: that epoch, from 1.
        history: each epoch's loss, time and validation metrics.
    """

    left: Tensor
    right: Tensor
    best_epoch: int
    history: list[dict[str, float]]


def train(
    model: Module,
    pair: KGPair,
    links: Tensor,
    val_links: Tensor | None = None,
    config: TrainConfig | None = None,
    *,
    inputs: Sequence[Any] | None = None,
    guesses: Tensor | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> TrainResult:
    """Train an ``Encoder`` or any module of your own, bare or inside ``GEEAHead`` or ``NeoEA``.

    The model is left with the weights that validated best, or without ``val_links`` the last ones. Validation
    ranks all right entities outside ``links``. ``pair.links`` is never read. Inside ``ops.together()``, the ranks
    share out each step's links and average their gradients.

    Args:
        model: a module that is no ``Encoder`` is moved to the pair's device, and learns by a contrastive loss on the
            links. See :class:`ModuleEncoder` for how it is called.
        pair: the graphs.
        links, val_links: ``[2, n]`` on any device: those to learn from, and those that select the epoch.
        config: by default ``TrainConfig()``, and ``MODULE_CONFIG`` for a module of your own.
        inputs: the arguments of such a module's ``forward``, if they cannot be found by their names.
        guesses: more links to train on, such as the refiner's confident ones.
        checkpoint: a file that is written after the first epoch, about once a minute, and at the end. If it exists, the
            run resumes from it.
        progress: show a bar on a terminal.
    """
    model = adopt(model, pair, inputs)
    config = config or (MODULE_CONFIG if isinstance(encoder_of(model), ModuleEncoder) else TrainConfig())
    device = next(chain(model.parameters(), model.buffers()), pair.links).device
    links, val_links, guesses = (
        (links[..., :0] if given is None else given).to(device) for given in (links, val_links, guesses)
    )
    for given in (links, val_links, guesses):
        check_links(given, pair.sizes)
    own, head_only = (torch.cat([links, guesses], 1), links[:, :0]) if config.guesses_for == "all" else (links, guesses)
    if config.epochs and not own.size(1):
        raise InputError("a model learns from seed links, and there are none; give some, or train no model")
    batches = math.ceil(own.size(1) / config.batch_size) if config.batch_size and config.epochs else 1
    if config.max_steps is not None:
        config = replace(config, epochs=min(config.epochs, math.ceil(config.max_steps / batches)))
    step, state = Stepper(model, config), Progress()
    store = Checkpoint(checkpoint, step, pair, (links, val_links, guesses)) if checkpoint is not None else None
    if store is not None:
        state = store.resume()
    start = len(state.history)
    average_(parameter.data for parameter in model.parameters())
    with tqdm(desc="training", total=config.epochs, initial=start, disable=None if progress else True) as bar:
        for epoch in range(start + 1, config.epochs + 1):
            if state.is_stalled(config):
                break
            started = time.perf_counter()
            loss = _run_epoch(step, own, head_only, batches, epoch)
            state.history.append({"epoch": epoch, "loss": loss, "seconds": round(time.perf_counter() - started, 3)})
            if val_links.size(1) and (epoch % config.validate_every == 0 or epoch == config.epochs):
                state.record(_validate(*embed(model), links, val_links, step.encoder.metric), model)
                bar.set_postfix(loss=loss, val_hits1=state.history[-1]["hits@1"], refresh=False)
            if store is not None and store.is_due():
                store.save(state)
            bar.update()
    if store is not None and len(state.history) > start:
        store.save(state)
    if state.best_weights:
        model.load_state_dict(state.best_weights)
    return TrainResult(*embed(model), state.best_epoch or len(state.history), state.history)


def _run_epoch(step: Stepper, links: Tensor, head_only: Tensor, count: int, epoch: int) -> float:
    def shuffled_parts(links: Tensor) -> tuple[Tensor, ...]:
        order = agreed(torch.randperm(links.size(1), device=links.device)) if count * ranks() > 1 else slice(None)
        parts = links[:, order].tensor_split(count, dim=1)
        return tuple(part[:, own_share(part.size(1))] if part.size(1) >= 2 * ranks() else part for part in parts)

    batches = zip(shuffled_parts(links), shuffled_parts(head_only), strict=True)
    loss = torch.stack([step(batch, epoch - 1, extra) for batch, extra in batches]).mean().item()
    if not math.isfinite(loss):
        raise FloatingPointError(f"the loss is {loss} in epoch {epoch}; lower the learning rate")
    return loss


def _validate(left: Tensor, right: Tensor, links: Tensor, val_links: Tensor, metric: Metric) -> dict[str, float]:
    sources, pool = val_links[0].unique(), complement(links[1], len(right))
    score, index = top_k(left[sources], right[pool], 20, metric, shortlist=40)
    found = Candidates(sources.repeat_interleave(index.size(1)), pool[index].flatten(), score.flatten())
    return candidate_metrics(found, val_links)
