"""What kind of entity something is and where in its graph it lies, made comparable across graphs.

Each graph is described on its own. Canonical correlation analysis on the believed pairs then finds what the
two descriptions share. The map has low rank, so a pair can hardly vouch for itself through it.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg.data import ATTRIBUTE, ATTRIBUTES, Candidates, Task, directed_triples, pair_key, split_key
from geea_pyg.matching.channels.base import BoundChannel, Channel, Features, KnownLinks, dot_products
from geea_pyg.matching.executor import seeded
from geea_pyg.matching.view import GraphView, has_structure, views_of
from geea_pyg.ops import segment_sum, sort_edges, weighted_sum

_CHANNELS = 128
_NEIGHBOUR_CHANNELS, _KEY_CHANNELS = 32, 384
_MAPPED_CHANNELS = {"kind": _CHANNELS, "keys": 256}
_PAIRS_PER_WIDTH = 15
_RIDGE = 0.1
_BELIEVED, _MOST_PAIRS = 0.3, 50_000


class ProfileChannel(Channel):
    """Compares the relations, degrees and communities of two entities.

    Args:
        attribute_keys: also compare which attributes they have.
    """

    name = "profile"

    def __init__(self, attribute_keys: bool = True) -> None:
        self.attribute_keys = attribute_keys

    def fit(self, task: Task, links: KnownLinks) -> None:
        self.is_useful = has_structure(task)

    def bind(self, task: Task) -> BoundChannel:
        return _BoundProfile(task, self.attribute_keys)

    def state_dict(self) -> dict[str, Any]:
        return {"attribute_keys": self.attribute_keys}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.attribute_keys = state["attribute_keys"]


class _BoundProfile(BoundChannel):
    follows_beliefs = True

    def __init__(self, task: Task, attribute_keys: bool) -> None:
        super().__init__(task)
        self._attribute_keys = attribute_keys

    @cached_property
    def _profiles(self) -> list[dict[str, Tensor]]:
        sides = zip(self.task.graphs, views_of(self.task), strict=True)
        with seeded(0, self.task.same.device):
            return [describe(graph, view, self._attribute_keys) for graph, view in sides]

    def observe(self, beliefs: Candidates) -> None:
        (left, right), beliefs = self._profiles, beliefs.with_score(beliefs.score.sigmoid())
        shared = [name for name in left if name in right]
        # With few pairs for its width, the map learns each of them by heart.
        self.echoes = tuple(name for name in shared if beliefs.score.sum() < _PAIRS_PER_WIDTH * left[name].size(1))
        self._mapped = {name: correlate(left[name], right[name], beliefs, _MAPPED_CHANNELS[name]) for name in shared}

    def forget(self) -> None:
        vars(self).pop("_mapped", None)

    def signature(self, side: int) -> tuple[Tensor, Tensor] | None:
        owner, key = self.task.graphs[side][ATTRIBUTES].edge_index
        return (owner, key) if self._attribute_keys else None

    def search_vectors(self, side: int, entities: Tensor) -> Tensor:
        return self._mapped["kind"][side][entities].mul_(0.8)

    def features(self, pairs: Candidates) -> Features:
        columns = {name: 2 * cosine for name, cosine in dot_products(self._mapped, pairs).items()}
        return Features(columns, 2 * columns["kind"])


def describe(graph: HeteroData, view: GraphView, attribute_keys: bool) -> dict[str, Tensor]:
    """Per entity, its ``kind``: its relations, its neighbours' relations, its degree, community and attribute keys.

    If it may use them, ``keys`` describes the attribute keys alone, in more detail.
    """
    head, relation, _, _ = directed_triples(graph)
    relations = _compress_bags(head, relation, view.size, view.num_relations)
    centres = torch.linspace(0.5, 6, 10, device=head.device)
    parts = [
        relations,
        view.spread(relations[:, :_NEIGHBOUR_CHANNELS], 1 / view.degree[view.source]),
        torch.exp(-2 * (view.degree.log1p().unsqueeze(1) - centres) ** 2),
        1.5 * _communities(view),
    ]
    if not attribute_keys or not graph[ATTRIBUTE].num_nodes:
        return {"kind": _standardised(torch.cat(parts, dim=1))}
    owner, key = graph[ATTRIBUTES].edge_index
    keys = _compress_bags(owner, key, view.size, graph[ATTRIBUTE].num_nodes, _KEY_CHANNELS)
    return {"kind": _standardised(torch.cat([*parts, keys[:, :_CHANNELS]], dim=1)), "keys": _standardised(keys)}


def _standardised(profile: Tensor) -> Tensor:
    profile = profile - profile.mean(0)
    return profile / profile.square().mean().sqrt().clamp(min=1e-6)


def _compress_bags(entity: Tensor, label: Tensor, size: int, num_labels: int, channels: int = _CHANNELS) -> Tensor:
    """The leading singular directions of the entities' TF-IDF weighted bags of labels."""
    if not len(label):
        return torch.zeros(size, 1, device=label.device)
    key, count = pair_key(entity, label).unique(return_counts=True)
    entity, label = split_key(key)
    weight = count.float().log1p() * (size / torch.bincount(label)[label]).log1p()
    weight /= segment_sum(weight.square(), entity, size)[entity] ** 0.25
    to_entities, _ = sort_edges(label, entity, (num_labels, size))
    to_labels, order = sort_edges(entity, label, (size, num_labels))
    basis = torch.randn(num_labels, min(channels, num_labels), device=label.device)
    for _ in range(2):
        basis = torch.linalg.qr(weighted_sum(weighted_sum(basis, to_entities, weight), to_labels, weight[order])).Q
    return weighted_sum(basis, to_entities, weight)


