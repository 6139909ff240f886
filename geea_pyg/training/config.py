"""The settings of a training run."""

from dataclasses import dataclass
from typing import Literal, get_args, get_type_hints

from geea_pyg.errors import InputError

_LEAST = dict.fromkeys(("batch_size", "validate_every", "patience"), 1) | dict.fromkeys(
    ("epochs", "max_steps", "learning_rate", "weight_decay", "alignment_weight", "head_weight", "head_learning_rate"), 0
)


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """Settings of :func:`train`.

    Attributes:
        epochs: the most passes over the links.
        max_steps: end with the epoch that reaches this many updates, even before ``epochs``.
        batch_size: the most links per step; None takes all at once.
        optimizer, learning_rate, weight_decay: for the encoder. A wrapper's own weights always use Adam.
        warmup: the share of the epochs in which the rate rises, before it falls along a cosine; None keeps it level.
        alignment_weight: the weight of the encoder's own loss.
        head_weight, head_learning_rate: for a ``GEEAHead`` or ``NeoEA`` around the encoder.
        guesses_for: which losses see guessed links.
        validate_every: epochs between validations.
        patience: stop after this many validations without a better MRR; None never stops early.
        bfloat16: run dense products in it; by default, where the hardware has it and the model is an ``Encoder``.
    """

    epochs: int = 80
    max_steps: int | None = None
    batch_size: int | None = None
    optimizer: Literal["adam", "adamw", "adagrad", "sgd"] = "adam"
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    warmup: float | None = None
    alignment_weight: float = 1.0
    head_weight: float = 1.0
    head_learning_rate: float = 1e-3
    guesses_for: Literal["all", "head"] = "all"
    validate_every: int = 5
    patience: int | None = 4
    bfloat16: bool | None = None

    def __post_init__(self) -> None:
        for name in ("optimizer", "guesses_for"):
            if getattr(self, name) not in (choices := get_args(get_type_hints(TrainConfig)[name])):
                raise InputError(f"{name} must be one of {', '.join(choices)}; got {getattr(self, name)!r}")
        for name, least in _LEAST.items():
            if (value := getattr(self, name)) is not None and not value >= least:
                raise InputError(f"{name} must be at least {least}, got {value}")
        if self.warmup is not None and not 0 <= self.warmup < 1:
            raise InputError(f"warmup is a share of the epochs, from 0 to below 1; got {self.warmup}")
