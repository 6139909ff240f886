"""NeoEA's adversarial regulariser, the GEEA paper's point of comparison."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import Module, Parameter

from geea_pyg.data import KGPair
from geea_pyg.nn.encoders.base import Batch, Encoder
from geea_pyg.nn.fusion import unit
from geea_pyg.nn.triples import TripleSampler
from geea_pyg.ops import segment_sum

_SETS, _HIDDEN, _PENALTY = 5, 100, 10.0


class NeoEA(Module):
    """Makes the two graphs' ``graph`` embeddings alike in distribution (Guo et al., 2022).

    From random triples it forms five sets per graph: entities, relations, and the elementwise products of head
    and relation, tail and relation, and all three. A Wasserstein critic per set widens the gap between the graphs,
    and the encoder narrows it. Where the encoder has no relation vectors, a relation is the mean of tail minus head.

    Args:
        model: the encoder to wrap.
        pair: the graphs that it embeds.
        batch_size: triples per step.
    """

    def __init__(self, model: Encoder, pair: KGPair, batch_size: int = 2000) -> None:
        super().__init__()
        if "graph" not in model.channels:
            raise ValueError(f"NeoEA needs the modality 'graph'; the model has {list(model.channels)}")
        self.model, self.sampler, self.offset = model, TripleSampler(pair, batch_size), pair.sizes[0]
        width = model.channels["graph"]
        self.weight = Parameter(torch.randn(_SETS, width, _HIDDEN) * width**-0.5)
        self.bias = Parameter(torch.zeros(_SETS, 1, _HIDDEN))
        self.readout = Parameter(torch.randn(_SETS, 1, _HIDDEN) * _HIDDEN**-0.5)
        self.to(pair.links.device)

    def draw(self) -> tuple[Tensor, Tensor]:
        """Equally many random triples ``[3, n]`` of each graph, with the entities numbered within it."""
        triples = self.sampler.draw()
        is_left = triples[0] < self.offset
        left, right = triples[:, is_left], triples[:, ~is_left]
        right[::2] -= self.offset
        count = min(left.size(1), right.size(1))
        return left[:, :count], right[:, :count]

    def loss(self, batch: Batch, triples: Sequence[Tensor]) -> Tensor:
        """One term whose gradient narrows the gap for the encoder and widens it for the critics.

        Args:
            batch: embeddings that cover the triples' entities.
            triples: from :meth:`draw`.
        """
        if not triples[0].numel():
            return self.bias.sum() * 0
        left, right = (self._sets(batch, side, triples[side]) for side in (0, 1))
        critic = self.weight, self.bias, self.readout
        # The penalty can hold a critic at the wrong sign for long, and a signed gap would then push the graphs apart.
        narrow = _gaps(left, right, *(parameter.detach() for parameter in critic)).abs().mean()
        left, right = left.detach(), right.detach()
        between = torch.lerp(left, right, torch.rand_like(left[..., :1]))
        slope = ((between @ self.weight + self.bias > 0) * self.readout) @ self.weight.mT
        widen = _PENALTY * (slope.norm(dim=2) - 1).square().mean() - _gaps(left, right, *critic).abs().mean()
        return narrow + widen - widen.detach()

    def _sets(self, batch: Batch, side: int, triples: Tensor) -> Tensor:
        head, tail = unit(batch.take(side, triples[::2].flatten())["graph"]).chunk(2)
        relations = getattr(self.model, "relation_vectors", None)
        if relations is None:
            relations = segment_sum(tail - head, triples[1], int(triples[1].max()) + 1)
        relation = unit(relations.index_select(0, triples[1]))
        either = torch.where(torch.rand_like(head[:, :1]) < 0.5, head, tail)
        return torch.stack([either, relation, head * relation, tail * relation, head * relation * tail])


def _gaps(left: Tensor, right: Tensor, weight: Tensor, bias: Tensor, readout: Tensor) -> Tensor:
    return (((left @ weight + bias).relu() - (right @ weight + bias).relu()) * readout).sum(2).mean(1)
