"""Where the data is in a table that was made for people: below titles and a header, and above totals."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from geea_pyg.io.columns import attribute_columns, end_columns, is_column_name
from geea_pyg.io.reading import Reading
from geea_pyg.io.table import Table

Rows = Sequence[Sequence[str]]

_MOST_TITLES = 30
NUMBER = re.compile(r"[-+(]?[$€£¥]? ?\d[\d.,'\s]*([eE][-+]?\d+)?[)%]? ?[$€£¥]?")
_TOTAL = re.compile(
    r"(grand |sub)?(totals?|totale|totaal|sum|summe?|suma|gesamt(summe|ergebnis)?|razem|итого|всего|合计|总计|合計)"
    r"( général| general)?:?",
    re.IGNORECASE,
)
_FOOTER = re.compile(
    r"(total:? |\()?\d+ (rows?|records?)\b|(source|notes?):|(exported|generated|printed) (on|by|at|from)\b|©", re.I
)


def _shape(cell: str) -> str:
    return "iri" if "://" in cell else re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", cell[:100]))


def _has_digit(cell: str) -> bool:
    return bool(re.search(r"\d", cell))


def is_header(rows: Rows) -> bool | None:
    """Whether the first row names the columns, or is like the rows below it. None if nothing tells.

    Args:
        rows: A table's first rows.
    """
    first, rest = rows[0], [row for row in rows[1:] if row != rows[0]]
    below = [[row[at] for row in rest if row[at]] for at in range(len(first))]
    recurs = [cell in column for cell, column in zip(first, below, strict=True)]
    is_three = len(first) == 3  # The relation of a triple may well be called "name".
    if is_three and recurs[1]:
        return False
    if end_columns(first) or attribute_columns(first) or (is_three and first[1].lower() in ("relation", "predicate")):
        return True
    numbers = [cell for cell in first if cell]  # pandas numbers the columns that have no names.
    if len(numbers) > 1 and numbers == list(map(str, range(len(numbers)))) and not all(map(str.isdecimal, below[-1])):
        return True
    if any(is_column_name(cell) and not recurs[at] and not (is_three and at == 1) for at, cell in enumerate(first)):
        return True
    if len(first) in (2, 3) and {first[0], first[-1]} & {*below[0], *below[-1]}:
        return False
    votes = -sum(recurs)
    for cell, column in zip(first, below, strict=True):
        if not cell or not column:
            continue
        shape = _shape(cell)
        if (_has_digit(cell) or shape == "iri") and 2 * sum(_shape(other) == shape for other in column) >= len(column):
            votes -= 1
        elif not _has_digit(cell) and len(column) > 1:
            is_lower = cell.islower() and not any(other.islower() for other in column)
            votes += is_lower or sum(map(_has_digit, column)) >= 0.9 * len(column)
    return None if votes == 0 else votes > 0


def without_titles(table: Table, reading: Reading) -> Table:
    """A table from its header or first row of data on, and from its first filled column on.

    Args:
        table: A table as it was read.
        reading: The options and notes.
    """
    if table.names is not None or not len(table.cells):
        return table
    rows, count = table.sample, 0
    while count < min(len(rows) - 1, _MOST_TITLES) and _is_title(rows[count], rows[count + 1 :]):
        count += 1
    # NumPy and SNAP write the header as a comment.
    if count and _is_comment(last := rows[count - 1]) and all(last) and not is_header(rows[count:]):
        count -= 1
        is_marked = (pl.col("line") == table.lines[count]) & (pl.col("column") == 0)
        text = pl.when(is_marked).then(pl.col("text").str.strip_chars_start("#% ")).otherwise("text")
        table = replace(table, cells=table.cells.with_columns(text))
    table = _left_out(table, table.lines[:count].to_list(), "above the table", reading)
    if margin := table.cells.select(pl.min("column")).item():
        widths = {line: width - margin for line, width in table.widths.items()}
        table = replace(table, cells=table.cells.with_columns(pl.col("column") - margin), widths=widths)
    return table


def _is_comment(row: Sequence[str]) -> bool:
    return row[0].startswith(("# ", "% ")) and not row[0].lower().startswith("# of ")


def _is_title(row: Sequence[str], below: Rows) -> bool:
    own = {at for at, cell in enumerate(row) if cell}
    counts = sorted(sum(map(bool, other)) for other in below)
    usual = counts[len(counts) * 3 // 4]
    if _is_comment(row):
        return True
    # pandas leaves the name of the index out, and a lone name heads a table with one column.
    is_indexed = not row[0] and bool(below[0][0]) and own >= {at for at, cell in enumerate(below[0]) if cell} - {0}
    if is_indexed or (len(own) == 1 and is_column_name(row[min(own)]) and not is_header(below)):
        return False
    if len(own) == 1 and (usual > 1 or (" " in row[min(own)] and is_column_name(below[0][min(own)]))):
        return True
    if len(own) == 2 and row[min(own)].endswith(":"):
        return True
    for at, other in enumerate(below[:_MOST_TITLES]):
        if (filled := sum(map(bool, other))) > len(own):
            return filled >= usual and bool(is_header(below[at:]))
    return False


def _left_out(table: Table, lines: Sequence[int], why: str, reading: Reading) -> Table:
    if lines:
        text = " ".join(filter(None, table.rows(lines[:1])[0]))
        where = f"{table.unit}{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:20]))}"
        reading.notes.append(f"{table.place}: left out {where}, {why}: {text[:60]!r}")
    return table.without(lines)


def body(table: Table, reading: Reading) -> Table:
    """A table under its header, without a row of units, the header's repeats, totals and footnotes.

    Args:
        table: A table that has names, or starts with its header.
        reading: The options and notes.
    """
    if table.names is not None:
        return table
    # A cell with line breaks leaves gaps in the numbers too.
    empty = table.lines[-1] - table.lines[0] + 1 - len(table.lines)
    if empty and not (table.separator and table.cells["text"].str.contains(r"[\r\n]").any()):
        reading.notes.append(f"{table.place}: passed over {empty} {table.unit}s without data")
    names = (table := table.with_header()).names or ()
    if len(table.lines) and all(re.fullmatch(r"(:?[-=+]{3,}:?)?", cell) for cell in table.sample[0]):
        table = _left_out(table, [table.lines[0]], "as a ruler", reading)
    if len(table.lines) > 2 and _holds_units(table.sample, names):
        table = _left_out(table, [table.lines[0]], "as units", reading)
    if len(named := {at: name for at, name in enumerate(names) if name}) > 1:
        alike = table.cells.filter(pl.col("text").is_in(list(named.values())))
        alike = alike.filter(pl.col("text") == pl.col("column").replace_strict(named, default=None))
        again = alike.group_by("line").len().filter(pl.col("len") == len(named))["line"].sort().to_list()
        table = _left_out(table, again, "as the header again", reading)
    for _ in range(_MOST_TITLES):
        if len(table.lines) < 2 or not (why := _footer(table)):
            break
        table = _left_out(table, [table.lines[-1]], why, reading)
    remedy = "(a separator inside a cell needs quotes, or give --separator)"
    return table.within(len(names), lambda found: f"{found} columns under a header of {len(names)} {remedy}", reading)


def _holds_units(rows: Rows, names: Sequence[str]) -> bool:
    filled = [at for at, cell in enumerate(rows[0]) if cell]
    return len(filled) < len(names) and all(
        len(rows[0][at]) <= 12
        and not re.search(r"(?<![a-z^])\d", rows[0][at])
        and any(row[at] for row in rows[1:])
        and all(NUMBER.fullmatch(row[at]) for row in rows[1:] if row[at])
        for at in filled
    )


def _footer(table: Table) -> str | None:
    """Why the last row is no data, if it is not."""
    cells = {at: cell for at, cell in enumerate(table.rows(table.lines[-1:])[0]) if cell}
    label = cells[min(cells)]
    if _FOOTER.match(label) and (len(cells) == 1 or label.endswith(":")):
        return "as a footnote"
    is_labelled = bool(_TOTAL.fullmatch(label))
    numbers = {at: cell for at, cell in cells.items() if not (is_labelled and at == min(cells))}
    if not all(NUMBER.fullmatch(cell) for cell in numbers.values()):
        return None
    is_sparse = len(cells) < sum(map(bool, table.names or ()))
    stands_out = len(table.sample) > 2 and all(_has_digit(row[min(cells)]) for row in table.sample[:-1])
    if is_labelled and (is_sparse or stands_out):
        return "as a total"
    # A firm may be called Total, and a record may have lost its text, so then the sum must be right.
    could_be = is_labelled or (is_sparse and 0 not in cells and len(table.lines) > 3)
    return "as a total" if could_be and any(_is_sum(table.column(at)) for at in list(numbers)[:10]) else None


def _is_sum(column: pl.Series) -> bool:
    for junk, point in ((r"[^\d.-]", "."), (r"[^\d,-]", ",")):
        values = column.str.replace_all(junk, "").str.replace(point, ".", literal=True).cast(pl.Float64, strict=False)
        if values[-1] and values[:-1].count() > 1 and abs(values[:-1].sum() - values[-1]) < 0.011:
            return True
    return False
