"""Correcting the probabilities by a person's answers."""

import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.matching.logistic import newton_step

# One over the variances of the slope's and the intercept's correction.
_FIRMNESS = (40.0, 1.0)
_STEPS, _MOST_LOG_ODDS = 8, 8.0


def learn_from_answers(probability: Tensor, asked: Tensor, is_yes: Tensor) -> Tensor:
    """All the probabilities, shifted and stretched so that those of the ``asked`` pairs fit their answers."""
    if not len(asked):
        return probability

    def basis(p: Tensor) -> Tensor:
        return F.pad(p.logit().clamp(-_MOST_LOG_ODDS, _MOST_LOG_ODDS).float().unsqueeze(1), (0, 1), value=1)

    x = basis(asked)
    weights = x.new_zeros(2)
    for _ in range(_STEPS):
        weights = newton_step(weights, x, x[:, 0], is_yes.float(), x.new_tensor(_FIRMNESS), x[:, 1])
    weights[0].clamp_(min=-0.8)
    return torch.sigmoid(probability.logit() + basis(probability) @ weights)
