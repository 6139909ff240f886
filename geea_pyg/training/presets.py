"""Ready encoders by name."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from torch.nn import Module

from geea_pyg.data import KGPair, name_features
from geea_pyg.errors import InputError
from geea_pyg.nn import RAGA, GEEAHead, NearestNegativeLoss
from geea_pyg.training.trainer import Objective, TrainConfig


@dataclass(frozen=True)
class Preset:
    """An encoder's arguments, whether the head wraps it, and how it is trained."""

    config: TrainConfig
    encoder: Mapping[str, Any] = field(default_factory=dict)
    head: bool = False

    def build(self, pair: KGPair) -> tuple[Module, Objective]:
        """A fresh model for this pair, and its objective."""
        model = RAGA(*name_features(pair.left, pair.right), **self.encoder)
        return GEEAHead(model, pair, model.out_channels) if self.head else model, NearestNegativeLoss()


_RAGA = TrainConfig(metric="l1", head_weight=0.01)

PRESETS = {
    "raga": Preset(_RAGA),
    "raga-geea": Preset(_RAGA, head=True),
    "raga-no-rgat": Preset(_RAGA, {"relation_channels": 0}),
    "raga-no-bna": Preset(_RAGA, {"gcn_layers": 0}),
    "init-emb": Preset(
        TrainConfig(metric="l1", epochs=0),
        {"relation_channels": 0, "gcn_layers": 0, "neighbour_attention": False},
    ),
}


def get_preset(name: str) -> Preset:
    if name not in PRESETS:
        raise InputError(f"there is no model {name!r}; choose from none, {', '.join(PRESETS)}")
    return PRESETS[name]
