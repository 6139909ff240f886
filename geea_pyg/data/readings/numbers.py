"""Numbers, with either decimal mark, and durations."""

import polars as pl

from geea_pyg.data.readings.kinds import Kind, as_readings, by_majority

_POINT = r"^[-+]?(?:(?:[1-9]\d{0,2}(?:[, ']\d{3})+|0*\d{1,15})(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,2})?$"
_COMMA = r"^[-+]?(?:[1-9]\d{0,2}(?:[. ']\d{3})+|0*\d{1,15})(?:,\d+)?$"
_CURRENCY = r"(?:[$€£¥]|usd|eur|gbp)"
_DURATION = r"^(?:(?<hours>\d{1,2}):)?(?<minutes>\d{1,3}):(?<seconds>[0-5]\d)$"


def read_numbers(items: pl.DataFrame) -> pl.DataFrame:
    """The column decides whether ``1,250`` has a decimal comma; if it cannot, there are two readings."""
    digits = pl.col("digits")
    rows = items.with_columns(digits=pl.col("text").str.replace_all(rf"^{_CURRENCY} ?| ?(?:{_CURRENCY}|%)$", ""))
    styles = [
        rows.filter(digits.str.contains(_POINT)).with_columns(digits.str.replace_all("[, ']", ""), style=0),
        rows.filter(digits.str.contains(_COMMA)).with_columns(
            digits.str.replace_all("[. ']", "").str.replace(",", "."), style=1
        ),
    ]
    found = by_majority(pl.concat(styles)).select("item", x=digits.cast(pl.Float64, strict=False))
    parts = items.filter(pl.col("text").str.contains(_DURATION)).select(
        "item", pl.col("text").str.extract_groups(_DURATION).struct.unnest().cast(pl.Float64).fill_null(0)
    )
    seconds = parts.select("item", x=3600 * pl.col("hours") + 60 * pl.col("minutes") + pl.col("seconds"))
    return as_readings(pl.concat([found, seconds]).drop_nulls(), Kind.NUMBER, spell(pl.col("x")), pl.col("x"))


def spell(number: pl.Expr) -> pl.Expr:
    """A number as its shortest text."""
    return number.cast(pl.String).str.strip_suffix(".0")
