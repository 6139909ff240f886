"""Reading whatever an alignment model returns as embeddings by side and modality."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from geea_pyg.data import ENTITY

Embedding = Tensor | Mapping[str, Tensor]


def stack_types(value: Any, counts: Mapping[str, int]) -> Any:
    """A tensor per node type as one tensor, in the order of the graph's rows. Anything else stays as it is.

    ``counts`` has the nodes of each type. A type that the model leaves out gets zero rows, and so is absent.
    """
    if not isinstance(value, Mapping) or not (given := [value[t] for t in counts if value.get(t) is not None]):
        return value
    if len(widths := {z.size(-1) for z in given}) > 1:
        raise ValueError(f"the model's node types need embeddings of one width, got {sorted(widths)}")
    return torch.cat([given[0].new_zeros(n, *widths) if value.get(t) is None else value[t] for t, n in counts.items()])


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


def split_sides(
    output: Any, sizes: tuple[int, int], types: Sequence[Mapping[str, int]], names: Sequence[str] | None = None
) -> tuple[Embedding, Embedding]:
    """A model's output as (left, right), cutting it where it is one value with the left rows first.

    Of a dict of modalities, those in ``names`` are cut; by default all. ``types`` has each side's node types.
    """
    if isinstance(output, tuple | list):
        if len(output) != 2:
            raise ValueError(f"the model must return (left, right) or one value, got {len(output)} values")
        return stack_types(output[0], types[0]), stack_types(output[1], types[1])
    if isinstance(output, Mapping) and all(output.keys() & side.keys() for side in types):
        if shared := types[0].keys() & types[1].keys():
            raise ValueError(f"both graphs have the node type {shared.pop()!r}, so return (left dict, right dict)")
        return stack_types(output, types[0]), stack_types(output, types[1])
    if isinstance(output, Tensor):
        return _cut(output, sizes, "the model's output")
    if not isinstance(output, Mapping):
        raise TypeError(f"expected a tensor, a dict or a pair of them from the model, got {type(output).__name__}")
    if names is not None and not output.keys() >= set(names):
        return output, output  # select_modalities names what is missing.
    halves = {name: _cut(output[name], sizes, repr(name)) for name in names or output}
    return {name: half[0] for name, half in halves.items()}, {name: half[1] for name, half in halves.items()}


def _cut(z: Tensor, sizes: tuple[int, int], what: str) -> tuple[Tensor, Tensor]:
    if len(z) != sum(sizes):
        raise ValueError(
            f"{what} has {len(z)} rows, but the graphs have {sizes[0]} + {sizes[1]} entities; "
            "for sampled nodes call head.loss(z_left, z_right, links=..., n_id=...)"
        )
    left, right = z.split(list(sizes))
    return left, right
