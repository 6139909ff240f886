"""The settings of a training run."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """Settings of :func:`train`.

    Attributes:
        max_steps: end with the epoch that reaches this many updates, even before ``epochs``.
        batch_size: the most links per step; None takes all at once.
        optimizer, learning_rate, weight_decay: for the encoder. A wrapper's own weights always use Adam.
        warmup: the share of the epochs in which the rate rises, before it falls along a cosine; None keeps it level.
        alignment_weight: the weight of the encoder's own loss.
        head_weight, head_learning_rate: for a ``GEEAHead`` or ``NeoEA`` around the encoder.
        guesses_for: which losses see guessed links.
        validate_every: epochs between validations.
        patience: stop after this many validations without a better MRR; None never stops early.
        bfloat16: run dense products in it; by default, where the hardware has it.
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
