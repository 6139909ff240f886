"""Checkpoints of format 1, whose heads had neither skip paths nor posterior matching."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn import Module

from geea_pyg.nn import GEEAHead


def added_since_format_1(model: Module) -> dict[str, Tensor]:
    """The entries of the model's state that format 1 lacks, with values under which it computes what it did then."""
    if not isinstance(model, GEEAHead):
        return {}
    added = {
        name: torch.full_like(value, float(name.endswith(".gate")))
        for name, value in model.vaes.state_dict(prefix="vaes.").items()
        if ".skips." in name
    }
    if model.posterior is not None:
        model.posterior.reset_parameters()
        added |= {name: value.clone() for name, value in model.posterior.state_dict(prefix="posterior.").items()}
    return added


def positions_in_format_1(model: Module, parameters: Iterable[Tensor], added: Iterable[str]) -> list[int]:
    """Where the parameters that an optimizer of format 1 numbered from 0 are among its ``parameters`` now."""
    named = dict(model.named_parameters())
    new = {named[name] for name in added if name in named}
    return [position for position, parameter in enumerate(parameters) if parameter not in new]
