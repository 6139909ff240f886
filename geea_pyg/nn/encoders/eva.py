"""EVA."""

import torch
from torch import Tensor
from torch.nn import ModuleDict

from geea_pyg.data import KGPair
from geea_pyg.nn.bags import neighbour_bags
from geea_pyg.nn.encoders.base import Batch, Encoder
from geea_pyg.nn.fusion import Parts, WeightedConcatFusion, unit
from geea_pyg.nn.losses import nca_loss
from geea_pyg.nn.modalities import ConvolutionInput, Modalities, feature_input, resolve_widths


class EVA(Encoder):
    """Entity visual alignment (Liu et al., 2021): a GCN and affine feature maps, each under an NCA loss.

    The joint loss trains only the fusion's weights.

    Args:
        pair: the graphs that it embeds.
        modalities: names, or ``{name: width}``; by default all that both graphs have.
        hidden_channels: the width of the GCN's table and first layer.
    """

    def __init__(self, pair: KGPair, modalities: Modalities = None, *, hidden_channels: int = 400) -> None:
        super().__init__(pair, resolve_widths(pair, modalities, {"graph": 200, "images": 200}, 100))
        self.inputs = ModuleDict()
        for name, width in self.channels.items():
            if name == "graph":
                self.inputs[name] = ConvolutionInput(neighbour_bags(pair), [hidden_channels, hidden_channels, width])
            else:
                self.inputs[name] = feature_input(name, pair, width)
        self.fusion = WeightedConcatFusion(self.channels)
        self.to(pair.links.device)

    def encode(self, rows: Tensor) -> Parts:
        return {name: unit(encoder(rows)) for name, encoder in self.inputs.items()}

    def loss(self, batch: Batch) -> Tensor:
        left, right = batch.ends()
        x, y = (self.fuse({name: part.detach() for name, part in side.items()}) for side in (left, right))
        losses = [nca_loss(left[name], right[name], 5 if name == "graph" else 15) for name in self.channels]
        return torch.stack([nca_loss(x, y, 15), *losses]).sum()
