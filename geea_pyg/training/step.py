"""One update of an encoder, alone or inside ``GEEAHead`` or ``NeoEA``."""

import copy
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.nn import Module
from torch.optim import SGD, Adagrad, Adam, AdamW, Optimizer

from geea_pyg.data import KGPair
from geea_pyg.errors import InputError
from geea_pyg.nn import Batch, Encoder, GEEAHead, ModuleEncoder, NeoEA
from geea_pyg.ops import agreed, average_, has_fast_bfloat16, ranks
from geea_pyg.training.config import TrainConfig

Model: TypeAlias = Encoder | GEEAHead | NeoEA
_OPTIMIZERS = {"adam": Adam, "adamw": AdamW, "adagrad": Adagrad, "sgd": SGD}


def encoder_of(model: Model) -> Encoder:
    """The encoder itself.

    Args:
        model: an ``Encoder``, bare or inside ``GEEAHead`` or ``NeoEA``.
    """
    encoder = model if isinstance(model, Encoder) else getattr(model, "model", None)
    if not isinstance(encoder, Encoder):
        raise TypeError(f"{type(model).__name__} is no Encoder and wraps none; make it one with adopt(model, pair)")
    return encoder


@torch.no_grad()
def embed(model: Model) -> tuple[Tensor, Tensor]:
    """The joint embeddings of both graphs, in evaluation mode.

    Args:
        model: an ``Encoder``, bare or inside ``GEEAHead`` or ``NeoEA``.
    """
    encoder = encoder_of(model.eval())
    left, right = encoder()
    return agreed(encoder.fuse(left)), agreed(encoder.fuse(right))


def adopt(model: Module, pair: KGPair, inputs: Sequence[Any] | None = None) -> Model:
    """Any module, bare or inside ``GEEAHead``, as the trainer takes it. The result shares all weights with it.

    Args:
        model: an ``Encoder``, or a wrapper of one, is returned as it is. Anything else becomes a ``ModuleEncoder``.
        pair: the graphs that it embeds.
        inputs: the arguments of the module's ``forward``; by default they are found by their names.
    """
    if not isinstance(model, Module):
        raise InputError(f"a model must be a torch.nn.Module, got {type(model).__name__}")
    if isinstance(model, Encoder | NeoEA) or (isinstance(model, GEEAHead) and isinstance(model.model, Encoder)):
        return model
    if not isinstance(model, GEEAHead):
        return ModuleEncoder(model, pair, inputs)
    head = copy.copy(model)
    head._modules = dict(model._modules)  # Or the assignment below would reach the caller's head.
    head.model = ModuleEncoder(model.model, pair, inputs, list(model.channels), model.fusion)
    return head


class Stepper:
    """Holds the optimizers, and embeds only the entities that a step's losses look at.

    Args:
        model: an ``Encoder``, bare or inside ``GEEAHead`` or ``NeoEA``.
        config: the optimizers' settings and the losses' weights.
    """

    def __init__(self, model: Model, config: TrainConfig) -> None:
        self.model, self.encoder, self.config = model, encoder_of(model), config
        own = dict.fromkeys(self.encoder.parameters())
        fused = config.optimizer != "adagrad" or None
        kind = _OPTIMIZERS[config.optimizer]
        self.optimizers: list[Optimizer] = []
        if own:
            self.optimizers.append(kind(list(own), config.learning_rate, weight_decay=config.weight_decay, fused=fused))
        if wrapper := [parameter for parameter in model.parameters() if parameter not in own]:
            self.optimizers.append(Adam(wrapper, config.head_learning_rate, fused=True))

    def __call__(self, links: Tensor, epoch: int, head_links: Tensor | None = None) -> Tensor:
        """Update on ``links``, and return the loss. A head's cross flows also get ``head_links``."""
        if isinstance(self.model, GEEAHead) and self.model.posterior is not None and self.model.posterior.is_due:
            self.model.posterior.update(*embed(self.model))
        self.model.train()
        is_mixed = self.config.bfloat16
        if is_mixed is None:  # A user's module may not be written for autocast.
            is_mixed = has_fast_bfloat16(links.device) and not isinstance(self.encoder, ModuleEncoder)
        with torch.autocast(links.device.type, torch.bfloat16, enabled=is_mixed):
            loss = self._loss(links, epoch, links if head_links is None else torch.cat([links, head_links], dim=1))
        loss.backward()
        loss = loss.detach()
        if ranks() > 1:
            for parameter in self.model.parameters():
                parameter.grad = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
            average_([loss, *(p.grad for p in self.model.parameters() if p.grad is not None)])
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * self._pace(epoch)
            optimizer.step()
            optimizer.zero_grad()
        return loss

    def _loss(self, links: Tensor, epoch: int, head_links: Tensor) -> Tensor:
        model, config = self.model, self.config
        if isinstance(model, GEEAHead):
            batch, extra = self._with_head(model, links, epoch, head_links)
        elif isinstance(model, NeoEA):
            triples = model.draw()
            batch = self._embed(links, epoch, *(side[::2].flatten() for side in triples))
            extra = model.loss(batch, triples)
        else:
            batch, extra = self._embed(links, epoch, *links), links.new_zeros(())
        own = self.encoder.loss(batch) if config.alignment_weight else 0
        return config.alignment_weight * own + config.head_weight * extra

    def _with_head(self, head: GEEAHead, links: Tensor, epoch: int, head_links: Tensor) -> tuple[Batch, Tensor]:
        left, right = (torch.randperm(size, device=links.device)[: head.batch_size] for size in head.sizes)
        guesses = None if head.posterior is None else head.posterior.draw()
        ends = head_links if guesses is None else torch.cat([head_links, guesses], dim=1)
        batch = self._embed(links, epoch, torch.cat([left, ends[0]]), torch.cat([right, ends[1]]))
        return batch, head.loss(*batch.parts, head_links, batch.n_id, (left, right), guesses).loss

    def _embed(self, links: Tensor, epoch: int, *others: Tensor) -> Batch:
        left, right = (torch.cat(rows).unique() for rows in zip(links, others, strict=True))
        n_id = None if self.encoder.needs_all_rows else (left, right)
        return Batch(self.encoder(n_id), n_id, links, epoch)

    def _pace(self, epoch: int) -> float:
        if self.config.warmup is None:
            return 1.0
        done, warmup = (epoch + 0.5) / self.config.epochs, self.config.warmup
        return done / warmup if done < warmup else (1 + math.cos(math.pi * (done - warmup) / (1 - warmup))) / 2
