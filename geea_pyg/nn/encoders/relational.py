"""Our own encoder: every modality is passed along the triples."""

import torch
from torch import Tensor
from torch.nn import Module, ModuleDict, ModuleList, Parameter

from geea_pyg.data import KGPair
from geea_pyg.nn.bags import Bags, Hop, arc_bags, attribute_bags, count_relations, neighbour_bags, relation_bags
from geea_pyg.nn.conv import ReflectionConv
from geea_pyg.nn.encoders.base import Batch, Encoder
from geea_pyg.nn.fusion import Parts, WeightedConcatFusion, unit
from geea_pyg.nn.losses import contrastive_loss
from geea_pyg.nn.modalities import BagInput, Modalities, feature_input, resolve_widths

_FANOUT, _LARGE = 24, 100_000


class RelationalEncoder(Encoder):
    """Each modality, then its relational reflections from one and two triples away.

    The layers are Dual-AMN's (Mao et al., 2021), here applied to attribute keys and dense features too. An entity
    that lacks a modality still gets it from its neighbours. The loss is contrastive, jointly and in each modality.

    Args:
        pair: the graphs that it embeds.
        modalities: names, or ``{name: width}``; by default all that both graphs have. A modality comes out
            ``layers + 1`` times as wide.
        fanout: the most triples per entity and layer in a training step; by default all, and 24 beyond 100,000
            entities.
        channels: the default width of each modality.
        layers: how many triples away an entity looks.
        temperature: of the contrastive losses.
    """

    def __init__(
        self,
        pair: KGPair,
        modalities: Modalities = None,
        *,
        channels: int = 112,
        layers: int = 2,
        temperature: float = 0.1,
        fanout: int | None = None,
    ) -> None:
        widths = resolve_widths(pair, modalities, {}, channels)
        super().__init__(pair, {name: (layers + 1) * width for name, width in widths.items()})
        self.layers, self.temperature = layers, temperature
        self.arcs = arc_bags(pair)
        self.fanout = fanout or (_FANOUT if sum(pair.sizes) > _LARGE else None)
        self.streams = ModuleDict()
        for name, width in widths.items():
            self.streams[name] = _Stream(_input(name, pair, width), 2 * count_relations(pair), width, layers)
        self.fusion = WeightedConcatFusion(self.channels)
        self.to(pair.links.device)

    def encode(self, rows: Tensor) -> Parts:
        hops = self.arcs.hops(rows, self.layers, self.fanout if self.training else None)
        everyone = torch.arange(self.arcs.size, device=rows.device)
        return {name: stream(everyone, hops) for name, stream in self.streams.items()}

    def loss(self, batch: Batch) -> Tensor:
        left, right = batch.ends()
        spaces = [(self.fuse(left), self.fuse(right)), *((left[name], right[name]) for name in self.channels)]
        return torch.stack([contrastive_loss(x, y, self.temperature) for x, y in spaces]).sum()


class _Stream(Module):
    def __init__(self, source: Module, num_relations: int, channels: int, layers: int) -> None:
        super().__init__()
        self.source = source
        self.relations = Parameter(0.003 * torch.randn(num_relations, channels))
        self.convs = ModuleList(ReflectionConv(channels) for _ in range(layers))
        self.gains = Parameter(torch.zeros(layers + 1))

    def forward(self, everyone: Tensor, hops: list[Hop]) -> Tensor:
        x = self.source(everyone)
        stages: list[Tensor] = []
        for conv, hop in zip(self.convs, hops, strict=True):
            stages = [stage.index_select(0, hop.own) for stage in (*stages, x)]
            x = conv(x, self.relations, hop.edge_index, hop.values, len(hop.own))
        return unit(torch.cat([gain * stage for gain, stage in zip(self.gains.exp(), (*stages, x), strict=True)], 1))


def _input(name: str, pair: KGPair, channels: int) -> Module:
    if name == "graph":
        return BagInput(_averaging(neighbour_bags(pair)), channels, bias=False)
    if name in ("relations", "attributes"):
        bags = relation_bags(pair, directed=True) if name == "relations" else attribute_bags(pair)
        return BagInput(_averaging(bags), channels, bias=False)
    return feature_input(name, pair, channels)


def _averaging(bags: Bags) -> Bags:
    count = bags.pointer.diff()
    bags.values = (1 / count).repeat_interleave(count)
    return bags
