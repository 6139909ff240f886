"""The trainer and the presets."""

from geea_pyg.training.presets import PRESETS, Preset, get_preset
from geea_pyg.training.trainer import Objective, TrainConfig, TrainResult, embed, train

__all__ = ["PRESETS", "Objective", "Preset", "TrainConfig", "TrainResult", "embed", "get_preset", "train"]
