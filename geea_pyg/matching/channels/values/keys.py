"""How the attributes of one graph reappear in the other, learned from pairs that are believed to be the same."""

from typing import NamedTuple

import torch
from torch import Tensor

from geea_pyg.data import pair_key, split_key
from geea_pyg.matching.channels.neighbours.relations import SMOOTHING
from geea_pyg.matching.channels.values.vocabulary import Values
from geea_pyg.ops import expand_ranges, pointers, segment_max, segment_rank, segment_sum
from geea_pyg.ops.sparse import row_dots

_MOST_CELLS = 60
_COMBINATIONS_TO_LEARN_FROM = 600_000


class Comparison(NamedTuple):
    """Every left cell of a pair against every right one: whether they are the same, roughly so, and how alike."""

    pair: Tensor
    cells: tuple[Tensor, Tensor]
    exact: Tensor
    rough: Tensor
    alike: Tensor


def compare_cells(
    values: Values,
    links: Tensor,
) -> Comparison:
    rows = []
    for cells, entities in zip(values.sides, links, strict=True):
        row, pair = cells.of(entities)
        # Of very many cells take some of each key before more of any, and for each entity other keys first.
        place = segment_rank(torch.zeros_like(row), pair_key(pair, cells.key[row]).unique(return_inverse=True)[1])
        turn = (cells.entity[row] + 1) * (cells.key[row] + 1) * 7919 % 1009
        keep = segment_rank(-place - turn / 1009, pair) < _MOST_CELLS
        rows.append((row[keep], pair[keep]))
    first, second = expand_ranges(pointers(rows[1][1], links.size(1)), rows[0][1])
    pair, a, b = rows[0][1][first], rows[0][0][first], rows[1][0][second]
    ends = values.sides[0].value[a], values.sides[1].value[b]
    exact, rough = ((code[ends[0]] == code[ends[1]]) & (code[ends[0]] >= 0) for code in (values.exact, values.rough))
    return Comparison(pair, (a, b), exact, rough, row_dots(values.grams, values.grams, *ends).where(~exact, 1))


class KeyPairs(NamedTuple):
    """Per left and right key: the ``chances`` they had to meet, and in what share of them their values agreed.

    Each share is what is left over beyond chance. ``alike`` counts partial agreement too.
    """

    left: Tensor
    right: Tensor
    chances: Tensor
    exact: Tensor
    rough: Tensor
    alike: Tensor


def learn_key_pairs(values: Values, links: Tensor) -> KeyPairs:
    a, b = (torch.bincount(c.entity, minlength=c.size)[ends] for c, ends in zip(values.sides, links, strict=True))
    links = links[:, (a.clamp(max=_MOST_CELLS) * b.clamp(max=_MOST_CELLS)).cumsum(0) <= _COMBINATIONS_TO_LEARN_FROM]
    tallies = [_tally(values, pairs) for pairs in (links, torch.stack([links[0], links[1].roll(1)]))]
    cell, slot = torch.cat([cell for cell, _ in tallies]).unique(return_inverse=True)
    true, wrong = (
        segment_sum(sums, part, len(cell))
        for (_, sums), part in zip(tallies, slot.split([len(cell) for cell, _ in tallies]), strict=True)
    )
    shares = [sums[:, 1:] / (sums[:, :1] + SMOOTHING) for sums in (true, wrong)]
    beyond = ((shares[0] - shares[1]) / (1 - shares[1])).clamp(min=0)
    # One coincidence is no correspondence, and with many pairs of keys nor is a little more than chance.
    beyond *= beyond * true[:, :1] > 1 + 2 * (shares[1] * true[:, :1]).sqrt()
    met = beyond.amax(1) > 0.01 if len(cell) else cell.bool()
    return KeyPairs(*split_key(cell[met]), true[met, 0], *beyond[met].unbind(1))


def _tally(values: Values, links: Tensor) -> tuple[Tensor, Tensor]:
    """For each pair and each two keys that it has: their key, and a 1 beside their best agreements."""
    found = compare_cells(values, links)
    cells, cell = pair_key(*(side.key[row] for side, row in zip(values.sides, found.cells, strict=True))).unique(
        return_inverse=True
    )
    groups, group = pair_key(found.pair, cell).unique(return_inverse=True)
    columns = torch.ones_like(found.alike), found.exact.float(), found.rough.float(), found.alike.square()
    return cells[split_key(groups)[1]], torch.stack([segment_max(x, group, len(groups)) for x in columns], dim=1)
