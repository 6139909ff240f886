"""GEEA's mutual variational autoencoder."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn import LayerNorm, LeakyReLU, Linear, Module, ModuleDict, Parameter, ParameterDict, Sequential
from torch_geometric.nn.inits import reset

# Each flow's name, with the side it reads and the side it must reproduce (0 is left).
FLOWS = {"xx": (0, 0), "yy": (1, 1), "xy": (0, 1), "yx": (1, 0)}
_FIRST_LOG_VARIANCE = -4.0
# The share of the input that a skip path keeps learns this much faster, to drop to zero if the spaces prove unrelated.
_KEPT_PACE = 10.0

# One width, or the left and the right one of two separate spaces.
Width = int | tuple[int, int]


class Flow(NamedTuple):
    """One flow's result.

    Attributes:
        output: the reconstruction, ``[n, channels]``.
        mean, log_var: the Gaussian that it was drawn from, ``[n, latent]``.
    """

    output: Tensor
    mean: Tensor
    log_var: Tensor

    def kl(self) -> Tensor:
        """Per row, the KL divergence from the unit normal, averaged over the latent dimensions."""
        return 0.5 * (self.mean.square() + self.log_var.exp() - 1 - self.log_var).mean(1)


def hidden_layers(sizes: Sequence[int]) -> list[Module]:
    """Linear, layer norm and activation for each step between the sizes."""
    return [layer for a, b in pairwise(sizes) for layer in (Linear(a, b), LayerNorm(b), LeakyReLU(inplace=True))]


def side_widths(channels: Width) -> tuple[int, int]:
    """The left and the right width."""
    return (channels, channels) if isinstance(channels, int) else (channels[0], channels[1])


def widen(x: Tensor, width: int) -> Tensor:
    """``x`` with zero columns up to ``width``, so that layers can be shared between spaces of different widths."""
    return x if x.size(1) == width else F.pad(x, (0, width - x.size(1)))


class _Skip(Module):
    """A linear map of a cross flow's input, plus the decoder's output through a gate that starts shut.

    In one ``shared`` space, the input itself is the best first guess at its counterpart, and is added too.
    """

    def __init__(self, in_channels: int, out_channels: int, shared: bool) -> None:
        super().__init__()
        self.linear, self.gate = Linear(in_channels, out_channels), Parameter(torch.empty(out_channels))
        self.kept = Parameter(torch.empty(())) if shared else None
        self.reset_parameters()

    @torch.no_grad()
    def reset_parameters(self) -> None:
        # The first outputs must not be tiny: their cosines would have huge gradients, which Adam is slow to forget.
        spread = 0.5 * self.linear.in_features**-0.5 if self.kept is None else 1e-3
        self.linear.weight.normal_(std=spread), self.linear.bias.zero_(), self.gate.zero_()
        if self.kept is not None:
            self.kept.fill_(1 / _KEPT_PACE)

    def forward(self, x: Tensor, decoded: Tensor) -> Tensor:
        out = self.linear(x) + self.gate * decoded
        return out if self.kept is None else out + _KEPT_PACE * self.kept * x


class MutualVAE(Module):
    r"""One VAE for all flows between two graphs (GEEA, equations 3-5, 14 and 15).

    .. math::
        z = \mu(x) + \sigma(x) \odot \epsilon, \quad \epsilon \sim N(0, I), \quad x' = \mathrm{Decoder}(z)

    In evaluation mode :math:`z = \mu(x)`. Flows differ only in their inputs and in what the caller compares
    the outputs with, so they run as one batch.

    Args:
        channels: the width of the embeddings, or ``(left, right)`` for two separate spaces.
        hidden_channels: the hidden layers of the encoder, and in reverse of the decoder.
        latent_channels: the width of :math:`z`.
        directed: add a learned vector per flow to :math:`z`. In the paper the decoder is not told its flow.
        skip: the cross flows give :math:`W x + b + g \odot \mathrm{Decoder}(z)`, each with weights of its own. The
            paper has no such path, and its noisy latent loses the detail that tells an entity from its neighbours.

    Example::

        flows = MutualVAE(128)({"xx": x, "yy": y, "xy": x[links[0]], "yx": y[links[1]]})
        loss = flows["xx"].kl().mean() + F.mse_loss(flows["xy"].output, y[links[1]].detach())
    """

    def __init__(
        self,
        channels: Width,
        hidden_channels: Sequence[int] = (256,),
        latent_channels: int = 128,
        directed: bool = False,
        skip: bool = False,
    ) -> None:
        super().__init__()
        self.widths, self.latent_channels = side_widths(channels), latent_channels
        down, up = [max(self.widths), *hidden_channels], [latent_channels, *reversed(hidden_channels)]
        self.encoder = Sequential(*hidden_layers(down), Linear(down[-1], 2 * latent_channels))
        self.decoder = Sequential(*hidden_layers(up), Linear(up[-1], max(self.widths)))
        self.directions = ParameterDict({flow: torch.zeros(latent_channels) for flow in FLOWS if directed})
        self.skips = ModuleDict()
        for flow, (source, target) in FLOWS.items():
            if skip and source != target:
                self.skips[flow] = _Skip(self.widths[source], self.widths[target], isinstance(channels, int))
        self._start_quiet()

    def reset_parameters(self) -> None:
        """Draw all weights anew."""
        for part in (self.encoder, self.decoder, self.skips):
            reset(part)
        self._start_quiet()

    @torch.no_grad()
    def _start_quiet(self) -> None:
        # With noise of full size from the start, the decoder learns to ignore the latent.
        self.encoder[-1].get_parameter("bias")[self.latent_channels :] = _FIRST_LOG_VARIANCE
        for direction in self.directions.values():
            direction.zero_()

    def encode(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and log-variance of each row's latent Gaussian.

        Args:
            x: ``[n, channels]``, of either side.
        """
        mean, log_var = self.encoder(widen(x, max(self.widths))).chunk(2, dim=1)
        return mean, log_var.clamp(-20, 10)

    def decode(self, z: Tensor, flow: str = "xx") -> Tensor:
        """The decoder's output for latents ``z``. With ``skip``, use :meth:`translate` for the cross flows.

        Args:
            z: ``[n, latent]``.
            flow: ``xx``, ``yy``, ``xy`` or ``yx``.
        """
        return self._narrow(self.decoder(self._steer(z, flow)), flow)

    def translate(self, x: Tensor, flow: str = "xy") -> Tensor:
        """What ``flow`` makes of ``x``, without noise.

        Args:
            x: ``[n, channels]``, of the flow's source side.
            flow: ``xx``, ``yy``, ``xy`` or ``yx``.
        """
        if flow not in FLOWS:
            raise ValueError(f"flow must be one of {list(FLOWS)}, got {flow!r}")
        return self._skip(x, self.decode(self.encode(x)[0], flow), flow)

    def _steer(self, z: Tensor, flow: str) -> Tensor:
        return z + self.directions[flow] if self.directions else z

    def _narrow(self, output: Tensor, flow: str) -> Tensor:
        return output if self.widths[0] == self.widths[1] else output[:, : self.widths[FLOWS[flow][1]]]

    def _skip(self, x: Tensor, decoded: Tensor, flow: str) -> Tensor:
        return self.skips[flow](x, decoded) if flow in self.skips else decoded

    def forward(self, inputs: Mapping[str, Tensor]) -> dict[str, Flow]:
        """Run each named ``[n, channels]`` input through the VAE.

        Args:
            inputs: by flow.
        """
        mean, log_var = self.encode(torch.cat([widen(x, max(self.widths)) for x in inputs.values()]))
        z = mean + (0.5 * log_var).exp() * torch.randn_like(mean) if self.training else mean
        sizes = [len(x) for x in inputs.values()]
        output = self.decoder(torch.cat(list(map(self._steer, z.split(sizes), inputs))))
        parts = zip(inputs.items(), *(whole.split(sizes) for whole in (output, mean, log_var)), strict=True)
        return {
            flow: Flow(self._skip(x, self._narrow(decoded, flow), flow), *gaussian)
            for (flow, x), decoded, *gaussian in parts
        }
