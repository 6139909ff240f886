"""A training run as one safetensors file with a JSON header, which loads without running any code."""

import math
import os
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from geea_pyg.data import KGPair, digest, graph_identity
from geea_pyg.errors import InputError
from geea_pyg.io import open_container, replacing, write_container
from geea_pyg.ops import rank
from geea_pyg.training.config import TrainConfig
from geea_pyg.training.step import Model, Stepper, adopt, encoder_of
from geea_pyg.training.upgrade import added_since_format_1, positions_in_format_1

FORMAT = 2
SECONDS_BETWEEN_SAVES = 60.0
# These only say how long to go on and how precisely to multiply, so a run may resume with other values.
_MAY_CHANGE = ("epochs", "max_steps", "patience", "bfloat16")

Groups = dict[str, dict[str, Tensor]]


@dataclass
class Progress:
    """Each epoch so far, and the one that validated best; 0 before any validation."""

    history: list[dict[str, float]] = field(default_factory=list)
    best_epoch: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def record(self, metrics: Mapping[str, float], model: Module) -> None:
        """Add the last epoch's validation."""
        self.history[-1] |= metrics
        if not self.best_epoch or metrics["mrr"] > self.history[self.best_epoch - 1]["mrr"]:
            self.best_epoch = len(self.history)
            self.best_weights = {name: value.clone() for name, value in model.state_dict().items()}

    def is_stalled(self, config: TrainConfig) -> bool:
        if not self.best_epoch or config.patience is None:
            return False
        return len(self.history) - self.best_epoch >= config.patience * config.validate_every


class Checkpoint:
    """Saves and restores all that a run needs to go on as if it had never stopped."""

    def __init__(self, path: str | os.PathLike[str], step: Stepper, pair: KGPair, links: Sequence[Tensor]) -> None:
        self.path, self.step, self._saved = Path(path), step, -math.inf
        settings = {name: value for name, value in asdict(step.config).items() if name not in _MAY_CHANGE}
        run = {"split of links": {"links": links[0].size(1), "content": digest(*links)}, "configuration": settings}
        self._pair, self._run = pair, run
        self._identity = _identity(step.model, pair) | run
        self._generator = torch.cuda if links[0].is_cuda else torch
        self._random_key = links[0].device.type

    def is_due(self) -> bool:
        return time.monotonic() - self._saved >= SECONDS_BETWEEN_SAVES

    def save(self, progress: Progress) -> None:
        if rank():
            return
        groups: Groups = {"last": self.step.model.state_dict(), "best": progress.best_weights}
        groups["random"] = {self._random_key: self._generator.get_rng_state()}
        for number, optimizer in enumerate(self.step.optimizers):
            for parameter, state in optimizer.state_dict()["state"].items():
                groups[f"optimizer {number} {parameter}"] = state
        tensors = {f"{group}/{name}": x for group, items in groups.items() for name, x in items.items()}
        header = {"identity": self._identity, "history": progress.history, "best_epoch": progress.best_epoch}
        with replacing(self.path) as staged:
            write_container(staged, tensors, FORMAT, header)
        self._saved = time.monotonic()

    def resume(self) -> Progress:
        """The progress in the file, with the model, optimizers and random state set from it; none without a file."""
        with replacing(self.path):  # Better to learn now than after the first minute that nothing can be saved.
            if not self.path.exists():
                return Progress()
        header, groups, added = _read(self.path, self.step.model, self._pair, self._run)
        self.step.model.load_state_dict(groups["last"])
        for number, optimizer in enumerate(self.step.optimizers):
            prefix = f"optimizer {number} "
            places = positions_in_format_1(self.step.model, optimizer.param_groups[0]["params"], added)
            saved = {name.removeprefix(prefix): items for name, items in groups.items() if name.startswith(prefix)}
            state = {places[int(number)]: items for number, items in saved.items()}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        if self._random_key in groups["random"]:
            self._generator.set_rng_state(groups["random"][self._random_key])
        return Progress(header["history"], header["best_epoch"], groups["best"])


def load_weights(
    model: Module, pair: KGPair, path: str | os.PathLike[str], inputs: Sequence[Any] | None = None
) -> None:
    """Give a freshly built model the weights that validated best in a checkpoint, or else its last ones.

    Args:
        model, pair, inputs: as they were given to :func:`train`, on any device.
        path: the checkpoint.
    """
    model = adopt(model, pair, inputs)
    _, groups, _ = _read(Path(path), model, pair, {})
    model.load_state_dict(groups["best"] or groups["last"])


def _identity(model: Model, pair: KGPair, without: Collection[str] = ()) -> dict[str, dict[str, Any]]:
    shapes = [f"{name} {list(value.shape)}" for name, value in model.state_dict().items() if name not in without]
    kind = {"encoder": type(encoder_of(model)).__name__, "outermost module": type(model).__name__}
    return {
        "left graph": graph_identity(pair.left),
        "right graph": graph_identity(pair.right),
        "model": kind | {"modalities": encoder_of(model).channels, "content": digest(shapes)},
    }


def _read(
    path: Path, model: Model, pair: KGPair, run: Mapping[str, Mapping[str, Any]]
) -> tuple[dict[str, Any], Groups, list[str]]:
    """The header, the tensors as this version has them, and the names of those that the file is too old to hold."""
    groups: Groups = defaultdict(dict)
    with open_container(path, {1, FORMAT}, "name another file as the checkpoint", "torch") as file:
        header, tensors = file.header, dict(file)
        added = added_since_format_1(model) if file.version == 1 else {}
        _check_identity(header["identity"], _identity(model, pair, added) | dict(run), path)
    for key, tensor in tensors.items():
        group, name = key.split("/", 1)
        groups[group][name] = tensor
    for weights in filter(None, (groups["last"], groups["best"])):
        weights |= added
    return header, groups, list(added)


def _check_identity(saved: Mapping[str, Any], given: Mapping[str, Mapping[str, Any]], path: Path) -> None:
    for part, facts in given.items():
        for fact, value in facts.items():
            if (then := saved[part].get(fact, value)) != value:
                detail = "same size, other content" if fact == "content" else f"{fact}: {then} then, {value} now"
                raise InputError(f"this checkpoint is for another {part} ({detail}); name another file", path)
