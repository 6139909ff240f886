"""Reading whatever an alignment model returns as embeddings by side and modality."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from geea_pyg.data import ENTITY

Embedding = Tensor | Mapping[str, Tensor]


def select_modalities(value: Any, channels: Mapping[str, int]) -> dict[str, Tensor]:
    """The tensors that ``channels`` names, in its order, checked for their width."""
    if isinstance(value, Tensor) and len(channels) == 1:
        value = dict.fromkeys(channels, value)
    if not isinstance(value, Mapping):
        wanted = "a tensor" if len(channels) == 1 else f"a dict with the keys {list(channels)}"
        raise TypeError(f"expected {wanted} from the model, got {type(value).__name__}")
    for name, width in channels.items():
        if name not in value:
            hint = "; for a dict of modalities pass channels={name: width}" if name == ENTITY else ""
            raise ValueError(f"the model returned {list(value)}, without {name!r}{hint}")
        if value[name].dim() != 2 or value[name].size(1) != width:
            raise ValueError(f"channels says {name!r} is {width} wide, but it is {list(value[name].shape)}")
    return {name: value[name] for name in channels}


def split_sides(output: Any, channels: Mapping[str, int], sizes: tuple[int, int]) -> tuple[Embedding, Embedding]:
    """A model's output as (left, right), cutting it where it is one value with the left rows first."""
    if isinstance(output, tuple | list):
        if len(output) != 2:
            raise ValueError(f"the model must return (left, right) or one value, got {len(output)} values")
        return output[0], output[1]
    parts = select_modalities(output, channels)
    for name, part in parts.items():
        if len(part) != sum(sizes):
            raise ValueError(
                f"{name!r} has {len(part)} rows, but the graphs have {sizes[0]} + {sizes[1]} entities; "
                "for sampled nodes call head.loss(z_left, z_right, links=..., n_id=...)"
            )
    halves = {name: part.split(list(sizes)) for name, part in parts.items()}
    return {name: half[0] for name, half in halves.items()}, {name: half[1] for name, half in halves.items()}
