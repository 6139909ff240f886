"""Places on the globe: well-known text, ``latitude, longitude``, or a column for each."""

import re
from collections.abc import Sequence

import polars as pl

from geea_pyg.data.readings.kinds import Kind, as_readings, header_words

_WKT = r"^(?:<[^>]*> |srid=\d+;)?point ?z? ?\( ?(?<y>-?\d+(?:\.\d+)?) (?<x>-?\d+(?:\.\d+)?)(?: \S+)? ?\)$"
_PAIR = r"^(?:geo:|[(\[])?(?<x>-?\d{1,2}\.\d{2,})[,; ] ?(?<y>-?\d{1,3}\.\d{2,})[)\]]?$"
_AXES = re.compile(r"lat(itud\w*)?|breite\w*"), re.compile(r"lon|lng|long(t?itud\w*)?|l(ä|ae)nge\w*grad")
_ON_THE_GLOBE = (pl.col("x").abs() <= 90) & (pl.col("y").abs() <= 360) & ((pl.col("x") != 0) | (pl.col("y") != 0))
_PLAIN = pl.format("{} {}", pl.col("x").round(4), pl.col("y").round(4))


def is_point(text: pl.Expr) -> pl.Expr:
    """Whether a text in lower case is written like a place."""
    return text.str.contains(_WKT) | text.str.contains(_PAIR)


def read_points(items: pl.DataFrame) -> pl.DataFrame:
    """The items that hold both coordinates."""
    text = pl.col("text")
    found = pl.concat(
        items.filter(text.str.contains(form))
        .select("item", text.str.extract_groups(form).struct.unnest().cast(pl.Float64))
        .select("item", "x", "y")
        for form in (_WKT, _PAIR)
    )
    return as_readings(found.filter(_ON_THE_GLOBE), Kind.POINT, _PLAIN, pl.col("x"), pl.col("y"))


def join_axes(cells: pl.DataFrame, keys: Sequence[Sequence[str]]) -> pl.DataFrame:
    """Put each pair of a latitude and a longitude under the latitude's key, if both graphs then have points."""
    numbers, points, used = cells.filter(pl.col("kind") == Kind.NUMBER), [], pl.lit(False)
    for side, names in enumerate(keys):
        for axes in _axis_pairs(names):
            masks = [(pl.col("side") == side) & (pl.col("key") == key) for key in axes]
            latitude, longitude = (numbers.filter(mask).unique("entity", keep="first") for mask in masks)
            both = latitude.drop("y").join(longitude.select("entity", y="x", other="text"), on="entity")
            both = both.with_columns(kind=Kind.POINT.value, plain=_PLAIN, text=pl.format("{}, {}", "text", "other"))
            points.append(both.filter(_ON_THE_GLOBE).select(cells.columns).cast(cells.schema))
            used |= (masks[0] | masks[1]) & (pl.col("kind") == Kind.NUMBER)
    joined = pl.concat([cells.filter(~used), *points])
    return joined if joined.filter(pl.col("kind") == Kind.POINT)["side"].n_unique() == 2 else cells


def _axis_pairs(keys: Sequence[str]) -> list[tuple[int, int]]:
    """Keys whose names differ only in the axis."""
    axes: list[dict[tuple[str, ...], int]] = [{}, {}]
    for key, words in enumerate(map(header_words, keys)):
        for pattern, found in zip(_AXES, axes, strict=True):
            if len(rest := tuple(word for word in words if not pattern.fullmatch(word))) < len(words):
                found.setdefault(rest, key)
    return [(key, axes[1][rest]) for rest, key in axes[0].items() if rest in axes[1]]
