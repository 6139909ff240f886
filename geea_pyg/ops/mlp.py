"""The small network that weighs a table of features."""

import torch
from torch import Tensor
from torch.nn import Linear, Module, Sequential, SiLU


class LinearPlusMLP(Module):
    """A linear model of standardised features, plus two hidden layers whose output starts at zero.

    Args:
        width: the number of features.
        hidden: the width of the hidden layers.
        gain: a factor on the hidden layers' output, which makes them learn that much faster.
        device: where the weights are made.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int, hidden: int, gain: float = 1.0, device: torch.device | None = None) -> None:
        super().__init__()
        self.gain = gain
        self.register_buffer("mean", torch.zeros(width, device=device))
        self.register_buffer("spread", torch.ones(width, device=device))
        self.direct, last = Linear(width, 1, device=device), Linear(hidden, 1, bias=False, device=device)
        layers = Linear(width, hidden, device=device), Linear(hidden, hidden, device=device)
        self.deep = Sequential(layers[0], SiLU(), layers[1], SiLU(), last)
        torch.nn.init.zeros_(last.weight)

    def log_odds(self, features: Tensor) -> Tensor:
        """``[n]`` from ``features`` ``[n, width]``.

        Args:
            features: not yet standardised.
        """
        x = (features.float() - self.mean) / self.spread
        return (self.direct(x) + self.gain * self.deep(x))[:, 0]
