"""Comparing one field of many pairs, by typed levels. A missing value is no evidence either way."""

from functools import cached_property
from typing import NamedTuple

import polars as pl
import torch
from torch import Tensor

from geea_pyg.data import Candidates, pair_key, split_key
from geea_pyg.data.readings import Kind
from geea_pyg.matching.channels.values.fields import Field
from geea_pyg.matching.channels.values.vocabulary import Values, as_tensor
from geea_pyg.matching.channels.values.words import (
    compare_words,
    conflicting_codes,
    edit_distances,
    learn_synonyms,
    word_rarities,
)
from geea_pyg.ops import expand_ranges, find, pointers, random_order, segment_rank
from geea_pyg.ops.sparse import row_dots
from geea_pyg.run import SIDES, Level

_MOST_VALUES, _NULL_PAIRS = 12, 20_000
_YEAR = 365.2425
_WORTH_READING = 0.12


class Compared(NamedTuple):
    """The pairs that have the field on both sides, each with its best two cells.

    Attributes:
        pair: its position among the pairs that were asked about.
        cells: the left and the right row of the cells.
        level: a :class:`Level`.
        alike: from 0 to 1.
        surprise: minus the log chance that two strangers agree as well.
        words: for text, the share of each side's words that is ``extra``, by rarity; how many ``numbers`` and ``words``
            are among those; and the rarity of the rarest ``shared code``, a word with a digit; and whether
            ``codes conflict``.
    """

    pair: Tensor
    cells: tuple[Tensor, Tensor]
    level: Tensor
    alike: Tensor
    surprise: Tensor
    words: dict[str, Tensor]


