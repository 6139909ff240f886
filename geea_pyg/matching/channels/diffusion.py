"""Evidence from further away than one edge: random codes of the believed pairs, spread through each graph."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.data import Candidates, Task
from geea_pyg.matching.channels.base import BoundChannel, Channel, Features, KnownLinks, dot_products
from geea_pyg.matching.view import GraphView, Views, has_structure, views_of
from geea_pyg.ops import segment_sum, sort_edges, weighted_sum

_CHANNELS = 128


class DiffusionChannel(Channel):
    """Compares which believed pairs lie within four edges of each entity. It learns nothing."""

    name = "diffusion"

    def fit(self, task: Task, links: KnownLinks) -> None:
        self.is_useful = has_structure(task)

    def bind(self, task: Task) -> BoundChannel:
        return _BoundDiffusion(task)


class _BoundDiffusion(BoundChannel):
    follows_beliefs = True
    echoes = "middle", "far"

    def observe(self, beliefs: Candidates) -> None:
        self._around = diffuse(views_of(self.task), beliefs.with_score(beliefs.score.sigmoid()))

    def forget(self) -> None:
        vars(self).pop("_around", None)

    def search_vectors(self, side: int, entities: Tensor) -> Tensor:
        return F.normalize(self._around[side].near[entities].add_(self._around[side].middle[entities]))

    def features(self, pairs: Candidates) -> Features:
        a, b = self._around
        compared = {
            "near": (a.near, b.near),
            "near to middle": (a.near, b.middle),
            "middle to near": (a.middle, b.near),
            "middle": (a.middle, b.middle),
            "far": (a.far, b.far),
        }
        columns = {name: 2 * cosine for name, cosine in dot_products(compared, pairs).items()}
        return Features(columns, columns["middle"])


class Surroundings(NamedTuple):
    """Per entity, unit vectors that sketch which believed pairs lie one, two and four edges away."""

    near: Tensor
    middle: Tensor
    far: Tensor


def diffuse(views: Views, beliefs: Candidates) -> tuple[Surroundings, Surroundings]:
    """Codes are drawn afresh on each call, so that their noise averages out over the rounds."""
    left, right = views
    codes, weight = torch.randn(left.size, _CHANNELS, device=beliefs.score.device), beliefs.score**1.5
    edges, order = sort_edges(beliefs.left, beliefs.right, (left.size, right.size))
    right_codes = weighted_sum(codes, edges, weight[order])
    codes *= segment_sum(weight, beliefs.left, left.size).unsqueeze(1)
    return _spread(left, codes), _spread(right, right_codes)


def _spread(view: GraphView, codes: Tensor) -> Surroundings:
    damping = (view.degree + 1).rsqrt()
    step = damping[view.target]
    near = view.spread(codes, step)
    middle = view.spread(near, step.square())
    # Take out what went to a neighbour and straight back, or each pair would vouch for itself.
    middle.addcmul_(codes, (damping * segment_sum(step.square(), view.source, view.size)).unsqueeze(1), value=-1)
    far = _normalize_(middle)
    for _ in range(2):
        far = _normalize_(view.spread(far, step))
    return Surroundings(_normalize_(near), middle, _normalize_(far.sub_(far.mean(0))))


def _normalize_(x: Tensor) -> Tensor:
    """Faint vectors stay faint: they are mostly rounding error or unlikely beliefs."""
    return F.normalize(x, eps=1e-2, out=x)
