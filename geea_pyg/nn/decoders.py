"""Decoders from reconstructed embeddings back to concrete features (GEEA, equation 19 and appendix B.1)."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn import Linear, Module, ModuleDict, Sequential

from geea_pyg.data import pair_key, split_key
from geea_pyg.nn.targets import LabelTarget, Target, VectorTarget
from geea_pyg.nn.vae import hidden_layers
from geea_pyg.ops import edge_dot, expand_ranges, find, pointers, segment_sum, sort_edges


class LabelOutput(Module):
    """Multi-label logits, with a binary cross-entropy whose cost does not grow with the number of labels.

    True labels are scored exactly. The other labels are stood in for by ``negatives`` that the batch shares,
    drawn without replacement and scaled up, so the loss is an unbiased estimate of the full sum. It is
    divided by the mean number of labels per entity, which puts all label sets on one scale.

    With ``in_batch``, every label that is true for some row is scored exactly for all rows. That costs more, but
    no label is then raised without being lowered too, which otherwise spoils short runs.
    """

    pointer: Tensor
    labels: Tensor

    def __init__(self, channels: int, target: LabelTarget, negatives: int, in_batch: bool = False) -> None:
        super().__init__()
        entity, label = split_key(pair_key(target.entity, target.label).unique())
        self.register_buffer("pointer", pointers(entity, target.num_entities), persistent=False)
        self.register_buffer("labels", label, persistent=False)
        self.negatives, self.in_batch = min(negatives, target.num_labels), in_batch
        self.labels_per_entity = max(len(label) / target.num_entities, 1)
        self.linear = Linear(channels, target.num_labels, device=label.device)
        # Start from each label's frequency, or the first steps only learn that labels are rare.
        count = torch.bincount(label, minlength=target.num_labels)
        self.linear.bias.data.copy_(((count + 0.5) / (target.num_entities + 1)).logit())

    def forward(self, hidden: Tensor) -> Tensor:
        return self.linear(hidden)

    def knows(self, entities: Tensor) -> Tensor:
        return torch.ones_like(entities, dtype=torch.bool)

    def loss(self, hidden: Tensor, entities: Tensor) -> Tensor:
        """Each row's loss against the labels of ``entities``."""
        num_labels = self.linear.out_features
        row, position = expand_ranges(self.pointer, entities)
        label = self.labels[position]
        exact = torch.bincount(label if self.in_batch else label[:0], minlength=num_labels) > 0
        rest = (~exact).nonzero()[:, 0]
        chosen = rest[torch.randperm(len(rest), device=hidden.device)[: self.negatives]]
        scale = exact.to(hidden.dtype).index_fill_(0, chosen, len(rest) / max(len(chosen), 1))
        sample = scale.nonzero()[:, 0]
        # One gather serves both kinds, so the backward pass fills one gradient of the table's size.
        used, local = torch.cat([label, sample]).unique(return_inverse=True)
        weight, bias = self.linear.weight.index_select(0, used), self.linear.bias.index_select(0, used)
        true, drawn = local.split([len(label), len(sample)])
        edges, _ = sort_edges(true, row, (len(used), len(hidden)))
        positive = F.softplus(-edge_dot(weight, hidden, edges) - bias.index_select(0, true))
        logits = F.linear(hidden, weight.index_select(0, drawn), bias.index_select(0, drawn))
        clash, column = find(sample, label)
        logits = logits.index_put_((row[clash], column), logits.new_full((), -math.inf))
        negative = F.softplus(logits) @ scale[sample]
        return (segment_sum(positive, row, len(hidden)) + negative) / self.labels_per_entity


class VectorOutput(Module):
    """Regression on a dense feature: the squared distance to the true vector."""

    vectors: Tensor
    mask: Tensor

    def __init__(self, channels: int, target: VectorTarget) -> None:
        super().__init__()
        self.register_buffer("vectors", target.vectors, persistent=False)
        self.register_buffer("mask", target.mask, persistent=False)
        self.normalize = target.normalize
        self.linear = Linear(channels, target.vectors.size(1), device=target.vectors.device)

    def forward(self, hidden: Tensor) -> Tensor:
        # Targets are about unit length whatever their width, and so should the first outputs be.
        scale = self.linear.out_features**-0.5
        return F.linear(hidden, scale * self.linear.weight, scale * self.linear.bias)

    def knows(self, entities: Tensor) -> Tensor:
        return self.mask[entities]

    def loss(self, hidden: Tensor, entities: Tensor) -> Tensor:
        """Each row's loss against the vectors of ``entities``."""
        truth = self.vectors.index_select(0, entities)
        truth = F.normalize(truth, out=truth) if self.normalize else truth
        return torch.linalg.vector_norm(self(hidden) - truth, dim=1).square()


class FeatureDecoder(Module):
    """Hidden layers that both graphs share, and an output layer for each graph that has the feature."""

    def __init__(
        self,
        channels: int,
        targets: Sequence[Target | None],
        hidden_channels: Sequence[int],
        negatives: int,
        in_batch: bool = False,
    ) -> None:
        super().__init__()
        sizes = [channels, *hidden_channels]
        self.hidden = Sequential(*hidden_layers(sizes))
        self.outputs = ModuleDict()
        for side, target in enumerate(targets):
            if isinstance(target, LabelTarget):
                self.outputs[str(side)] = LabelOutput(sizes[-1], target, negatives, in_batch)
            elif target is not None:
                self.outputs[str(side)] = VectorOutput(sizes[-1], target)

    def forward(self, x: Tensor, side: int) -> Tensor:
        """All label logits, or the vector, in the left (0) or right (1) graph."""
        return self.outputs[str(side)](self.hidden(x))

    def loss(self, x: Tensor, entities: Tensor, side: int, wanted: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Each row's loss against the feature of ``entities`` on that side, and which rows count.

        Only rows that are ``wanted`` and whose entity has the feature do, and no other is decoded.
        """
        output = self.outputs[str(side)] if str(side) in self.outputs else None  # noqa: SIM401
        if not isinstance(output, LabelOutput | VectorOutput):
            return x.new_zeros(len(x)), torch.zeros_like(entities, dtype=torch.bool)
        counts = output.knows(entities) if wanted is None else output.knows(entities) & wanted
        rows = counts.nonzero()[:, 0]
        loss = output.loss(self.hidden(x.index_select(0, rows)), entities[rows])
        return loss.new_zeros(len(x)).index_copy(0, rows, loss), counts
