"""Dates. The order of day and month, and the century of a short year, are decided per column."""

import unicodedata
from functools import cache

import polars as pl

from geea_pyg.data.readings.kinds import Kind, as_readings, by_majority

_TIME = r"[t ,]+\d\d?:\d\d.*$|z$|\+\d\d:\d\d$"
_PARTS = r"^(?<a>\d{1,4}|\p{L}{3,})-(?<b>\d{1,2}|\p{L}{3,})-(?<c>\d{1,4})$"
_ORDERS = {"ymd": "abc", "dmy": "cba", "mdy": "cab"}
_ENGLISH = "january february march april may june july august september october november december"
_LANGUAGES = "fr de es it pt nl sv da nb fi pl cs sk sl hu ro tr ru uk bg el ca id et lv lt"
_SPREADSHEET_DAYS_TO_1970, _LAST_SPREADSHEET_DAY = 25569, 73050


def read_dates(items: pl.DataFrame) -> pl.DataFrame:
    """A date whose column could be in either order has two readings."""
    parts = _split(items)
    days = [
        parts.select("item", "column", "side", "column_size", *_ordered(order), style=pl.lit(style))
        for style, order in _ORDERS.items()
    ]
    year, is_short = pl.col("year"), pl.col("digits") == 2
    found = pl.concat(days).filter(pl.col("digits").is_in([2, 4]) & _day(year + 2000 * is_short).is_not_null())
    # A short year comes last, unless the column rules that out.
    found = by_majority(found).filter(~(is_short & (pl.col("style") == "ymd") & (pl.len().over("item") > 1)))
    # Version numbers and codes can look like short dates, but do not fill a column with them.
    found = found.filter(~is_short | (pl.col("item").n_unique().over("column") > 0.6 * pl.col("column_size")))
    full = found.filter(~is_short).with_columns(x=_day(year))
    dated = pl.concat([full, _with_century(found.filter(is_short), full)], how="diagonal").select("item", "side", "x")
    dated = pl.concat([dated, _spreadsheet_days(items, dated)]).drop_nulls()
    return as_readings(dated, Kind.DATE, pl.col("x").cast(pl.Date).dt.strftime("%Y%m%d"), pl.col("x"))


def _split(items: pl.DataFrame) -> pl.DataFrame:
    """The three parts as text, and which of them were a month's name."""
    text = pl.col("text")
    is_compact = text.str.contains(r"^(1[6-9]|20)\d\d(0[1-9]|1[0-2])[0-3]\d$")
    is_compact &= is_compact.sum().over("column") > 0.8 * pl.col("column_size")
    items = items.with_columns(pl.when(is_compact).then(text.str.replace(r"(....)(..)", "$1-$2-")).otherwise(text))
    day = text.str.replace(_TIME, "").str.replace(r"^\+|^\p{L}+\.?, ", "").str.replace_all("[年月년월]", "-")
    day = day.str.replace_all(r"(\d)(?:st|nd|rd|th|er|o)\b", "$1").str.replace_all(r"\b(?:del?|of|года|г)\b|[日일]", "")  # noqa: RUF001
    # A month stands for its first day, as databases store it.
    day = day.str.replace(r"^((?:1[5-9]|20)\d\d-(?:0[1-9]|1[0-2]))$", "$1-01")
    day = day.str.replace(r"^(\d\d?)(\p{L}{3,})(\d+)$", "$1-$2-$3").str.replace_all("[ ,./'-]+", "-")
    rows = items.filter(text.str.contains(r"\d\D+\d"))
    rows = rows.with_columns(day.str.strip_suffix("-").str.extract_groups(_PARTS).struct.unnest()).drop_nulls("a")
    names = set(pl.concat([rows["a"], rows["b"]]).unique().str.extract(r"^(\p{L}+)$").drop_nulls())
    months = _months(False) if names <= _months(False).keys() else _months(True)
    return rows.with_columns(pl.col("a", "b").replace_strict(months, default=None).name.suffix("_month"))


def _ordered(order: str) -> list[pl.Expr]:
    year, month, day = (pl.col(part).cast(pl.Int32, strict=False) for part in order)
    return [
        year.alias("year"),
        pl.coalesce(pl.col(f"{order[1]}_month").cast(pl.Int32), month).alias("month"),
        pl.when(pl.col(order[2]).str.len_bytes() <= 2).then(day).alias("day"),
        pl.col(order[0]).str.len_bytes().alias("digits"),
    ]


def _day(year: pl.Expr) -> pl.Expr:
    """Days since 1970, or null where there is no such date."""
    text = pl.format("{}-{}-{}", year.cast(pl.String).str.zfill(4), pl.col("month"), pl.col("day"))
    return text.str.to_date("%Y-%m-%d", strict=False).cast(pl.Int32)


def _with_century(short: pl.DataFrame, full: pl.DataFrame) -> pl.DataFrame:
    """The century in which that very day is written out elsewhere, or else the one nearest to the other dates."""
    usual = full["x"].median() or 0.0
    options = pl.concat(short.with_columns(x=_day(pl.col("year") + century)) for century in (1800, 1900, 2000))
    options = options.drop_nulls("x").with_columns(
        distance=(pl.col("x") - usual).abs() - 1e6 * pl.col("x").is_in(full["x"].implode())
    )
    return options.filter(pl.col("distance") == pl.col("distance").min().over("item", "style")).drop("distance")


def _spreadsheet_days(items: pl.DataFrame, dated: pl.DataFrame) -> pl.DataFrame:
    """Columns of whole numbers that, as a spreadsheet's day numbers, hit the other graph's dates beyond chance."""
    x = pl.col("x")
    numbers = items.with_columns(x=pl.col("text").str.extract(r"^(\d{1,5})(?:\.\d+)?$").cast(pl.Int32))
    numbers = numbers.filter(x <= _LAST_SPREADSHEET_DAY).with_columns(x - _SPREADSHEET_DAYS_TO_1970)
    numbers = numbers.filter(
        (pl.len().over("column") > 0.9 * pl.col("column_size")) & (x.median().over("column") > -2e4)
    )
    found = []
    for side in (0, 1):
        days = dated.filter(pl.col("side") != side)["x"].unique().implode()
        own, hits = numbers.filter(pl.col("side") == side), x.is_in(days).sum().over("column")
        by_chance = (x + 7).is_in(days).sum().over("column")
        # In a dense calendar every day is a hit, and only the same first and last day tell.
        ends = [(end(x).over("column") - end(pl.lit(days).explode())).abs() for end in (pl.Expr.min, pl.Expr.max)]
        same_span = (pl.max_horizontal(ends) < 31) & (hits > 0.5 * pl.col("column_size"))
        found.append(own.filter((hits > by_chance + 1 + 4 * by_chance.sqrt()) | same_span).select("item", "side", "x"))
    return pl.concat(found)


@cache
def _months(all_languages: bool) -> dict[str, int]:
    months = {name[:size]: number for number, name in enumerate(_ENGLISH.split(), 1) for size in (3, 4, 9)}
    if not all_languages:
        return months
    from babel.dates import get_month_names

    for language in _LANGUAGES.split():
        for width, context in (("wide", "format"), ("wide", "stand-alone"), ("abbreviated", "format")):
            for number, name in get_month_names(width, context, language).items():  # type: ignore[arg-type]
                word = name.lower().split()[-1].strip(".")
                bare = "".join(letter for letter in unicodedata.normalize("NFKD", word) if letter.isalpha())
                months = {word: number, bare: number} | months
    return months
