"""The trainer, its checkpoints and the presets."""

from geea_pyg.training.checkpoint import load_weights
from geea_pyg.training.config import TrainConfig
from geea_pyg.training.presets import PRESETS, Preset, get_preset
from geea_pyg.training.step import Model, Stepper, adopt, embed, encoder_of
from geea_pyg.training.trainer import MODULE_CONFIG, TrainResult, train

__all__ = [
    "MODULE_CONFIG",
    "PRESETS",
    "Model",
    "Preset",
    "Stepper",
    "TrainConfig",
    "TrainResult",
    "adopt",
    "embed",
    "encoder_of",
    "get_preset",
    "load_weights",
    "train",
]
