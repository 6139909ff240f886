"""Decoders from reconstructed embeddings back to concrete features (GEEA, equation 19 and appendix B.1)."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn import Linear, Module, ModuleDict, Sequential
from torch_geometric import EdgeIndex

from geea_pyg.data import complement, pair_key, split_key
from geea_pyg.nn.targets import LabelTarget, Target, VectorTarget
from geea_pyg.nn.vae import hidden_layers, widen
from geea_pyg.ops import edge_dot, expand_ranges, pointers, segment_sum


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
        self._start_from_frequencies()

    def reset_parameters(self) -> None:
        self.linear.reset_parameters()
        self._start_from_frequencies()

    def _start_from_frequencies(self) -> None:
        # Or the first steps only learn that labels are rare.
        count = torch.bincount(self.labels, minlength=self.linear.out_features)
        self.linear.bias.data.copy_(((count + 0.5) / len(self.pointer)).logit())

    def forward(self, hidden: Tensor) -> Tensor:
        return self.linear(hidden)

    def knows(self, entities: Tensor) -> Tensor:
        return torch.ones_like(entities, dtype=torch.bool)

    def loss(self, hidden: Tensor, entities: Tensor) -> Tensor:
        """Each row's loss against the labels of ``entities``."""
        num_labels, weight, bias = self.linear.out_features, self.linear.weight, self.linear.bias
        row, position = expand_ranges(self.pointer, entities)
        label = self.labels[position]
        sample, scale = self._draw(label)
        # Each row's labels are distinct and sorted already.
        edges = EdgeIndex(torch.stack([label, row]), sparse_size=(num_labels, len(hidden)), sort_order="col")
        positive = F.softplus(-edge_dot(weight, hidden, edges, coalesced=True) - bias.index_select(0, label))
        logits = F.linear(hidden, weight.index_select(0, sample), bias.index_select(0, sample))
        # A drawn label that is true for a row is no negative there. All other true labels go to a spare column.
        place = torch.arange(len(sample), device=label.device)
        column = label.new_full((num_labels,), len(sample)).index_copy_(0, sample, place)
        is_true = label.new_zeros((len(hidden), len(sample) + 1), dtype=torch.bool)
        is_true.view(-1).index_fill_(0, row * (len(sample) + 1) + column[label], True)
        negative = F.softplus(logits).masked_fill(is_true[:, :-1], 0) @ scale.to(hidden.dtype)
        return (segment_sum(positive, row, len(hidden)) + negative) / self.labels_per_entity

    def _draw(self, true: Tensor) -> tuple[Tensor, Tensor]:
        """The sorted labels to score for all rows, and how many each stands for."""
        exact, rest = true[:0], torch.arange(self.linear.out_features, device=true.device)
        if self.in_batch:
            exact, rest = true.unique(), complement(true, len(rest))
        drawn = rest[torch.randperm(len(rest), device=true.device)[: self.negatives]]
        sample, order = torch.cat([exact, drawn]).sort()
        return sample, torch.where(order < len(exact), 1.0, len(rest) / max(len(drawn), 1))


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
        truth = self.vectors.index_select(0, entities).masked_fill_(~self.mask[entities, None], 0)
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
        self.channels, sizes = channels, [channels, *hidden_channels]
        self.hidden = Sequential(*hidden_layers(sizes))
        self.outputs = ModuleDict()
        for side, target in enumerate(targets):
            if isinstance(target, LabelTarget):
                self.outputs[str(side)] = LabelOutput(sizes[-1], target, negatives, in_batch)
            elif target is not None:
                self.outputs[str(side)] = VectorOutput(sizes[-1], target)

    def forward(self, x: Tensor, side: int) -> Tensor:
        """All label logits, or the vector, in the left (0) or right (1) graph."""
        return self.outputs[str(side)](self.hidden(widen(x, self.channels)))

    def loss(self, x: Tensor, entities: Tensor, side: int, wanted: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Each row's loss against the feature of ``entities`` on that side, and which rows count.

        Only rows that are ``wanted`` and whose entity has the feature do.
        """
        output = self.outputs[str(side)] if str(side) in self.outputs else None  # noqa: SIM401
        if not isinstance(output, LabelOutput | VectorOutput):
            return x.new_zeros(len(x)), torch.zeros_like(entities, dtype=torch.bool)
        counts = output.knows(entities) if wanted is None else output.knows(entities) & wanted
        x = widen(x, self.channels)
        if not x.is_cpu:  # An accelerator decodes the other rows sooner than it could say which they are.
            return output.loss(self.hidden(x), entities) * counts, counts
        rows = counts.nonzero()[:, 0]
        loss = output.loss(self.hidden(x.index_select(0, rows)), entities[rows])
        return loss.new_zeros(len(x)).index_copy(0, rows, loss), counts
