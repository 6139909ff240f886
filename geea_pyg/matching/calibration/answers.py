"""Correcting the probabilities by a person's answers."""

import torch
from torch import Tensor

# The standard deviations of the log-odds' stretch and shift before any answer.
_STRETCH, _SHIFT = 0.2, 1.0
_MOST_LOG_ODDS, _STEPS = 8.0, 25


def learn_from_answers(probability: Tensor, asked: Tensor, is_yes: Tensor, mistakes: float) -> Tensor:
    """All the probabilities, shifted and stretched so that those of the ``asked`` pairs fit their answers.

    A share of the answers are ``mistakes``, so one no to a sure pair does not cast doubt on all others.
    """
    if not len(asked):
        return probability

    def bounded(p: Tensor) -> Tensor:
        return p.logit().clamp(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)

    steps = torch.linspace(-4, 4, _STEPS, dtype=asked.dtype, device=asked.device)
    grid = torch.cartesian_prod(steps, steps)
    stretch, shift = (grid * grid.new_tensor([_STRETCH, _SHIFT])).T.unsqueeze(2)
    yes = mistakes + (1 - 2 * mistakes) * torch.sigmoid((1 + stretch) * bounded(asked) + shift)
    posterior = (yes.where(is_yes, 1 - yes).log().sum(1) - grid.square().sum(1) / 2).softmax(0)
    return torch.sigmoid(probability.logit() + (posterior @ stretch) * bounded(probability) + posterior @ shift)
