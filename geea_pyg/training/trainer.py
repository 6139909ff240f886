"""The one training loop, for any encoder with or without the head."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import Module
from tqdm.auto import tqdm

from geea_pyg.data import Candidates, KGPair, complement
from geea_pyg.evaluation import candidate_metrics
from geea_pyg.nn import GEEAHead
from geea_pyg.ops import Metric, top_k

# Takes the left and right embeddings, the training links and the epoch.
Objective = Callable[[Tensor, Tensor, Tensor, int], Tensor]


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """Settings of :func:`train`.

    Attributes:
        metric: how the model's embeddings are compared.
        head_weight: the weight of a head's loss beside the objective.
        validate_every: epochs between validations.
        patience: stop after this many validations without a better MRR; None never stops early.
    """

    epochs: int = 80
    learning_rate: float = 1e-3
    metric: Metric = "cosine"
    head_weight: float = 1.0
    validate_every: int = 5
    patience: int | None = 4


@dataclass(frozen=True)
class TrainResult:
    """The embeddings of the epoch that validated best, and each epoch's loss and validation metrics."""

    left: Tensor
    right: Tensor
    best_epoch: int
    history: list[dict[str, float]]


def train(
    model: Module,
    objective: Objective,
    pair: KGPair,
    links: Tensor,
    val_links: Tensor | None = None,
    config: TrainConfig | None = None,
    *,
    progress: bool = True,
) -> TrainResult:
    """Train ``model(pair.left, pair.right)``, or a head around it, with full-batch Adam.

    The model is left with the weights that validated best, or without ``val_links`` the last ones. Validation
    ranks all right entities outside ``links``. ``pair.links`` is never read.
    """
    config = config or TrainConfig()
    optimizer = torch.optim.Adam(model.parameters(), config.learning_rate, fused=True)
    history: list[dict[str, float]] = []
    best_mrr, best_epoch, best_state = -1.0, config.epochs, None
    with tqdm(range(1, config.epochs + 1), "training", unit="epoch", disable=None if progress else True) as bar:
        for epoch in bar:
            history.append({"epoch": epoch, "loss": _step(model, objective, optimizer, pair, links, epoch, config)})
            due = epoch % config.validate_every == 0 or epoch == config.epochs
            if not due or val_links is None or val_links.size(1) == 0:
                continue
            metrics = _validate(*embed(model, pair), links, val_links, config.metric)
            history[-1] |= metrics
            bar.set_postfix(loss=history[-1]["loss"], val_hits1=metrics["hits@1"])
            if metrics["mrr"] > best_mrr:
                best_mrr, best_epoch = metrics["mrr"], epoch
                best_state = {name: value.clone() for name, value in model.state_dict().items()}
            elif config.patience is not None and epoch - best_epoch >= config.patience * config.validate_every:
                break
    if best_state is not None:
        model.load_state_dict(best_state)
    return TrainResult(*embed(model, pair), best_epoch, history)


@torch.no_grad()
def embed(model: Module, pair: KGPair) -> tuple[Tensor, Tensor]:
    """The joint embeddings of both graphs, in evaluation mode."""
    output = model.eval()(pair.left, pair.right)
    return (output.left, output.right) if isinstance(model, GEEAHead) else output


def _step(
    model: Module,
    objective: Objective,
    optimizer: torch.optim.Optimizer,
    pair: KGPair,
    links: Tensor,
    epoch: int,
    config: TrainConfig,
) -> float:
    model.train()
    if isinstance(model, GEEAHead):
        out = model(pair.left, pair.right, links=links)
        loss = objective(out.left, out.right, links, epoch - 1) + config.head_weight * out.loss
    else:
        left, right = model(pair.left, pair.right)
        loss = objective(left, right, links, epoch - 1)
    if not loss.isfinite():
        raise FloatingPointError(f"the loss is {loss.item()} in epoch {epoch}; lower the learning rate")
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.item()


def _validate(left: Tensor, right: Tensor, links: Tensor, val_links: Tensor, metric: Metric) -> dict[str, float]:
    sources, pool = val_links[0].unique(), complement(links[1], len(right))
    score, index = top_k(left[sources], right[pool], 20, metric, shortlist=40)
    found = Candidates(sources.repeat_interleave(index.size(1)), pool[index].flatten(), score.flatten())
    return candidate_metrics(found, val_links)
