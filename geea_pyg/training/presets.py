"""Ready models by name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from geea_pyg.data import ENTITY, KGPair
from geea_pyg.errors import InputError
from geea_pyg.nn import (
    EVA,
    MCLEA,
    MSNEA,
    RAGA,
    SEA,
    Encoder,
    GCNAlign,
    GEEAHead,
    MTransE,
    NeoEA,
    RelationalEncoder,
    shared_modalities,
)
from geea_pyg.nn.head import LOSS_WEIGHTS
from geea_pyg.training.config import TrainConfig
from geea_pyg.training.step import Model


@dataclass(frozen=True)
class Preset:
    """An encoder with its arguments, and how it is trained.

    Attributes:
        encoder, arguments: its class, and its arguments after the pair and the modalities.
        config: the settings of training.
        head: the arguments of a ``GEEAHead`` around the encoder; None for no head.
        neoea: wrap the encoder in ``NeoEA`` instead.
    """

    encoder: type[Encoder]
    config: TrainConfig
    arguments: Mapping[str, Any] = field(default_factory=dict)
    head: Mapping[str, Any] | None = None
    neoea: bool = False

    def build(self, pair: KGPair, modalities: Sequence[str] | None = None) -> Model:
        """A fresh model for this pair, which looks at nothing outside ``modalities``.

        By default these are what both graphs have, and for RAGA their names.

        Args:
            pair: the graphs.
            modalities: the names that the model and its head may read.
        """
        shared, reads = shared_modalities(pair), self.encoder.reads
        usable = [name for name in modalities or () if reads is None or name in reads]
        if modalities is not None and not usable:
            needs = ", ".join(reads or ("graph", "attributes", "names", "images"))
            raise InputError(f"{self.encoder.__name__} needs one of these in both graphs: {needs}")
        make: Callable[..., Encoder] = self.encoder
        encoder = make(pair, usable or None, **self.arguments)
        if self.neoea:
            return NeoEA(encoder, pair)
        if self.head is None:
            return encoder
        allowed = [name for name in shared if modalities is None or name in modalities]
        targets = {ENTITY: allowed} if ENTITY in encoder.channels else None
        return GEEAHead(encoder, pair, encoder.channels, fusion=encoder.fuse, targets=targets, **self.head)

    def change(self, **settings: Any) -> "Preset":
        """The same model with other entries in its :class:`TrainConfig`.

        Args:
            settings: fields of :class:`TrainConfig`.
        """
        return replace(self, config=replace(self.config, **settings))


def _in_head(preset: Preset) -> Preset:
    """``head_weight`` is there to quieten the generative terms, so posterior matching makes up for it."""
    return replace(preset, head={"loss_weights": {"posterior": LOSS_WEIGHTS["posterior"] / preset.config.head_weight}})


# The margin and TransE losses are far smaller than contrastive ones, and the head would drown them.
_BY_TRIPLES = TrainConfig(epochs=1000, learning_rate=0.01, validate_every=50, patience=3, head_weight=0.01)
_RAGA = Preset(RAGA, TrainConfig(head_weight=0.01))

_BACKBONES = {
    "relational": Preset(RelationalEncoder, TrainConfig(max_steps=48, batch_size=1024, validate_every=4, patience=3)),
    "mclea": Preset(
        MCLEA,
        TrainConfig(epochs=40, batch_size=1500, learning_rate=2e-3, weight_decay=4e-4, validate_every=4, patience=3),
        {"temperature": 0.07},
    ),
    "eva": Preset(EVA, TrainConfig(batch_size=7500, optimizer="adamw", weight_decay=0.01, patience=3)),
    "msnea": Preset(MSNEA, replace(_BY_TRIPLES, epochs=400)),
    "sea": Preset(SEA, _BY_TRIPLES),
    "mtranse": Preset(MTransE, _BY_TRIPLES),
    "gcn-align": Preset(GCNAlign, TrainConfig(epochs=200, learning_rate=3e-3, validate_every=10)),
    "raga": _RAGA,
}

# Table 6 of the GEEA paper, for DBP15K and then for the FB15K pairs.
_TABLE_6 = {
    "posterior": False,
    "hidden_channels": (300, 300),
    "latent_channels": 300,
    "decoder_channels": (300, 1000),
    "negatives": 256,
}
_GEEA = Preset(
    MCLEA,
    TrainConfig(epochs=200, batch_size=2500, validate_every=2),
    {"channels": 300, "fusion": "linear"},
    _TABLE_6 | {"batch_size": 2800, "link_batch_size": 2500},
)
_GEEA_FB = replace(
    _GEEA.change(epochs=300, batch_size=3500, learning_rate=5e-4, head_learning_rate=5e-4),
    head=_TABLE_6
    | {
        "hidden_channels": (300,) * 3,
        "decoder_channels": (300, 300, 1000),
        "batch_size": 2500,
        "link_batch_size": 3500,
    },
)

PRESETS = {
    **_BACKBONES,
    **{f"{name}-geea": _in_head(preset) for name, preset in _BACKBONES.items()},
    **{f"{name}-neoea": replace(_BACKBONES[name].change(head_weight=0.1), neoea=True) for name in ("mclea", "sea")},
    "geea": _GEEA,
    "geea-fb": _GEEA_FB,
    # The paper says only that it has fewer neurons.
    "geea-small": replace(
        _GEEA_FB, arguments={"fusion": "linear"}, head={"posterior": False, "batch_size": 2500, "link_batch_size": 3500}
    ),
    "raga-no-rgat": replace(_RAGA, arguments={"relation_channels": 0}),
    "raga-no-bna": replace(_RAGA, arguments={"gcn_layers": 0}),
    "init-emb": replace(
        _RAGA.change(epochs=0), arguments={"relation_channels": 0, "gcn_layers": 0, "neighbour_attention": False}
    ),
}


def get_preset(name: str) -> Preset:
    """The preset of that name, or an error that lists all names.

    Args:
        name: a key of ``PRESETS``.
    """
    if name not in PRESETS:
        raise InputError(f"there is no model {name!r}; choose from none, {', '.join(PRESETS)}")
    return PRESETS[name]
