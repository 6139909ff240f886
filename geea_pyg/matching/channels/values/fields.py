"""Fields: a left and a right attribute key that hold the same thing, and how they are compared."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import polars as pl
import torch
from torch import Tensor

from geea_pyg.data import pair_key, split_key
from geea_pyg.data.readings import Kind, header_words
from geea_pyg.matching.channels.values.keys import KeyPairs
from geea_pyg.matching.channels.values.vocabulary import Values
from geea_pyg.matching.twins import mix
from geea_pyg.ops import segment_sum

Form = Literal["text", "prose", "code", "category", "number", "date", "point"]

MOST_FIELDS = 16
_MOST_CATEGORIES, _MOST_KEYS_TO_TRY, _LEAST_LINKS = 200, 12, 10
_MOST_CLASSES = 12
_WORDS_OF_PROSE = 15
_EARTH_KM, _SAME_PLACE_KM = 6371.0, 10.0
_RELEASE, _RELEASE_DAYS = re.compile(r"\b(released?|published|publication|air(ed)?)\b"), 1000.0
_CHANGEABLE = re.compile(
    r"\b(e?mail|(tele)?phone|tel|mobile|fax|url|web ?site|homepage|addr(ess)?|street|city|town|suburb|zip|zipcode|"
    r"post(al)? ?code|state|price|cost|amount|salary|balance|stock|rating|score|status|job|occupation|employer|"
    r"updated|modified|created|age|notes?|comments?|description)\b"
)


@dataclass(frozen=True)
class Field:
    """How one pair of keys is compared.

    Attributes:
        keys: the left and the right key.
        form: how its values are compared.
        is_main: whether each key is the other's best match.
        is_changeable: whether a thing may have another value here and stay the same thing, as with a price.
        repeats: whether it only repeats another field with more words, as a full name does.
        factor: what turns a left number into a right one.
        is_relative: whether numbers are apart by their ratio.
        tolerance: up to this distance, two values are close. Dates are apart in days, and points in kilometres.
        codes: the left and right categories that mean the same.
    """

    keys: tuple[str, str]
    form: Form
    is_main: bool = True
    is_changeable: bool = False
    factor: float = 1.0
    repeats: bool = False
    is_relative: bool = False
    tolerance: float = 0.0
    codes: tuple[tuple[str, str], ...] = ()

    def distance(self, values: Values, a: Tensor, b: Tensor) -> Tensor:
        """Between left values ``a`` and right values ``b``; NaN where they are of different kinds."""
        x, other = values.x[a] * self.factor, values.x[b]
        if self.form == "point":
            x, other, apart = x.deg2rad(), other.deg2rad(), (values.y[a] - values.y[b]).deg2rad()
            chord = ((x - other) / 2).sin().square() + x.cos() * other.cos() * (apart / 2).sin().square()
            return 2 * _EARTH_KM * chord.sqrt().clamp(max=1).asin()
        apart = (x - other).abs().where(values.kind[a] == values.kind[b], torch.nan)
        return 2 * apart / (x.abs() + other.abs()).clamp(min=1e-30) if self.is_relative else apart


def learn_fields(values: Values, keys: KeyPairs, links: Tensor) -> list[Field]:
    """The strongest pairs of keys, and then those that agree only by a factor, roughly, or under other codes."""
    sample, fields = _Sample(values, links), []
    agreement = torch.maximum(keys.alike, keys.exact)
    gain, uses = agreement * keys.chances, [Counter[int](), Counter[int]()]
    for at in gain.argsort(descending=True, stable=True)[: 4 * MOST_FIELDS].tolist():
        ends = int(keys.left[at]), int(keys.right[at])
        form, used = sample.form(ends), max(uses[0][ends[0]], uses[1][ends[1]])
        # A whole name is compared with both the first and the last name.
        if gain[at] > 0.03 * gain.max() and agreement[at] > 0.1 and used < (2 if form in ("text", "prose") else 1):
            fields.append(sample.field(ends, form, is_main=not used))
            uses[0][ends[0]], uses[1][ends[1]] = uses[0][ends[0]] + 1, uses[1][ends[1]] + 1
    fields = fields[:MOST_FIELDS]
    texts = [field for field in fields if field.is_main and field.form == "text"]
    fields = [
        replace(x, repeats=x in texts and any(sample.contains(x, y) for y in texts if y is not x)) for x in fields
    ]
    for _, ends, field in sorted(sample.hidden_fields(uses), key=lambda found: -found[0]):
        if not (uses[0][ends[0]] or uses[1][ends[1]]) and len(fields) < MOST_FIELDS:
            fields.append(field)
            uses[0][ends[0]] = uses[1][ends[1]] = 1
    if not sample.single_out([x for x in fields if x.is_main and not x.is_changeable]):
        # Beside a first name alone, the phone number is what says who someone is.
        fields = [replace(x, is_changeable=x.is_changeable and x.form not in ("text", "code")) for x in fields]
    return fields


def class_key(values: Values, side: int, fields: list[Field]) -> str | None:
    """The commonest key of one side that sorts its entities into a few classes, and that the other side lacks."""
    cells, compared = values.sides[side], {field.keys[side] for field in fields}
    is_text = values.kind[cells.value] == Kind.TEXT
    count = cells.key[is_text].bincount(minlength=len(cells.keys))
    classes = split_key(pair_key(cells.key, cells.value).unique())[0].bincount(minlength=len(cells.keys))
    fits = ((classes > 1) & (classes <= _MOST_CLASSES) & (count >= _LEAST_LINKS * classes)).tolist()
    found = [(int(count[key]), name) for key, name in enumerate(cells.keys) if fits[key] and name not in compared]
    return max(found)[1] if found else None


class _Sample:
    """What the ends of some links hold under each key."""

    def __init__(self, values: Values, links: Tensor) -> None:
        self.values, self.links = values, links
        self._rows = [cells.of(ends) for cells, ends in zip(values.sides, links, strict=True)]
        self._first: dict[tuple[int, int], Tensor] = {}
        self._all: dict[tuple[int, int], Tensor] = {}

    def all_values(self, side: int, key: int) -> Tensor:
        if (side, key) not in self._all:
            self._all[side, key] = self.values.sides[side].value[self.values.sides[side].key == key]
        return self._all[side, key]

    def pairs(self, ends: tuple[int, int]) -> tuple[Tensor, Tensor]:
        """One left and one right value of each link that has both keys."""
        return self._both((0, ends[0]), (1, ends[1]))

    def _both(self, *columns: tuple[int, int]) -> tuple[Tensor, Tensor]:
        for side, key in columns:
            if (side, key) not in self._first:
                cells, (row, link) = self.values.sides[side], self._rows[side]
                own = cells.key[row] == key
                none = link.new_full((self.links.size(1),), -1)
                self._first[side, key] = none.scatter_reduce_(0, link[own], cells.value[row[own]], "amax")
        a, b = (self._first[column] for column in columns)
        return a[(a >= 0) & (b >= 0)], b[(a >= 0) & (b >= 0)]

    def single_out(self, fields: list[Field]) -> bool:
        """Whether these fields together tell most of the links' left ends apart."""
        cells, (row, link) = self.values.sides[0], self._rows[0]
        own = torch.isin(cells.key[row], link.new_tensor([cells.keys.index(field.keys[0]) for field in fields]))
        held = segment_sum(mix(cells.value[row[own]]), link[own], self.links.size(1))[link[own].unique()]
        return len(held.unique()) > 0.7 * len(held) > 0

    def contains(self, whole: Field, part: Field) -> bool:
        """Whether one field's text mostly holds all of another's, which is distinctive too, on both sides."""
        for side, cells in enumerate(self.values.sides):
            a, b = self._both(*((side, cells.keys.index(field.keys[side])) for field in (whole, part)))
            texts = pl.DataFrame({name: self.values.plain.gather(x.numpy()) for name, x in (("a", a), ("b", b))})
            holds = texts.select(pl.col("a").str.contains(pl.col("b"), literal=True)).to_series()
            if (
                _mean(holds) < 0.8
                or len(b.unique()) < 0.1 * len(a.unique())
                or ((a == b).float().mean() > 0.8 and whole.keys < part.keys)
            ):
                return False
        return True

    def kind(self, side: int, key: int) -> int:
        return int(self.values.kind[self.all_values(side, key)].bincount(minlength=1).argmax())

    def form(self, ends: tuple[int, int]) -> Form:
        kinds = {self.kind(side, key) for side, key in enumerate(ends)}
        if kinds == {Kind.POINT}:
            return "point"
        if kinds <= {Kind.DATE, Kind.NUMBER}:
            return "date" if Kind.DATE in kinds else "number"
        texts = [self.values.plain.gather(self.all_values(side, key)[:2000].numpy()) for side, key in enumerate(ends)]
        if max(_mean(text.str.count_matches(" ")) for text in texts) >= _WORDS_OF_PROSE:
            return "prose"
        is_code = min(_mean(text.str.contains(r"^\S*\d\S*( \S*\d\S*)*$")) for text in texts) > 0.8
        return "code" if is_code else "text"

    def field(self, ends: tuple[int, int], form: Form, is_main: bool = True, factor: float = 1.0) -> Field:
        names = self.values.sides[0].keys[ends[0]], self.values.sides[1].keys[ends[1]]
        is_changeable = any(_CHANGEABLE.search(" ".join(header_words(name))) for name in names)
        field, (a, b) = Field(names, form, is_main, is_changeable and form != "point", factor), self.pairs(ends)
        if form == "text" and (codes := self.codes(ends)[1]):
            return replace(field, form="category", codes=codes)
        if form not in ("number", "date", "point") or not len(a):
            return field
        x = self.values.x[torch.cat([a, b])].nan_to_num()
        is_whole = bool((x == x.round()).all())
        field = replace(
            field, is_relative=form == "number" and (not is_whole or factor != 1 or bool(x.abs().median() > 3000))
        )
        apart, by_chance = (field.distance(self.values, a, other) for other in (b, b.roll(1)))
        usual, drifts = float(apart.nanquantile(0.9).nan_to_num()), bool((apart > 0).float().mean() > 0.3)
        if form == "point":
            return replace(field, tolerance=max(_SAME_PLACE_KM, 10 * float(apart.nanmedian().nan_to_num())))
        if drifts:
            return replace(field, tolerance=3 * usual, is_changeable=True)
        if form == "number" and is_whole and x.median() >= 10_000:
            return replace(field, form="code")
        # A few near misses are drift only if most misses are near, and strangers rarely are.
        # Time zones move a date by a day, and a work comes out years apart in different countries.
        days = _RELEASE_DAYS if any(_RELEASE.search(" ".join(header_words(name))) for name in names) else 1.0
        least = days if form == "date" else 0.005 * (not is_whole)
        missed = apart[apart > 0]
        is_drift = (by_chance <= usual).float().mean() < 0.05 and missed.median() < by_chance.nanmedian() / 20
        tolerance = usual if is_drift else 0.0
        return replace(field, tolerance=max(tolerance, least), is_changeable=is_changeable or not is_whole)

    def codes(self, ends: tuple[int, int]) -> tuple[float, tuple[tuple[str, str], ...]]:
        """For two keys of few values: how much one tells the other beyond chance, and the pairs that go together.

        There are no pairs if the values that go together are simply equal.
        """
        a, b = self.pairs(ends)
        key, count = pair_key(a, b).unique(return_counts=True)
        if len(a) < _LEAST_LINKS or not 1 < len(key) <= min(_MOST_CATEGORIES, len(a) // 4):
            return 0.0, ()
        left, right = split_key(key)
        totals = [(own.unsqueeze(1) == seen).sum(1) for own, seen in ((left, a), (right, b))]
        by_chance = totals[0] * totals[1] / len(a)
        goes = (count > 0.6 * torch.minimum(*totals)) & (count > by_chance + 1 + 0.5 * by_chance.sqrt())
        beyond = float((count[goes].sum() - by_chance[goes].sum()) / (len(a) - by_chance[goes].sum()).clamp(min=1))
        if beyond < 0.7 or count[goes & (left == right)].sum() > 0.9 * count[goes].sum():
            return 0.0, ()
        plain = (self.values.plain.gather(side[goes].numpy()) for side in (left, right))
        return beyond * len(a), tuple(zip(*plain, strict=True))

    def hidden_fields(self, uses: list[Counter[int]]) -> Iterator[tuple[float, tuple[int, int], Field]]:
        """Fields among the commonest unused keys, with their gain."""
        unused = []
        for cells, (row, _), used in zip(self.values.sides, self._rows, uses, strict=True):
            count = cells.key[row].bincount(minlength=1)
            common = [key for key in count.argsort(descending=True, stable=True).tolist() if count[key] >= _LEAST_LINKS]
            unused.append([key for key in common if not used[key]][:_MOST_KEYS_TO_TRY])
        for ends in product(unused[0], unused[1]):
            (a, b), kinds = self.pairs(ends), {self.kind(side, key) for side, key in enumerate(ends)}
            if len(a) < _LEAST_LINKS:
                continue
            gain, codes = self.codes(ends)
            if codes:
                yield gain, ends, replace(self.field(ends, "prose"), form="category", codes=codes)
            elif len(kinds) == 1 and kinds != {Kind.TEXT}:
                ratio = float((self.values.x[b] / self.values.x[a]).nanmedian()) if kinds == {Kind.NUMBER} else 1.0
                factor = ratio if 0 < abs(ratio) < torch.inf and abs(ratio - 1) > 0.02 else 1.0
                field = self.field(ends, self.form(ends), factor=factor)
                apart, by_chance = (field.distance(self.values, a, other).nanmedian() for other in (b, b.roll(1)))
                if apart < by_chance / 4:
                    yield len(a) * float(1 - apart / by_chance), ends, field


def _mean(column: pl.Series) -> float:
    return float(column.to_numpy().mean()) if len(column) else 0.0
