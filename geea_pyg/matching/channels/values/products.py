"""What names and values say about a pair. Each figure is the dot product of a left and a right sparse row."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from geea_pyg.data import pair_key, split_key
from geea_pyg.matching.channels.values.keys import KeyPairs
from geea_pyg.matching.channels.values.vocabulary import Values
from geea_pyg.matching.view import Views
from geea_pyg.ops import expand_ranges, find, pointers, segment_max, segment_rank
from geea_pyg.ops.sparse import largest, matrix, row_dots, scale, unit_rows

_PARTNERS_PER_KEY = 4
_UNKNOWN_KEY = 0.25
# Added to a record's length, so that a short or common value alone cannot make two records alike.
_SLACK = 0.25


class Product(NamedTuple):
    left: csr_array
    right: csr_array

    def __call__(self, left: Tensor, right: Tensor) -> Tensor:
        return row_dots(self.left, self.right, left, right)

    def both_present(self, left: Tensor, right: Tensor) -> Tensor:
        a, b = (torch.from_numpy(np.diff(x.indptr) > 0) for x in self)
        return a[left] & b[right]


def _pool(values: Values, side: int, weight: Tensor) -> csr_array:
    """Entities x distinct values. A value that an entity holds under several keys counts once."""
    cells, keep = values.sides[side], weight > 0
    key, slot = pair_key(cells.entity, cells.value)[keep].unique(return_inverse=True)
    return matrix(*split_key(key), (cells.size, len(values.weight)), segment_max(weight[keep], slot, len(key)))


def records(values: Values, keys: KeyPairs | None) -> dict[str, Product]:
    """Cosines of all that an entity says, by spelling and by words. Keys count as far as they reappear."""
    pools = []
    for side, cells in enumerate(values.sides):
        worth = torch.ones(len(cells.keys), device="cpu")
        if keys is not None and len(keys.left):
            worth = segment_max(keys.alike, keys[side], len(cells.keys)).sqrt()
            worth = (worth / worth.max().clamp(min=1e-3)).where(worth > 0, _UNKNOWN_KEY)
        pools.append(_pool(values, side, worth[cells.key] * torch.from_numpy(values.weight)[cells.value]))
    return {
        "spelling": Product(*(unit_rows(scale(x, columns=values.is_text) @ values.grams, _SLACK) for x in pools)),
        "words": Product(*(unit_rows(x @ values.words, _SLACK) for x in pools)),
    }


def surroundings(words: Product, views: Views) -> Product:
    """The cosine of what the neighbours say, whichever relations lead to them."""
    sides = []
    for own, view in zip(words, views, strict=True):
        weight = (1 / view.degree[view.target]).sqrt().cpu()
        near = largest(matrix(view.source.cpu(), view.target.cpu(), (view.size, view.size), weight), 8, strict=True)
        sides.append(unit_rows(near @ largest(own, 10, strict=True), _SLACK))
    return Product(*sides)


def equalities(values: Values, keys: KeyPairs, level: str) -> dict[str, Product]:
    """Equal values, weighted by how rare they are and how well their keys correspond, and what should be equal.

    ``level`` is ``exact`` or ``rough``.
    """
    rate = getattr(keys, level)
    place = segment_rank(rate * keys.chances.sqrt(), keys.left)
    keep = (place < _PARTNERS_PER_KEY) & (rate > 0)
    left_key, right_key, rate = keys.left[keep], keys.right[keep], rate[keep]
    surprise = -torch.log1p(-rate) * (place[keep] == 0)
    holders, has = [], []
    for cells in values.sides:
        reading = getattr(values, level)[cells.value]
        entity, key, reading = (column[reading >= 0] for column in (cells.entity, cells.key, reading))
        has.append(matrix(entity, key, (cells.size, len(cells.keys))))
        kinds, kind, count = pair_key(key, reading).unique(return_inverse=True, return_counts=True)
        holders.append((entity, key, reading, kinds, kind, count[kind] / (torch.bincount(key)[key] + 5)))
    (entity, key, reading, *_, share), (right_entity, _, _, kinds, kind, right_share) = holders
    row, cell = expand_ranges(pointers(left_key, len(values.sides[0].keys)), key)
    hit, column = find(kinds, pair_key(right_key[cell], reading[row]))
    row, cell = row[hit], cell[hit]
    by_chance = (share[row] * segment_max(right_share, kind, len(kinds))[column]).sqrt()
    unique, slot = pair_key(entity[row], column).unique(return_inverse=True)

    def weighted(weight: Tensor) -> csr_array:
        return matrix(*split_key(unique), (values.sides[0].size, len(kinds)), segment_max(weight, slot, len(unique)))

    right = matrix(right_entity, kind, (values.sides[1].size, len(kinds)))
    partners = matrix(left_key, right_key, (has[0].shape[1], has[1].shape[1]), surprise)
    return {
        level: Product(weighted((rate[cell] / by_chance).log1p()), right),
        f"{level} met": Product(weighted(surprise[cell]), right),
        f"{level} expected": Product(csr_array(has[0] @ partners), has[1]),
    }
