"""From one vector per modality to a joint vector. A zero row stands for a modality that an entity lacks."""

from collections.abc import Mapping
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn import Identity, Linear, Module, ModuleDict, Parameter

Parts = Mapping[str, Tensor]
FusionName = Literal["linear", "concat", "mean"]


def present(part: Tensor) -> Tensor:
    """The mask of the rows that have this modality."""
    return torch.linalg.vector_norm(part.detach(), dim=1) > 0


def unit(part: Tensor) -> Tensor:
    """Rows of length 1. Zero rows stay zero and pass no gradient."""
    length = torch.linalg.vector_norm(part, dim=1, keepdim=True)
    return part * ((length > 0) / length.clamp(min=1e-12))


def concat_fusion(parts: Parts) -> Tensor:
    """The concatenation of the normalised parts."""
    return torch.cat([unit(part) for part in parts.values()], dim=1)


class LinearFusion(Module):
    """A linear map of the concatenated, normalised parts, as in the GEEA paper.

    It starts by adding up orthogonal images of the parts, so that it keeps their similarities.

    Args:
        channels: ``{modality: width}``.
        out_channels: by default the width of the widest.
    """

    def __init__(self, channels: Mapping[str, int], out_channels: int | None = None) -> None:
        super().__init__()
        self.names, self.out_channels = list(channels), out_channels or max(channels.values())
        self.linear = Linear(sum(channels.values()), self.out_channels, bias=False)
        blocks = [torch.nn.init.orthogonal_(torch.empty(self.out_channels, width)) for width in channels.values()]
        self.linear.weight.data.copy_(torch.cat(blocks, dim=1))

    def forward(self, parts: Parts) -> Tensor:
        return self.linear(concat_fusion({name: parts[name] for name in self.names}))


class WeightedConcatFusion(Module):
    """The normalised parts side by side, each times its entry in the softmax of learned scalars (EVA, MCLEA).

    Args:
        channels: ``{modality: width}``.
    """

    def __init__(self, channels: Mapping[str, int]) -> None:
        super().__init__()
        self.names, self.out_channels = list(channels), sum(channels.values())
        self.logits = Parameter(torch.zeros(len(channels)))

    def forward(self, parts: Parts) -> Tensor:
        weights = self.logits.softmax(0)
        return torch.cat([weight * unit(parts[name]) for name, weight in zip(self.names, weights, strict=True)], dim=1)


class WeightedMeanFusion(Module):
    """The weighted mean of the normalised parts that an entity has, as in GEEA's code.

    Parts narrower than the widest are first mapped linearly to its width.

    Args:
        channels: ``{modality: width}``.
    """

    def __init__(self, channels: Mapping[str, int]) -> None:
        super().__init__()
        self.out_channels = widest = max(channels.values())
        self.widen = ModuleDict()
        for name, width in channels.items():
            self.widen[name] = Identity() if width == widest else Linear(width, widest, bias=False)
        self.logits = Parameter(torch.zeros(len(channels)))

    def forward(self, parts: Parts) -> Tensor:
        has = torch.stack([present(parts[name]) for name in self.widen], dim=1)
        weights = F.normalize(has * self.logits.softmax(0), p=1).split(1, dim=1)
        first, *rest = (
            w * unit(widen(parts[name])) for (name, widen), w in zip(self.widen.items(), weights, strict=True)
        )
        return sum(rest, first)


FUSIONS = {"linear": LinearFusion, "concat": WeightedConcatFusion, "mean": WeightedMeanFusion}


def make_fusion(name: FusionName, channels: Mapping[str, int]) -> Module:
    if name not in FUSIONS:
        raise ValueError(f"fusion must be one of {list(FUSIONS)}, got {name!r}")
    return FUSIONS[name](channels)
