"""The concrete features that the head learns to reconstruct, one graph at a time."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg.data import ATTRIBUTE, ATTRIBUTES, ENTITY, KGPair, dense_features, directed_triples


class LabelTarget(NamedTuple):
    """A set of labels per entity: ``entity[e]`` has ``label[e]``, which is below ``num_labels``."""

    entity: Tensor
    label: Tensor
    num_entities: int
    num_labels: int


class VectorTarget(NamedTuple):
    """A vector per entity, and the mask of the entities that have one. Only directions count if ``normalize``."""

    vectors: Tensor
    mask: Tensor
    normalize: bool = False


Target = LabelTarget | VectorTarget
TargetSpec = str | Sequence[str] | tuple[Tensor, Tensor] | None


def graph_targets(graph: HeteroData) -> dict[str, Target]:
    """``graph`` (neighbours), ``relations`` (by direction), ``attributes`` (keys) and each dense feature."""
    size = graph[ENTITY].num_nodes
    head, relation, tail, num_relations = directed_triples(graph)
    owner, key = graph[ATTRIBUTES].edge_index
    labels = {
        "graph": LabelTarget(head, tail, size, size),
        "relations": LabelTarget(head, relation, size, num_relations),
        "attributes": LabelTarget(owner, key, size, graph[ATTRIBUTE].num_nodes),
    }
    targets: dict[str, Target] = {name: target for name, target in labels.items() if len(target.entity)}
    for name, (x, mask) in dense_features(graph).items():
        targets[name] = VectorTarget(x.detach(), mask, normalize=True)
    return targets


def pair_targets(pair: KGPair) -> dict[str, tuple[Target | None, Target | None]]:
    """The left and right target of every feature that either graph has. The links are not read."""
    left, right = graph_targets(pair.left), graph_targets(pair.right)
    return {name: (left.get(name), right.get(name)) for name in left | right}


def resolve_targets(
    spec: TargetSpec, features: Mapping[str, Sequence[Target | None]], sizes: tuple[int, int]
) -> dict[str, Sequence[Target | None]]:
    """The ``features`` that ``spec`` names, or its own two matrices under the name ``given``."""
    items = [spec] if isinstance(spec, str) else list(spec or ())
    if matrices := [item for item in items if isinstance(item, Tensor)]:
        if tuple(map(len, matrices)) != sizes:
            raise ValueError(f"a target needs {sizes} rows on the two sides, got {tuple(map(len, matrices))}")
        return {"given": [VectorTarget(x.detach(), x.new_ones(len(x), dtype=torch.bool)) for x in matrices]}
    if unknown := set(items) - set(features):
        raise ValueError(f"the pair has no feature {unknown.pop()!r}; it has {list(features)}")
    return {name: features[name] for name in map(str, items)}
