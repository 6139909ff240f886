"""GCN-Align."""

import torch
from torch import Tensor
from torch.nn import ModuleDict

from geea_pyg.data import ATTRIBUTE, KGPair, pair_key, split_key
from geea_pyg.nn.bags import attribute_bags, joint_triples, neighbour_bags
from geea_pyg.nn.encoders.base import Batch, Encoder
from geea_pyg.nn.fusion import Parts, present
from geea_pyg.nn.losses import l1_margin_loss, random_negatives
from geea_pyg.nn.modalities import ConvolutionInput, Modalities, resolve_widths, shared_modalities

_SHARES = {"graph": 0.9, "attributes": 0.1}
_KEPT_KEYS = 0.7


class GCNAlign(Encoder):
    """GCN-Align (Wang et al., 2018) as in OpenEA: weightless GCNs whose edges weigh by their relation's functionality.

    One propagates a free table, the other projected attribute keys. Each has its own L1 margin loss, with random
    negatives that are redrawn at every step.

    Args:
        pair: the graphs that it embeds.
        modalities: ``graph``, ``attributes`` or both; names, or ``{name: width}``.
        channels: the default width of each modality.
    """

    metric = "l1"
    reads = ("graph", "attributes")
    needs_all_rows = True

    def __init__(self, pair: KGPair, modalities: Modalities = None, *, channels: int = 100) -> None:
        modalities = modalities or [name for name in shared_modalities(pair) if name in self.reads]
        super().__init__(pair, resolve_widths(pair, modalities, {}, channels))
        neighbours = neighbour_bags(pair, _functionality_weights(pair))
        vocabulary = round(_KEPT_KEYS * sum(graph[ATTRIBUTE].num_nodes for graph in pair.graphs))
        self.inputs = ModuleDict()
        for name, width in self.channels.items():
            bags = attribute_bags(pair, vocabulary) if name == "attributes" else None
            self.inputs[name] = ConvolutionInput(neighbours, [width], bags)
        self.to(pair.links.device)

    def encode(self, rows: Tensor) -> Parts:
        return {name: encoder(rows) for name, encoder in self.inputs.items()}

    def fuse(self, parts: Parts) -> Tensor:
        return torch.cat([_SHARES[name] * parts[name] for name in self.channels], dim=1)

    def loss(self, batch: Batch) -> Tensor:
        losses = []
        for name in self.channels:
            left, right = (side[name] for side in batch.parts)
            links = batch.links[:, present(left)[batch.links[0]] & present(right)[batch.links[1]]]
            losses.append(l1_margin_loss(left, right, links, random_negatives(self.sizes, links)))
        return torch.stack(losses).sum()


def _functionality_weights(pair: KGPair) -> Tensor:
    """Per triple, its relation's distinct tails, and distinct heads, over its number of triples; at least 0.3."""
    head, relation, tail = joint_triples(pair)
    distinct = [torch.bincount(split_key(pair_key(relation, end).unique())[0]) for end in (tail, head)]
    return (torch.stack(distinct) / torch.bincount(relation)).clamp(min=0.3)[:, relation]