def _communities(view: GraphView) -> Tensor:
    """A spectral embedding: subspace iteration on the regularised, normalised adjacency matrix."""
    weight = ((view.degree[view.source] + 3) * (view.degree[view.target] + 3)).rsqrt()
    # Noise that no neighbour passes on would only tell identical entities apart, so start one step in.
    x = view.spread(torch.randn(view.size, min(_CHANNELS, view.size // 8 + 1), device=weight.device), weight)
    for step in range(1, 17):
        x = view.spread(x, weight).add_(x, alpha=0.5)
        if step % 4 == 0:
            x = x @ _whitening(x, 1e-4 * x.square().mean() + 1e-20)
    return F.normalize(x)


def _whitening(x: Tensor, ridge: Tensor | float) -> Tensor:
    covariance = (x.T @ x).double() / len(x)
    covariance.diagonal().add_(ridge)
    return torch.linalg.inv(torch.linalg.cholesky(covariance)).T.to(x.dtype)


def correlate(left: Tensor, right: Tensor, beliefs: Candidates, channels: int = _CHANNELS) -> tuple[Tensor, Tensor]:
    """Both sides' descriptions as unit vectors in one space; zero while too few pairs are believed."""
    beliefs = beliefs[beliefs.score > _BELIEVED]
    if len(beliefs) > _MOST_PAIRS:
        beliefs = beliefs[torch.randperm(len(beliefs), device=left.device)[:_MOST_PAIRS]]
    if len(beliefs) < 2:
        return left.new_zeros(len(left), 1), right.new_zeros(len(right), 1)
    weight = (beliefs.score / beliefs.score.mean()).unsqueeze(1)
    samples, means, whitenings = [], [], []
    for profile, rows in zip((left, right), beliefs.links, strict=True):
        sample = profile[rows]
        means.append((sample * weight).mean(0))
        samples.append(sample.sub_(means[-1]).mul_(weight.sqrt()))
        whitenings.append(_whitening(sample, _RIDGE + profile.size(1) / beliefs.score.sum()))
    cross = whitenings[0].T @ (samples[0].T @ samples[1] / len(beliefs)) @ whitenings[1]
    u, correlation, vh = torch.linalg.svd(cross, full_matrices=False)
    maps = ((w @ (d * correlation**1.5))[:, :channels] for w, d in zip(whitenings, (u, vh.T), strict=True))
    mapped = [F.normalize(x @ m - mean @ m) for x, mean, m in zip((left, right), means, maps, strict=True)]
    return mapped[0], mapped[1]
