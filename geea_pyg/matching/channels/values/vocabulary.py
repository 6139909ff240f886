"""Both graphs' names and attribute values, in one vocabulary."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
import torch
from torch import Tensor

from geea_pyg.data import pair_key
from geea_pyg.data.readings import Kind, read_cells
from geea_pyg.data.text import count_grams, count_items, tf_idf
from geea_pyg.ops import expand_ranges, pointers
from geea_pyg.ops.sparse import unit_rows

_SHORT = 10


class Cells(NamedTuple):
    """One graph's (entity, key, value) rows, sorted by entity.

    Attributes:
        size: the number of entities.
        keys: the name of each key.
        written: per row, the ``written_key`` and the ``text`` as the graph has them.
    """

    size: int
    entity: Tensor
    key: Tensor
    value: Tensor
    keys: list[str]
    written: pl.DataFrame

    def of(self, entities: Tensor) -> tuple[Tensor, Tensor]:
        """The rows of these entities, and the position in ``entities`` that each belongs to."""
        position, row = expand_ranges(pointers(self.entity, self.size), entities)
        return row, position


class Values:
    """The distinct values of both sides' cells, each as a row of the columns and matrices below.

    Attributes:
        plain, kind, x, y: as :func:`read_cells` gives them.
        exact, rough: numbers that are the same for equal values, and for those of one year, one neighbourhood or the
            same two leading digits. Text has no rough one, which is -1.
        grams, words: unit vectors of character trigrams and of words.
        weight: from 0 to 1, how much it can tell: little if it is short or common.
    """

    def __init__(self, tables: Sequence[pl.DataFrame], sizes: Sequence[int]) -> None:
        keys = [table["key"].unique().sort().to_list() for table in tables]
        numbered = (t.with_columns(key=pl.col("key").rank("dense") - 1, side=side) for side, t in enumerate(tables))
        cells = read_cells(pl.concat(numbered), keys).unique(
            ["side", "entity", "key", "plain"], keep="first", maintain_order=True
        )
        cells = cells.with_columns(value=pl.format("{} {}", "kind", "plain").rank("dense") - 1)
        self.sides = []
        for side, size in enumerate(sizes):
            own = cells.filter(pl.col("side") == side).sort("entity", maintain_order=True)
            entity, key, value = (as_tensor(own[name].cast(pl.Int64)) for name in ("entity", "key", "value"))
            self.sides.append(Cells(size, entity, key, value, keys[side], own.select("written_key", "text")))
        distinct = (
            cells.group_by("value").agg(pl.col("plain", "kind", "x", "y").first(), repeats=pl.len()).sort("value")
        )
        self.plain, self.kind = distinct["plain"], as_tensor(distinct["kind"])
        self.x, self.y = (as_tensor(distinct[name].fill_null(np.nan)) for name in ("x", "y"))
        self.is_text, repeats = (self.kind == Kind.TEXT).numpy(), distinct["repeats"].to_numpy().astype(np.int64)

        plain, kind = pl.col("plain"), pl.col("kind")
        read = distinct.select(
            kind,
            plain,
            joined=pl.when(kind == Kind.TEXT).then(plain.str.replace_all("[ -]", "")).otherwise(plain),
            rough=_rough(),
        )
        self.joined = read["joined"]
        self.exact, self.rough = (
            as_tensor(read[c].rank("dense").cast(pl.Int64).fill_null(0) - 1) for c in ("joined", "rough")
        )
        whole = pl.concat_list(pl.when(kind == Kind.POINT).then("rough").otherwise(plain))
        tokens = read.select(pl.when(kind == Kind.TEXT).then(words_of(plain)).otherwise(whole)).to_series()
        # Punctuation inside a code comes and goes: PS-LX350H, PSLX350H.
        spelt = self.plain.str.replace_all("[-.]", "").str.split(" ")
        self.grams, self.words = (
            unit_rows(tf_idf(bag, repeats)) for bag in (count_grams(spelt, (3,)), count_items(tokens))
        )
        # In bytes, since two Chinese characters say about as much as six letters.
        fullness = np.minimum(self.joined.str.len_bytes().to_numpy() / 6, 1)
        self.is_short = as_tensor(self.joined.str.len_bytes() <= _SHORT)
        rarity = np.log((repeats.sum() + 20) / np.maximum(repeats, 2)) / np.log((repeats.sum() + 20) / 2)
        self.weight = (fullness * np.maximum(rarity, 0.1)).astype(np.float32)

    @cached_property
    def numbers(self) -> pl.DataFrame:
        """Each number as a ``word``, and its row."""
        table = self.plain.to_frame("word").with_row_index("value").cast({"value": pl.Int64})
        return table.filter((self.kind == Kind.NUMBER).numpy())

    @cached_property
    def holdings(self) -> list[Tensor]:
        """Per side, the sorted keys of (entity, value)."""
        return [pair_key(cells.entity, cells.value).unique() for cells in self.sides]


def words_of(plain: pl.Expr) -> pl.Expr:
    """The words of a plain text, and the parts of its codes."""
    return plain.str.replace_all("-", " ", literal=True).str.split(" ")


def as_tensor(column: pl.Series) -> Tensor:
    return torch.from_numpy(column.to_numpy(writable=True))


def _rough() -> pl.Expr:
    x, kind = pl.col("x"), pl.col("kind")
    is_year = x.is_between(1000, 2100) & (x == x.round())
    number = pl.when(is_year).then(x).otherwise(x.round_sig_figs(2)).cast(pl.String).str.strip_suffix(".0")
    return pl.coalesce(
        pl.when(kind == Kind.NUMBER).then(number),
        pl.when(kind == Kind.DATE).then(pl.col("plain").str.head(4)),
        pl.when(kind == Kind.POINT).then(pl.format("{} {}", x.round(1), pl.col("y").round(1))),
    )
