"""GEEA's mutual variational autoencoder."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import LayerNorm, LeakyReLU, Linear, Module, ParameterDict, Sequential

# Each flow's name, with the side it reads and the side it must reproduce (0 is left).
FLOWS = {"xx": (0, 0), "yy": (1, 1), "xy": (0, 1), "yx": (1, 0)}
_FIRST_LOG_VARIANCE = -4.0


class Flow(NamedTuple):
    """A reconstruction ``[n, channels]``, and the Gaussian ``[n, latent]`` that it was drawn from."""

    output: Tensor
    mean: Tensor
    log_var: Tensor

    def kl(self) -> Tensor:
        """Per row, the KL divergence from the unit normal, averaged over the latent dimensions."""
        return 0.5 * (self.mean.square() + self.log_var.exp() - 1 - self.log_var).mean(1)


def hidden_layers(sizes: Sequence[int]) -> list[Module]:
    """Linear, layer norm and activation for each step between the sizes."""
    return [layer for a, b in pairwise(sizes) for layer in (Linear(a, b), LayerNorm(b), LeakyReLU(inplace=True))]


class MutualVAE(Module):
    r"""One VAE for all flows between two graphs (GEEA, equations 3-5, 14 and 15).

    .. math::
        z = \mu(x) + \sigma(x) \odot \epsilon, \quad \epsilon \sim N(0, I), \quad x' = \mathrm{Decoder}(z)

    In evaluation mode :math:`z = \mu(x)`. Flows differ only in their inputs and in what the caller compares
    the outputs with, so they run as one batch. In the paper the decoder is not told which flow it serves;
    ``directed`` adds a learned vector per flow to :math:`z`.

    Example::

        flows = MutualVAE(128)({"xx": x, "yy": y, "xy": x[links[0]], "yx": y[links[1]]})
        loss = flows["xx"].kl().mean() + F.mse_loss(flows["xy"].output, y[links[1]].detach())
    """

    def __init__(
        self, channels: int, hidden_channels: Sequence[int] = (256,), latent_channels: int = 128, directed: bool = False
    ) -> None:
        super().__init__()
        self.latent_channels = latent_channels
        down, up = [channels, *hidden_channels], [latent_channels, *reversed(hidden_channels)]
        self.encoder = Sequential(*hidden_layers(down), Linear(down[-1], 2 * latent_channels))
        # With noise of full size from the start, the decoder learns to ignore the latent.
        self.encoder[-1].get_parameter("bias").data[latent_channels:] = _FIRST_LOG_VARIANCE
        self.decoder = Sequential(*hidden_layers(up), Linear(up[-1], channels))
        self.directions = ParameterDict({flow: torch.zeros(latent_channels) for flow in FLOWS if directed})

    def encode(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and log-variance of each row's latent Gaussian."""
        mean, log_var = self.encoder(x).chunk(2, dim=1)
        return mean, log_var.clamp(-20, 10)

    def decode(self, z: Tensor, flow: str = "xx") -> Tensor:
        return self.decoder(self._steer(z, flow))

    def _steer(self, z: Tensor, flow: str) -> Tensor:
        return z + self.directions[flow] if self.directions else z

    def forward(self, inputs: Mapping[str, Tensor]) -> dict[str, Flow]:
        """Run each named ``[n, channels]`` input through the VAE."""
        mean, log_var = self.encode(torch.cat(list(inputs.values())))
        z = mean + (0.5 * log_var).exp() * torch.randn_like(mean) if self.training else mean
        sizes = [len(x) for x in inputs.values()]
        output = self.decoder(torch.cat(list(map(self._steer, z.split(sizes), inputs))))
        parts = (whole.split(sizes) for whole in (output, mean, log_var))
        return {name: Flow(*flow) for name, *flow in zip(inputs, *parts, strict=True)}
