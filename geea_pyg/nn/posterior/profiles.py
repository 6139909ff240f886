"""An entity's relations and attribute keys as a vector, and the linear map that decodes it into the other graph."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.data import Candidates, pair_key, split_key
from geea_pyg.nn.targets import LabelTarget, Target
from geea_pyg.ops import segment_sum, sort_edges, weighted_sum

_CHANNELS, _RIDGE = 256, 1.0


def profile(features: Sequence[Target]) -> Tensor:
    """Centred rows that sum up each entity's ``features``: all its labels together, and then each dense feature."""
    dense = [feature for feature in features if not isinstance(feature, LabelTarget)]
    parts = [F.normalize(feature.vectors.float().where(feature.mask.unsqueeze(1), 0)) for feature in dense]
    parts = [part if part.size(1) <= _CHANNELS else part @ _basis(part.size(1), part) for part in parts]
    if bags := [feature for feature in features if isinstance(feature, LabelTarget)]:
        parts.append(F.normalize(_principal_components(bags)))
    joint = torch.cat(parts, dim=1)
    return joint - joint.mean(0)


def _basis(rows: int, like: Tensor) -> Tensor:
    """Random orthonormal columns, the same on every call, so that a resumed run gets the same profiles."""
    noise = torch.randn(rows, min(rows, _CHANNELS), generator=torch.Generator().manual_seed(0), device="cpu")
    return torch.linalg.qr(noise.to(like.device)).Q


def _principal_components(bags: Sequence[LabelTarget]) -> Tensor:
    """The leading singular directions of the TF-IDF weighted labels, by subspace iteration."""
    size, width, keys = bags[0].num_entities, 0, []
    for bag in bags:
        keys.append(pair_key(bag.entity, bag.label + width))
        width += bag.num_labels
    key, count = torch.cat(keys).unique(return_counts=True)
    entity, label = split_key(key)
    weight = count.float().log1p() * (size / torch.bincount(label)[label]).log1p()
    weight /= segment_sum(weight.square(), entity, size)[entity] ** 0.25
    to_entities, _ = sort_edges(label, entity, (width, size))
    to_labels, order = sort_edges(entity, label, (size, width))
    basis = _basis(width, weight)
    for _ in range(2):
        basis = torch.linalg.qr(weighted_sum(weighted_sum(basis, to_entities, weight), to_labels, weight[order])).Q
    return weighted_sum(basis, to_entities, weight)


def decoded(left: Tensor, right: Tensor, beliefs: Candidates, shared: bool = False) -> tuple[Tensor, Tensor]:
    """Both sides as unit rows in the right one's space, through a ridge regression on the ``beliefs``.

    If the sides may be in one ``shared`` space, the regression shrinks towards the identity instead of zero.
    """
    x, y = left[beliefs.left], right[beliefs.right]
    weighted, identity = x.T * beliefs.score, torch.eye(x.size(1), device=x.device, dtype=x.dtype)
    mapping = torch.linalg.solve(weighted @ x + _RIDGE * identity, weighted @ y + (_RIDGE * identity if shared else 0))
    return F.normalize(left @ mapping), F.normalize(right)
