"""MCLEA, the backbone of the GEEA paper."""

import torch
from torch import Tensor
from torch.nn import ModuleDict, Parameter

from geea_pyg.data import KGPair
from geea_pyg.nn.encoders.base import Batch, Encoder
from geea_pyg.nn.fusion import FusionName, Parts, make_fusion, unit
from geea_pyg.nn.losses import contrastive_loss, distillation_loss
from geea_pyg.nn.modalities import AttentionInput, Modalities, feature_input, resolve_widths

# MCLEA's own batch size. Its code averages the divergence over all cells, and applies a factor of 0.1 twice.
_DISTILLED_LINKS = 512
_DISTILLATION_SCALE = 0.1 / (2 * _DISTILLED_LINKS)


class MCLEA(Encoder):
    """Multi-modal contrastive learning for entity alignment (Lin et al., 2022).

    The loss is contrastive in the joint space and in each modality (ICL), and distils the joint space into each
    modality (IAL). Learned log-variances weigh the modalities' terms.

    Args:
        pair: the graphs that it embeds.
        modalities: names, or ``{name: width}``; by default all that both graphs have.
        graph_channels, channels: the default widths of ``graph`` and of the other modalities.
        fusion: ``concat`` as in MCLEA, ``mean`` as in GEEA's code, or ``linear`` as in GEEA's paper.
        vocabulary: how many of the most frequent relations, and attribute keys, are used.
        temperature: of the contrastive losses.
    """

    def __init__(
        self,
        pair: KGPair,
        modalities: Modalities = None,
        *,
        graph_channels: int = 300,
        channels: int = 100,
        fusion: FusionName = "concat",
        vocabulary: int | None = 1000,
        temperature: float = 0.1,
    ) -> None:
        super().__init__(pair, resolve_widths(pair, modalities, {"graph": graph_channels}, channels))
        self.temperature = temperature
        self.inputs = ModuleDict()
        for name, width in self.channels.items():
            is_graph = name == "graph"
            self.inputs[name] = (
                AttentionInput(pair, width) if is_graph else feature_input(name, pair, width, vocabulary)
            )
        self.fusion = make_fusion(fusion, self.channels)
        self.log_variances = Parameter(torch.zeros(len(self.channels), 2))
        self.to(pair.links.device)

    def encode(self, rows: Tensor) -> Parts:
        return {name: unit(encoder(rows)) for name, encoder in self.inputs.items()}

    def loss(self, batch: Batch) -> Tensor:
        left, right = batch.ends()
        joint = self.fuse(left), self.fuse(right)
        loss = contrastive_loss(*joint, self.temperature)
        few = slice(_DISTILLED_LINKS)
        for name, (s, t) in zip(self.channels, self.log_variances, strict=True):
            icl = contrastive_loss(left[name], right[name], self.temperature)
            ial = distillation_loss((left[name][few], right[name][few]), (joint[0][few], joint[1][few]))
            # Without any link that has the modality, the variance terms alone would only drift downwards.
            loss = loss + (icl > 0) * (icl / s.exp() + s + 0.1 * (_DISTILLATION_SCALE * ial / t.exp() + t))
        return loss
