"""The trainer, its checkpoints and the presets."""

from geea_pyg.training.checkpoint import load_weights
from geea_pyg.training.config import TrainConfig
from geea_pyg.training.presets import PRESETS, Preset, get_preset
from geea_pyg.training.step import Model, Stepper, encoder_of
from geea_pyg.training.trainer import TrainResult, embed, train

__all__ = [
    "PRESETS",
    "Model",
    "Preset",
    "Stepper",
    "TrainConfig",
    "TrainResult",
    "embed",
    "encoder_of",
    "get_preset",
    "load_weights",
    "train",
]