class Comparer:
    """Compares one :class:`Field` on one task."""

    def __init__(self, field: Field, values: Values) -> None:
        self.field, self._values, self._rows, self._pointers = field, values, [], []
        for cells, key in zip(values.sides, field.keys, strict=True):
            rows = (cells.key == (cells.keys.index(key) if key in cells.keys else -1)).nonzero()[:, 0]
            rows = rows[segment_rank(torch.zeros_like(rows), cells.entity[rows]) < _MOST_VALUES]
            self._rows.append(rows)
            self._pointers.append(pointers(cells.entity[rows], cells.size))
        self._held = [cells.value[rows] for cells, rows in zip(values.sides, self._rows, strict=True)]

    def __call__(self, pairs: Candidates) -> Compared:
        values = self._values
        pair, first = expand_ranges(self._pointers[0], pairs.left)
        combination, second = expand_ranges(self._pointers[1], pairs.right[pair])
        pair, first = pair[combination], first[combination]
        key, which = pair_key(self._held[0][first], self._held[1][second]).unique(return_inverse=True)
        a, b = split_key(key)
        level, alike, surprise = self._compare(a, b)
        best = (level[which] != Level.MISSING).nonzero()[:, 0]
        if len(best) and (pair.diff() == 0).any():
            best = best[segment_rank((alike - level + surprise / 1e3)[which[best]], pair[best]) == 0]
        pair, cells = pair[best], (self._rows[0][first[best]], self._rows[1][second[best]])
        chosen, which = which[best].unique(return_inverse=True)
        a, b, level, alike, surprise = (column[chosen] for column in (a, b, level, alike, surprise))
        words = self._by_words(a, b, level, alike) if self.field.form == "text" else {}
        surprise = surprise.where(level > Level.TYPO, torch.maximum(surprise, self._rarity(a, b)))
        level, words = level[which], {name: x[which] for name, x in words.items()}
        if self.field.form == "text":
            # Swapped with another column, as first and last names are.
            rows = (level == Level.REPLACED).nonzero()[:, 0]
            ends = (pairs.right[pair[rows]], a[which[rows]]), (pairs.left[pair[rows]], b[which[rows]])
            for held, (entity, value) in zip(values.holdings[::-1], ends, strict=True):
                level[rows[find(held, pair_key(entity, value))[0]]] = Level.MOVED
            # A title's year or episode that the other record has in a column of its own.
            for name, held, entity in zip(SIDES, values.holdings[::-1], pairs.links.flip(0), strict=True):
                words[f"{name} numbers"][find(held, pair_key(entity[pair], words.pop(f"{name} number")))[0]] = 0
        return Compared(pair, cells, level, alike[which], surprise[which], words)

    def holders(self, side: int) -> Tensor:
        """A mask of one side's entities that have the field."""
        return self._pointers[side].diff() > 0

    def telling_words(self, found: Compared) -> pl.DataFrame:
        """Per row of ``found``: the ``shared`` word with a digit, and the ``left`` and ``right`` extra ones."""
        rows = ((found.level == Level.EXTENDS) | (found.level == Level.REWORDED)).nonzero()[:, 0]
        a, b = (cells.value[row[rows]] for cells, row in zip(self._values.sides, found.cells, strict=True))
        words, word, is_left = self._words(a, b), pl.col("word"), pl.col("is_left")
        is_code = ~pl.col("is_extra") & pl.col("is_number") & (word.str.len_bytes() >= 3)
        words = words.filter(is_code | pl.col("is_extra")).sort(
            "is_number", "rarity", descending=True, maintain_order=True
        )
        told = words.group_by("pair").agg(
            shared=word.filter(is_code).first(),
            left=word.filter(pl.col("is_extra") & is_left).head(3).str.join(" "),
            right=word.filter(pl.col("is_extra") & ~is_left).head(3).str.join(" "),
        )
        return told.select(pl.Series("row", rows.numpy()).gather(told["pair"]), "shared", "left", "right")

    def _compare(self, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The level, likeness and surprise of pairs of values. Text is only told equal or not."""
        values, form = self._values, self.field.form
        equal = (values.exact[a] == values.exact[b]) & (self.field.factor == 1)
        level, surprise = torch.where(equal, Level.EQUAL, Level.REPLACED), a.new_zeros(len(a), dtype=torch.float)
        if form in ("text", "prose"):
            return level, row_dots(values.grams, values.grams, a, b).clamp(max=0.999).where(~equal, 1), surprise
        if form == "category":
            left, right = self._codes
            level[~(torch.isin(a, left) & torch.isin(b, right)) & ~equal] = Level.MISSING
            level[torch.isin(pair_key(a, b), pair_key(left, right))] = Level.EQUAL
        elif form != "code":
            apart = self.field.distance(values, a, b)
            nearer = torch.searchsorted(self._by_chance, apart.nan_to_num(torch.inf), right=True)
            surprise = -((nearer + 1) / (len(self._by_chance) + 1)).log().float()
            level[apart.isnan() & ~equal] = Level.MISSING
            level[(apart <= self.field.tolerance) & ~equal] = Level.CLOSE
            if form == "date":
                # A year alone, or the first of January that stands for it.
                vague = (values.kind == Kind.NUMBER) | as_tensor(values.plain.str.ends_with("0101"))
                by_year = (vague[a] | vague[b]) & (level > Level.CLOSE)
                year = values.x.where(values.kind == Kind.NUMBER, (values.x / _YEAR + 1970.002).floor())
                years = (year[a] - year[b]).abs()
                level[by_year & (years >= 0)] = Level.REPLACED
                level[by_year & (years <= self.field.tolerance / _YEAR)] = Level.CLOSE
                level[by_year & (values.rough[a] == values.rough[b])] = Level.EXTENDS
        if form in ("code", "date"):
            rows = (level >= Level.REPLACED).nonzero()[:, 0]
            left, right = (values.joined.gather(side[rows].numpy()) for side in (a, b))
            is_slip = pl.Series(edit_distances(left, right) <= 1) & (left.str.len_chars() >= 4)
            if form == "date":
                is_slip |= left.str.head(4) + left.str.tail(2) + left.str.slice(4, 2) == right
            else:
                # ZIP and ZIP+4, or a number with and without its prefix.
                holds = (pl.lit(x).str.contains(pl.lit(y), literal=True) for x, y in ((left, right), (right, left)))
                extends = pl.select(pl.any_horizontal(holds)).to_series()
                level[rows[as_tensor(extends)]] = Level.EXTENDS
            level[rows[as_tensor(is_slip)]] = Level.SLIP
        return (
            level,
            (level <= Level.CLOSE).float() + 0.5 * ((level == Level.SLIP) | (level == Level.EXTENDS)),
            surprise,
        )

    def _by_words(self, a: Tensor, b: Tensor, level: Tensor, alike: Tensor) -> dict[str, Tensor]:
        """The figures on the words of pairs of texts, whose ``level`` it refines."""
        short, differs = self._values.is_short, level != Level.EQUAL
        rows = (differs & ((alike > _WORTH_READING) | ((alike > 0) & (short[a] | short[b])))).nonzero()[:, 0]
        words = self._words(a[rows], b[rows])
        pair, is_left, rarity, is_number, is_extra = (
            as_tensor(words[name]) for name in ("pair", "is_left", "rarity", "is_number", "is_extra")
        )
        as_value = as_tensor(
            words.select("word")
            .join(self._values.numbers, on="word", how="left", maintain_order="left")["value"]
            .fill_null(-1)
        )
        is_whole = as_tensor(words["word"].str.len_bytes() > 1)
        at, weight = rows[pair.long()], rarity + 0.1

        def total(x: Tensor, how: str = "sum") -> Tensor:
            return weight.new_zeros(len(a)).scatter_reduce_(0, at, x.float(), how)

        unread = differs.index_fill(0, rows, False).float()
        figures = {}
        for name, own in (("left", is_left), ("right", ~is_left)):
            figures[f"{name} extra"] = total(weight * (own & is_extra)) / total(weight * own).clamp(min=1e-6) + unread
            figures[f"{name} numbers"] = total(own & is_extra & is_number)
            # Initials count only where there is nothing else.
            plain = own & is_extra & ~is_number
            figures[f"{name} words"] = torch.maximum(total(plain & is_whole), total(plain, "amax"))
            last = torch.full_like(a, -1).scatter_reduce_(
                0, at[own & is_extra & is_number], as_value[own & is_extra & is_number], "amax"
            )
            figures[f"{name} number"] = last.where(figures[f"{name} numbers"] == 1, -1)
        figures["shared code"] = total(rarity * (is_number & ~is_extra), "amax")
        both = (figures["left numbers"] * figures["right numbers"]).nonzero()[:, 0]
        conflicts = conflicting_codes(*(self._values.plain.gather(side[both].numpy()) for side in (a, b)))
        figures["codes conflict"] = torch.zeros_like(unread).index_fill_(0, both[conflicts], 1)
        sides = (figures["left extra"] > 0).long() + (figures["right extra"] > 0)
        has_common = total(~is_extra, "amax") > 0
        level[has_common] = level.new_tensor([Level.TYPO, Level.EXTENDS, Level.REWORDED])[sides[has_common]]
        return figures

    def _words(self, a: Tensor, b: Tensor) -> pl.DataFrame:
        left, right = (self._values.plain.gather(side.numpy()) for side in (a, b))
        return compare_words(left, right, self._word_rarities, self._synonyms)

    def _rarity(self, a: Tensor, b: Tensor) -> Tensor:
        left, right = self._shares
        return -torch.maximum(left[a], right[b]).log()

    @cached_property
    def _shares(self) -> list[Tensor]:
        return [held.bincount(minlength=len(self._values.plain)) / (len(held) + 5) for held in self._held]

    @cached_property
    def _word_rarities(self) -> pl.DataFrame:
        return word_rarities(self._values.plain.gather(torch.cat(self._held).numpy()))

    @cached_property
    def _synonyms(self) -> pl.DataFrame:
        owners = [
            2 * cells.entity[rows] + side
            for side, (cells, rows) in enumerate(zip(self._values.sides, self._rows, strict=True))
        ]
        return learn_synonyms(
            pl.Series(torch.cat(owners).numpy()), self._values.plain.gather(torch.cat(self._held).numpy())
        )

    @cached_property
    def _codes(self) -> Tensor:
        distinct = [held.unique() for held in self._held]
        left, right = (dict(zip(self._values.plain.gather(x.numpy()), x.tolist(), strict=True)) for x in distinct)
        known = [(left[a], right[b]) for a, b in self.field.codes if a in left and b in right]
        return distinct[0].new_tensor(known).view(-1, 2).T

    @cached_property
    def _by_chance(self) -> Tensor:
        """The distances of strangers, in order."""
        if not min(map(len, self._held)):
            return self._values.x[:0]
        turn = random_order(_NULL_PAIRS, self._held[0].device), torch.arange(_NULL_PAIRS, device="cpu")
        a, b = (held.sort().values[at * len(held) // _NULL_PAIRS] for held, at in zip(self._held, turn, strict=True))
        apart = self.field.distance(self._values, a, b)
        return apart[~apart.isnan()].sort().values
