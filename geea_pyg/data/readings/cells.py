"""Reading both graphs' cells together, since one's spelling settles what the other's leaves open."""

import html
import re
from collections.abc import Sequence

import polars as pl

from geea_pyg.data.readings.dates import read_dates
from geea_pyg.data.readings.numbers import read_numbers
from geea_pyg.data.readings.phones import read_phones
from geea_pyg.data.readings.placeholders import is_placeholder, without_defaults
from geea_pyg.data.readings.points import is_point, join_axes, read_points
from geea_pyg.data.readings.wording import read_wording

LONGEST = 2000
_LONGEST_TYPED = 120
_ESCAPE = re.compile(r"\\u((?![Dd][89A-Fa-f])[0-9A-Fa-f]{4})")
_SEPARATOR = r"\s*[;|\n]\s*"
_ITEM = r"(?:\+?\d[\d ()\-]{5,}\d|[^\s,]+@[^\s,]+)"


def read_cells(cells: pl.DataFrame, keys: Sequence[Sequence[str]]) -> pl.DataFrame:
    """What each cell means. A placeholder gives no row; a list, or an ambiguous value, gives several.

    Args:
        cells: the columns ``side``, ``entity``, ``key`` and ``text``, and any others, which are kept.
        keys: per side, the name of each key.

    Returns:
        The same columns, and ``kind``, the ``plain`` spelling and the coordinates ``x`` and ``y``.

    >>> cells = pl.DataFrame({"side": 0, "entity": 0, "key": [0, 1, 2], "text": ["1 sept 1999", "N/A", "Léon II; 07"]})
    >>> read_cells(cells, [["born", "phone", "name"], []])["plain"].to_list()
    ['19990901', 'leon 2', '7']
    """
    cells = cells.with_columns(column=2 * pl.col("key").cast(pl.Int64) + pl.col("side"))
    distinct = cells.group_by("column", "side", written="text").len("count").sort("column", "written")
    items = _items(distinct).with_row_index("item").with_columns(column_size=pl.len().over("column"))
    text = pl.col("text")
    typed, readings = items.filter(text.str.contains(r"\d") & (text.str.len_bytes() <= _LONGEST_TYPED)), []
    for read in (read_points, read_dates, read_phones, read_numbers):
        readings.append(read(typed))
        typed = typed.join(readings[-1], on="item", how="anti")
    readings.append(read_wording(items.join(pl.concat(readings), on="item", how="anti")))
    values = without_defaults(items.join(pl.concat(readings), on="item").sort("item", "plain"))
    values = values.select("column", "kind", "plain", "x", "y", text="written")
    return join_axes(cells.join(values, on=["column", "text"], maintain_order="left_right").drop("column"), keys)


def _items(distinct: pl.DataFrame) -> pl.DataFrame:
    """A row for each item of a cell, with its ``text`` in lower case."""
    texts = distinct["written"].str.slice(0, LONGEST)
    escaped = texts.str.contains(r"&#?\w+;|\\u[0-9A-Fa-f]{4}").arg_true()
    texts = texts.scatter(escaped, [_unescape(text) for text in texts[escaped]]) if len(escaped) else texts
    text = pl.col("text")
    rows = distinct.with_columns(text=texts.str.normalize("NFKC").str.to_lowercase().str.strip_chars())
    # A semicolon in brackets or in a sentence does not start another value.
    is_list = text.str.contains("[;|\n]") & ~text.str.contains(r"\([^)]*;|[^;|\n]{60}") & ~is_point(text)
    is_list |= text.str.contains(rf"^{_ITEM}(?: ?[,/] ?{_ITEM})+$")
    lists = rows.filter(is_list).with_columns(
        text.str.replace_all(rf"({_ITEM}) ?[,/] ?", "$1;").str.replace_all(_SEPARATOR, ";").str.split(";")
    )
    rows = pl.concat([rows.filter(~is_list), lists.explode("text")])
    return rows.filter(~is_placeholder(text))


def _unescape(text: str) -> str:
    """HTML's escapes, and those that a dump in N-Triples leaves in its tables. Half a character stays as it is."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), html.unescape(text))
