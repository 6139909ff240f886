"""New candidate pairs from the neighbours of believed pairs."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from geea_pyg.data import Candidates, pair_key, split_key
from geea_pyg.matching.channels.neighbours.relations import RelationModel
from geea_pyg.matching.config import Effort
from geea_pyg.matching.executor import processes, share
from geea_pyg.matching.view import GraphView, Views
from geea_pyg.ops import expand_ranges, pointers, segment_rank, segment_sum

_PAIRS_PER_CHUNK = 1 << 21
_SALTS = 65_521


class _Fans(NamedTuple):
    """A graph's fans, cut down to their open heads."""

    of_tail: Tensor
    relation: Tensor
    size: Tensor
    pointer: Tensor
    heads: Tensor


def _open_fans(view: GraphView, is_open: Tensor) -> _Fans:
    arcs = view.arcs_by_fan[is_open[view.head[view.arcs_by_fan]]]
    _, size = view.fan_of[arcs].unique_consecutive(return_counts=True)
    pointer = F.pad(size.cumsum(0), (1, 0))
    first = arcs[pointer[:-1]]
    return _Fans(pointers(view.tail[first], view.size), view.relation[first], size, pointer, view.head[arcs])


def propose_by_join(
    views: Views, beliefs: Candidates, relations: RelationModel, open_left: Tensor, open_right: Tensor, effort: Effort
) -> Tensor:
    """Each open entity's best partners among the open neighbours of its believed neighbours' partners.

    Fans are crossed from the most telling down, until a budget linear in the graphs is spent. A hub's large
    fans come last, and come within reach as their members settle.
    """
    a, b = _open_fans(views[0], open_left), _open_fans(views[1], open_right)
    belief, fan_a = expand_ranges(a.of_tail, beliefs.left)
    row, fan_b = expand_ranges(b.of_tail, beliefs.right[belief])
    belief, fan_a = belief[row], fan_a[row]
    cost = a.size[fan_a] * b.size[fan_b]
    weight = beliefs.score[belief] * (relations.agreement(a.relation[fan_a], b.relation[fan_b]) + 0.02) / cost.sqrt()
    order = _jitter(weight).argsort(descending=True)
    order = order[cost[order].cumsum(0) <= effort.joined_pairs * (views[0].size + views[1].size) // 2]
    crossing, head_a = expand_ranges(a.pointer, fan_a[order])
    left, by_left = a.heads[head_a].sort(stable=True)
    fan, weight = fan_b[order][crossing[by_left]], (2000 * weight[order]).log1p()[crossing[by_left]]
    # Whole left entities go into a chunk, so that their scores are complete.
    chunk = segment_sum(b.size[fan], left, views[0].size).cumsum(0)[left] // _PAIRS_PER_CHUNK
    chunks = torch.arange(len(left), device=left.device).split(torch.bincount(chunk, minlength=processes()).tolist())
    damping, salt = [(view.degree + 3) ** -0.25 for view in views], torch.rand(_SALTS, device=left.device)

    def best_of(part: slice) -> list[Tensor]:
        keys, contenders, scores = [left[:0]], [left[:0]], [weight[:0]]
        for rows in chunks[part]:
            row, head_b = expand_ranges(b.pointer, fan[rows])
            key, slot = pair_key(left[rows][row], b.heads[head_b]).unique(return_inverse=True)
            score = segment_sum(weight[rows][row], slot, len(key)) * (1 + 1e-3 * salt[key % _SALTS])
            x, y = split_key(key)
            keys.append(key[segment_rank(score * damping[1][y], x) < effort.from_join])
            best = segment_rank(score.mul_(damping[0][x]), y) < effort.from_join
            contenders.append(key[best])
            scores.append(score[best])
        return [torch.cat(column) for column in (keys, contenders, scores)]

    of_left, key, score = share(best_of, len(chunks))
    of_right = key[segment_rank(score, split_key(key)[1]) < effort.from_join]
    return torch.stack(split_key(torch.cat([of_left, of_right])))


def _jitter(score: Tensor) -> Tensor:
    """Ties must fall at random and not by id."""
    return score * (1 + 1e-3 * torch.rand_like(score))
