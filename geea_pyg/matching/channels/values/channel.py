"""Names and attribute values as candidates and evidence. They are compared on the CPU."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from typing import Any
from zlib import crc32

import polars as pl
import torch
from scipy.sparse import csr_array, hstack
from torch import Tensor

from geea_pyg.data import Candidates, Task, helper_mask, pair_key, split_key
from geea_pyg.data.helpers import have_one_iri
from geea_pyg.matching.channels.base import BoundChannel, Channel, Difference, Features, KnownLinks, between
from geea_pyg.matching.channels.trust import CANDIDATES, judge
from geea_pyg.matching.channels.values import products
from geea_pyg.matching.channels.values.cells import collect_cells, key_labels
from geea_pyg.matching.channels.values.comparison import Comparer
from geea_pyg.matching.channels.values.fields import Field, class_key, learn_fields
from geea_pyg.matching.channels.values.keys import KeyPairs, learn_key_pairs
from geea_pyg.matching.channels.values.reasons import value_reasons
from geea_pyg.matching.channels.values.verdicts import field_differences, field_features
from geea_pyg.matching.channels.values.vocabulary import Values, as_tensor
from geea_pyg.matching.executor import share
from geea_pyg.matching.view import has_structure, views_of
from geea_pyg.ops import random_order, segment_max, segment_rank, segment_sum
from geea_pyg.ops.sparse import inverted_top_k
from geea_pyg.run import SIDES, AttributeCorrespondence, Reasons

_SAMPLE, _MOST_QUERIES, _ENOUGH_TO_LEARN = 2000, 4000, 10
_CROWD = range(2, 6)
_DISTINCTIVE, _MARGIN = 0.3, 1.4
_CORRESPONDING, _WORDS_OF_A_NAME = 0.05, 4


class ValueChannel(Channel):
    """Compares what two entities say, field by field and as a whole.

    It learns which keys correspond from the seeds, and from the pairs whose values single each other out.

    Args:
        name: what to call it.
        names: read names, labels, synonyms and readable ids.
        attributes: read the other attributes, and classes.

    Attributes:
        fields: the pairs of keys that it compares by type.
        trust: the share of held-out seeds that it ranks first.
    """

    def __init__(self, name: str = "values", names: bool = True, attributes: bool = True) -> None:
        self.name, self.names, self.attributes, self.trust = name, names, attributes, 1.0
        self.fields: list[Field] = []
        self.key_pairs: list[list[Any]] = []
        self.class_keys: list[str | None] = [None, None]
        self._bound: BoundValues | None = None

    def fit(self, task: Task, links: KnownLinks) -> None:
        values, self._bound = self._read(task), None
        self.is_useful = all(len(cells.entity) for cells in values.sides)
        if not self.is_useful:
            return
        pools = [pool.cpu() for pool in task.pools]
        pools[0] = pools[0][random_order(len(pools[0]), pools[0].device)[:_MOST_QUERIES]]
        found = _distinctive(_search(products.records(values, None), [pools], sides=(0,))).links
        train = links.train.cpu()
        # Shared terms of an ontology say little about the data, unless there is nothing else.
        is_new = ~have_one_iri(task.graphs, found)
        found = found[:, ~torch.isin(found[0], train[0]) & (is_new | (is_new.sum() < _ENOUGH_TO_LEARN))]
        sample = torch.cat([x[:, random_order(x.size(1), x.device)[:_SAMPLE]] for x in (train, found)], dim=1)
        keys = learn_key_pairs(values, sample := sample[:, random_order(sample.size(1), sample.device)[:_SAMPLE]])
        left, right = (cells.keys for cells in values.sides)
        self.key_pairs = [[left[a], right[b], *rest] for a, b, *rest in zip(*(x.tolist() for x in keys), strict=True)]
        self.fields = learn_fields(values, keys, sample)
        self.class_keys = [class_key(values, side, self.fields) for side in (0, 1)]
        bound = self._bound = BoundValues(task, self, values)
        held = links.held_out[:, bound.records["words"].both_present(*links.held_out.cpu()).to(task.same.device)]
        self.trust, self.is_useful = judge(bound.candidates, held, len(task.pools[1]), doubt=0)

    def bind(self, task: Task) -> "BoundValues":
        if self._bound is None or self._bound.task is not task:
            self._bound = BoundValues(task, self, self._read(task))
        return self._bound

    def correspondences(self) -> list[AttributeCorrespondence]:
        """The pairs of keys whose values agree beyond chance, strongest first."""
        rows = {
            (left, right): AttributeCorrespondence(left, right, round(count), round(equal, 3), round(alike, 3))
            for left, right, count, equal, _, alike in self.key_pairs
            if alike >= _CORRESPONDING
        }
        return sorted(rows.values(), key=lambda row: -row.links * row.alike)

    def state_dict(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("names", "attributes", "trust", "key_pairs", "class_keys")}
        return plain | {"fields": [asdict(field) for field in self.fields]}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.names, self.attributes, self.trust = state["names"], state["attributes"], state["trust"]
        self.key_pairs, self.class_keys, self._bound = state["key_pairs"], state["class_keys"], None
        self.fields = [
            Field(**field | {"keys": tuple(field["keys"]), "codes": tuple(map(tuple, field["codes"]))})
            for field in state["fields"]
        ]

    def _read(self, task: Task) -> Values:
        return Values([collect_cells(graph, self.names, self.attributes) for graph in task.graphs], task.sizes)


class BoundValues(BoundChannel):
    """:class:`ValueChannel` on one task. Each index is built when it is first needed."""

    def __init__(self, task: Task, channel: ValueChannel, values: Values) -> None:
        super().__init__(task)
        self._channel, self._values, self._device = channel, values, task.same.device
        self._comparers = [Comparer(field, values) for field in channel.fields]
        left, right = ({key: number for number, key in enumerate(cells.keys)} for cells in values.sides)
        known = [[left[a], right[b], *rest] for a, b, *rest in channel.key_pairs if a in left and b in right]
        table = torch.tensor(sorted(known), dtype=torch.double, device="cpu").view(-1, len(KeyPairs._fields))
        self._keys = KeyPairs(*table[:, :2].long().unbind(1), *table[:, 2:].float().unbind(1))
        labels = [key_labels(cells.keys) for cells in values.sides]
        self._labels = [[own.get(key, key) for own, key in zip(labels, f.keys, strict=True)] for f in channel.fields]

    @cached_property
    def records(self) -> dict[str, products.Product]:
        return products.records(self._values, self._keys)

    @cached_property
    def candidates(self) -> Candidates:
        helpers = [helper_mask(graph).nonzero()[:, 0].cpu() for graph in self.task.graphs]
        groups = [[pool.cpu() for pool in self.task.pools], *([helpers] if has_structure(self.task) else [])]
        return _search(self.records, groups).to(self._device)

    @cached_property
    def _equalities(self) -> dict[str, products.Product]:
        levels = [
            level for level, at in (("exact", 3), ("rough", 4)) if any(row[at] for row in self._channel.key_pairs)
        ]
        return {name: x for level in levels for name, x in products.equalities(self._values, self._keys, level).items()}

    @cached_property
    def _around(self) -> products.Product:
        return products.surroundings(self.records["words"], views_of(self.task))

    @cached_property
    def _crowds(self) -> list[Tensor]:
        """Per entity, how alike its further candidates are. A likeness says more where nothing else comes near."""
        found, crowds = self.candidates.to("cpu"), []
        for entity, size in zip(found.links, self.task.sizes, strict=True):
            place = segment_rank(found.score, entity)
            further = (place >= _CROWD.start) & (place < _CROWD.stop)
            crowds.append(segment_sum(found.score * further, entity, size) / len(_CROWD))
        return crowds

    def propose(self, open_left: Tensor, open_right: Tensor) -> Tensor:
        return between(self.candidates, open_left, open_right)

    def similarity(self, pairs: Candidates) -> Tensor:
        return _cosines(self.records, pairs.left.cpu(), pairs.right.cpu())[2].to(self._device)

    def distinctive(self) -> Candidates:
        found = _distinctive(self.candidates)
        return found[torch.isin(found.left, self.task.pools[0])]

    def kinds(self, side: int) -> Tensor:
        """Which of the fields an entity has, and its value under the commonest key that names a few classes."""
        cells, plain = self._values.sides[side], self._values.plain
        has = (comparer.holders(side).long() << at for at, comparer in enumerate(self._comparers))
        kinds = sum(has, cells.entity.new_zeros(cells.size))
        if (key := self._channel.class_keys[side]) in cells.keys:
            own = cells.key == cells.keys.index(key)
            classes, which = cells.value[own].unique(return_inverse=True)
            codes = kinds.new_tensor([crc32(text.encode()) for text in plain.gather(classes.numpy())])
            kinds += segment_max(codes[which], cells.entity[own], cells.size) << len(self._comparers)
        return kinds.to(self._device)

    def describes(self, side: int) -> Tensor:
        """Two fields, the only one that there is, or more words than a name has."""
        held, cells = [x.holders(side) for x in self._comparers if x.field.is_main], self._values.sides[side]
        count = sum(held, cells.entity.new_zeros(cells.size))
        words = as_tensor(self._values.plain.str.count_matches(" ").cast(pl.Int64))[cells.value] + 1
        is_long = segment_max(words, cells.entity, cells.size) > _WORDS_OF_A_NAME
        return ((count >= (1 if len(held) == 1 else 2)) | is_long).to(self._device)

    def signature(self, side: int) -> tuple[Tensor, Tensor]:
        cells = self._values.sides[side]
        return cells.entity.to(self._device), pair_key(cells.key, self._values.exact[cells.value]).to(self._device)

    def features(self, pairs: Candidates) -> Features:
        pairs = pairs.to("cpu")
        ends = pairs.left, pairs.right
        spelling, words, similarity = _cosines(self.records, *ends)
        columns = {
            "spelling": 3 * spelling,
            "words": 3 * words,
            "close": 3 * similarity.square(),
            "present": self.records["words"].both_present(*ends).float(),
            "around": 3 * self._around(*ends),
        }
        for name, crowd, entity in zip(SIDES, self._crowds, ends, strict=True):
            columns[f"above {name} crowd"] = 6 * (similarity - crowd[entity]).relu()
        prior = 14 * similarity + columns["around"]
        for level in (level for level in ("exact", "rough") if level in self._equalities):
            equal, met, expected = (self._equalities[level + part](*ends) for part in ("", " met", " expected"))
            unmet = (expected - met).clamp_(min=0)
            columns |= {level: equal / 4, f"log {level}": equal.log1p(), f"{level} unmet": unmet.log1p()}
            prior += (0.25 * equal - 0.5 * unmet) * (1 if level == "exact" else 0.3)
        main = [comparer for comparer in self._comparers if comparer.field.is_main]
        one_sided = sum((x.holders(0)[ends[0]] != x.holders(1)[ends[1]] for x in main), torch.zeros_like(prior))
        columns["fields of one side only"] = one_sided.log1p() * 2
        for comparer in self._comparers:
            found, (left, right) = comparer(pairs), comparer.field.keys
            own = field_features(comparer.field, found)
            prior.index_add_(0, found.pair, own.prior)
            for name, column in own.columns.items():
                columns[f"{left} = {right}: {name}"] = torch.zeros_like(prior).index_copy_(0, found.pair, column)
        return Features(
            {name: x.to(self._device) for name, x in columns.items()}, self._channel.trust * prior.to(self._device)
        )

    def differences(self, pairs: Candidates) -> list[Difference]:
        found, pairs = [], pairs.to("cpu")
        for comparer, (left, right) in zip(self._comparers, self._labels, strict=True):
            if comparer.field.is_main and comparer.field.form != "prose" and not comparer.field.repeats:
                label = left if left == right else f"{left} / {right}"
                found += field_differences(comparer.field, label, comparer(pairs), len(pairs))
        return [x._replace(comparable=x.comparable.to(self._device), differs=x.differs.to(self._device)) for x in found]

    def explain(self, pairs: Candidates, beliefs: Candidates) -> Reasons:
        return value_reasons(self._values, self._keys, self._comparers, pairs.to("cpu"))


def _search(
    records: Mapping[str, products.Product], groups: list[list[Tensor]], sides: tuple[int, ...] = (0, 1)
) -> Candidates:
    """Each entity's most similar records, within its group."""
    rows = [csr_array(hstack([product[side] for product in records.values()])) for side in (0, 1)]
    keys = [groups[0][0][:0]]
    for group in (group for group in groups if min(map(len, group))):
        for side in sides:

            def work(part: slice, side: int = side, group: list[Tensor] = group) -> list[Tensor]:
                ends = inverted_top_k(rows[side], group[side][part], rows[1 - side], group[1 - side], CANDIDATES)
                return [pair_key(ends[side], ends[1 - side])]

            keys += share(work, len(group[side]))
    left, right = split_key(torch.cat(keys).unique())
    return Candidates(left, right, _cosines(records, left, right)[2]).shuffled()


def _cosines(records: Mapping[str, products.Product], left: Tensor, right: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """By spelling, by words, and a blend. Numbers and dates are words, but have no spelling."""
    spelling, words = (product(left, right) for product in records.values())
    blend = 0.7 * torch.maximum(spelling, words) + 0.3 * torch.minimum(spelling, words)
    return spelling, words, blend.where(records["spelling"].both_present(left, right), words)


def _distinctive(found: Candidates) -> Candidates:
    """The pairs that are well ahead of every rival of either end."""
    keep = found.score > _DISTINCTIVE
    for entity, size in zip(found.links, found.sizes, strict=True):
        rival = segment_rank(found.score, entity) > 0
        keep &= found.score > _MARGIN * segment_max(found.score[rival], entity[rival], size)[entity]
    return found[keep]
