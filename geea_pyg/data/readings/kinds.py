"""The kinds of value, and the form in which every reader returns them."""

import re
from enum import IntEnum

import polars as pl


class Kind(IntEnum):
    """How a value is compared. ``x`` is a number itself, a date's day since 1970, or a point's latitude."""

    TEXT = 0
    NUMBER = 1
    DATE = 2
    POINT = 3


def as_readings(
    rows: pl.DataFrame, kind: Kind, plain: pl.Expr, x: pl.Expr | None = None, y: pl.Expr | None = None
) -> pl.DataFrame:
    """The columns ``item``, ``kind``, ``plain``, ``x`` and ``y``. An ambiguous item has several rows."""
    x, y = (pl.lit(None) if column is None else column for column in (x, y))
    columns = {"kind": pl.lit(kind.value, pl.Int8), "plain": plain, "x": x.cast(pl.Float64), "y": y.cast(pl.Float64)}
    return rows.with_columns(**columns).select("item", *columns).unique(maintain_order=True)


def by_majority(readings: pl.DataFrame) -> pl.DataFrame:
    """Of each item's readings, those in the ``style`` that fits the most items of its column."""
    votes = readings.with_columns(votes=pl.len().over("column", "style"))
    return votes.filter(pl.col("votes") == pl.col("votes").max().over("item"))


def header_words(key: str) -> list[str]:
    """The words of a column's name, or of the end of a property's IRI.

    >>> header_words("http://example.org/terms#homeLatitude"), header_words("ZIP_code")
    (['home', 'latitude'], ['zip', 'code'])
    """
    name = re.split(r"[/#:]", key.rstrip(">"))[-1]
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
