"""Which values of a pair agree and differ, and which attribute keys correspond."""

from functools import cached_property

import torch
from torch import Tensor

from geea_pyg.data import KGPair, pair_key
from geea_pyg.data.text import lexical_form
from geea_pyg.matching.attributes import SAMPLE, KeyPairs, compare_cells, learn_key_pairs
from geea_pyg.matching.evidence import AttributeCorrespondence, ValuePair
from geea_pyg.matching.values import Cells, Values, collect_cells, key_labels
from geea_pyg.ops import find, random_order, segment_max, top_rows

_ALIKE, _SAME_BY_ITSELF, _CORRESPONDING, _EXPECTED = 0.5, 0.8, 0.05, 0.3
_LONGEST, _LINKS_PER_CHUNK = 120, 2500


class ValueExplainer:
    """Indexes only the entities that it is asked about, so that one question about a large graph is quick."""

    def __init__(self, pair: KGPair, links: Tensor, names: bool, attributes: bool) -> None:
        self._pair, self._inputs = pair, (names, attributes)
        self._links = links[:, random_order(links.size(1), links.device)[:SAMPLE]]

    @cached_property
    def _cells(self) -> list[Cells]:
        return [collect_cells(graph, *self._inputs) for graph in self._pair.graphs]

    @cached_property
    def _keys(self) -> KeyPairs:
        return learn_key_pairs(self._values(self._links), self._links)

    def _values(self, links: Tensor) -> Values:
        sides = [cells.only(cells.of(ends.unique())[0]) for cells, ends in zip(self._cells, links, strict=True)]
        return Values(sides, weighted=False)

    def correspondences(self) -> list[AttributeCorrespondence]:
        left, right = (cells.keys for cells in self._cells)
        rows = [
            AttributeCorrespondence(left[a], right[b], round(count), round(equal, 3), round(alike, 3))
            for a, b, count, equal, _, alike in zip(*(column.tolist() for column in self._keys), strict=True)
            if alike >= _CORRESPONDING
        ]
        return sorted(rows, key=lambda row: -row.links * row.alike)

    def compare(self, links: Tensor, most: int) -> tuple[list[list[ValuePair]], list[list[ValuePair]]]:
        """Per link: the values that agree, and those that differ although their keys correspond."""
        parts = [self._compare(part, most) for part in links.split(_LINKS_PER_CHUNK, dim=1)]
        return [row for agree, _ in parts for row in agree], [row for _, differ in parts for row in differ]

    def _compare(self, links: Tensor, most: int) -> tuple[list[list[ValuePair]], list[list[ValuePair]]]:
        values, known = self._values(links), pair_key(self._keys.left, self._keys.right)
        found, labels = compare_cells(values, links, known), [key_labels(cells) for cells in values.sides]
        keys = [cells.key[row] for cells, row in zip(values.sides, found.cells, strict=True)]
        hit, place = find(known, pair_key(*keys))
        rate = torch.zeros_like(found.alike).index_copy_(0, hit, self._keys.alike[place])
        is_text = torch.from_numpy(values.is_text)[values.value[0][found.cells[0]]]
        # Numbers that share digits are not alike, and equal ones under unrelated keys are chance.
        alike = found.alike * (is_text | found.exact)
        agree = ((alike >= _ALIKE) & (rate >= _CORRESPONDING)) | ((alike >= _SAME_BY_ITSELF) & is_text)
        differ = rate >= _EXPECTED
        groups = [pair_key(found.pair, key).unique(return_inverse=True)[1] for key in keys]
        for group in groups:
            differ &= segment_max(agree.float(), group, len(group))[group] == 0

        def spell(side: int, rows: Tensor) -> list[tuple[str, str]]:
            cells = values.sides[side]
            texts = map(lexical_form, cells.texts[cells.text[found.cells[side][rows]].numpy()])
            short = (text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…" for text in texts)
            return list(zip((labels[side][key] for key in keys[side][rows].tolist()), short, strict=True))

        def listed(mask: Tensor) -> list[list[ValuePair]]:
            rows, score = mask.nonzero()[:, 0], alike + rate
            for group, count in ((groups[0], 1), (groups[1], 1), (found.pair, most)):
                rows = rows[top_rows(score[rows], group[rows], count)]
            lists: list[list[ValuePair]] = [[] for _ in range(links.size(1))]
            items = map(ValuePair, spell(0, rows), spell(1, rows), alike[rows].tolist())
            for at, item in zip(found.pair[rows].tolist(), items, strict=True):
                lists[at].append(item)
            return lists

        return listed(agree), listed(differ)
