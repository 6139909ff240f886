"""One update of an encoder, alone or inside ``GEEAHead`` or ``NeoEA``."""

import math
from typing import TypeAlias

import torch
from torch import Tensor
from torch.optim import SGD, Adagrad, Adam, AdamW, Optimizer

from geea_pyg.nn import Batch, Encoder, GEEAHead, NeoEA
from geea_pyg.ops import average_, has_fast_bfloat16, ranks
from geea_pyg.training.config import TrainConfig

Model: TypeAlias = Encoder | GEEAHead | NeoEA
_OPTIMIZERS = {"adam": Adam, "adamw": AdamW, "adagrad": Adagrad, "sgd": SGD}


def encoder_of(model: Model) -> Encoder:
    encoder = model if isinstance(model, Encoder) else getattr(model, "model", None)
    if not isinstance(encoder, Encoder):
        raise TypeError(f"the trainer takes an Encoder, bare or in GEEAHead or NeoEA, got {type(model).__name__}")
    return encoder


class Stepper:
    """Holds the optimizers, and embeds only the entities that a step's losses look at."""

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
        self.model.train()
        is_mixed = has_fast_bfloat16(links.device) if self.config.bfloat16 is None else self.config.bfloat16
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
            left, right = (torch.randperm(size, device=links.device)[: model.batch_size] for size in model.sizes)
            batch = self._embed(links, epoch, torch.cat([left, head_links[0]]), torch.cat([right, head_links[1]]))
            extra = model.loss(*batch.parts, head_links, batch.n_id, (left, right)).loss
        elif isinstance(model, NeoEA):
            triples = model.draw()
            batch = self._embed(links, epoch, *(side[::2].flatten() for side in triples))
            extra = model.loss(batch, triples)
        else:
            batch, extra = self._embed(links, epoch, *links), links.new_zeros(())
        own = self.encoder.loss(batch) if config.alignment_weight else 0
        return config.alignment_weight * own + config.head_weight * extra

    def _embed(self, links: Tensor, epoch: int, *others: Tensor) -> Batch:
        left, right = (torch.cat(rows).unique() for rows in zip(links, others, strict=True))
        n_id = None if self.encoder.needs_all_rows else (left, right)
        return Batch(self.encoder(n_id), n_id, links, epoch)

    def _pace(self, epoch: int) -> float:
        if self.config.warmup is None:
            return 1.0
        done, warmup = (epoch + 0.5) / self.config.epochs, self.config.warmup
        return done / warmup if done < warmup else (1 + math.cos(math.pi * (done - warmup) / (1 - warmup))) / 2
