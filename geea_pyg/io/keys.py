"""Which column of a table of records holds their ids."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from geea_pyg.io import columns
from geea_pyg.io.reading import Reading
from geea_pyg.io.table import Table

# Ids that mean the same thing in whichever table they stand.
GLOBAL_ID = r"^(<?[A-Za-z][\w+.-]*://|urn:|[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}$)"
_CODE = re.compile(r"([^\W\d]{1,12}[-_:/.]?)\d+")
# In fewer rows, a value may count up by chance.
_COUNTED = 10


class Keyed(NamedTuple):
    """Records with their ids.

    Args:
        table: The rows.
        key: The columns of the id; none where it is the row number.
        ids: One for each row.
    """

    table: Table
    key: tuple[int, ...]
    ids: pl.Series

    @property
    def names(self) -> tuple[str, ...]:
        """The column names."""
        return self.table.names or ()


def joined(table: Table, key: Collection[int]) -> pl.Series:
    """The values of a key, which may span columns.

    Args:
        table: The rows.
        key: The columns.
    """
    parts = [table.column(at).alias(str(at)) for at in key]
    if len(parts) == 1:
        return parts[0]
    escaped = pl.all().str.replace_all("%", "%25").str.replace_all("/", "%2F")
    return pl.DataFrame(parts).select(pl.concat_str(escaped, separator="/")).to_series()


def counts_rows(table: Table, at: int) -> bool:
    """Whether a column only numbers the rows.

    Args:
        table: The rows, with names.
        at: The column.
    """
    name = (table.names or ())[at]
    if not all(row[at].isdecimal() for row in table.sample):
        return False
    if columns.is_index(name):  # It may be left from before the rows were filtered or sorted.
        return (column := table.column(at)).str.contains(r"^\d+$").sum() == column.n_unique() == len(column)
    start = [int(row[at][:18]) for row in table.sample[:_COUNTED]]
    is_value = columns.names_a_value(name) and not columns.is_key_name(name)
    if is_value or start not in (list(range(_COUNTED)), list(range(1, _COUNTED + 1))):
        return False
    return (table.column(at).cast(pl.Int64, strict=False).diff()[1:].eq_missing(1)).all()


def are_counted(ids: pl.Series) -> bool:
    """Whether ids run like 1, 2, 3 or p1, p2, p3, in any order and with few gaps, as those of any table may.

    Args:
        ids: The ids.
    """
    parts = ids.str.extract_groups(r"^([^\d:]*)(\d{1,18})$").struct.unnest()
    numbers = pl.col("2").cast(pl.Int64, strict=False)
    is_dense = parts.group_by("1").agg(dense=numbers.max() - numbers.min() < 2 * pl.len())["dense"]
    return not parts["2"].has_nulls() and is_dense.all() and len(is_dense) <= max(1, len(parts) // 2)


def find_key(table: Table, foreign: Collection[int], mentioned: pl.Series, reading: Reading) -> Keyed:
    """The column that the user or the file names, or else one that is unique and looks like a key, or else none.

    Args:
        table: The rows, with names.
        foreign: The columns that are named after other tables.
        mentioned: The ids that the graph's edges and triples use.
        reading: The options and notes.
    """
    names = table.names or ()
    if chosen := reading.select("id", names, table.name):
        keyed = _keyed(table, (names.index(chosen[0]),), reading)
        if repeats := len(keyed.ids) - keyed.ids.n_unique():
            reading.notes.append(f"{table.place}: merged {repeats} rows into earlier ones with the same id")
        return keyed
    if table.key:
        return _unique(_keyed(table, tuple(map(names.index, table.key)), reading))
    for at in _candidates(table, foreign, mentioned):
        column, is_id = table.column(at), columns.is_id(names[at])
        is_used = len(mentioned) > 0 and 2 * column.is_in(mentioned.implode()).sum() >= column.count() > 0
        # An id that is missing here and there is a fault in the file, not a sign that this is no id.
        allowed = len(column) // 2 if is_id else len(column) // 20 if at == 0 and columns.is_key_name(names[0]) else 0
        if column.null_count() > allowed or table.holds_lists(at):
            continue
        clash = _clash(Keyed(table, (at,), column))
        if clash is None or (is_used and (is_id or at == 0)):
            return _unique(_keyed(table, (at,), reading))
        if is_id:
            reading.notes.append(
                f"{table.place}: {names[at]} {column[clash]!r} stands for different records ({table.unit} "
                f"{table.lines[clash]}), so the ids are row numbers; --id {names[at]} would merge such rows"
            )
            # Not bare numbers, which could be mistaken for the column's.
            cells = table.cells.filter(pl.col("column") != at) if len(names) > 1 else table.cells
            numbers = pl.DataFrame({"line": table.lines, "id": "row " + _row_numbers(table)})
            table = replace(table, cells=cells)
            return Keyed(table, (), numbers.filter(pl.col("line").is_in(table.lines.implode()))["id"])
    return Keyed(table, (), _row_numbers(table))


def _row_numbers(table: Table) -> pl.Series:
    """From 1. A data frame's empty rows count, so that the numbers lead back to its rows."""
    is_grid = table.separator or table.form == "workbook"
    return (pl.int_range(1, len(table.lines) + 1, eager=True) if is_grid else table.lines).cast(pl.String)


def _keyed(table: Table, key: tuple[int, ...], reading: Reading) -> Keyed:
    table = table.filled({f"id ({(table.names or ())[at]})": at for at in key}, reading)
    return Keyed(table, key, joined(table, key))


def _clash(keyed: Keyed) -> int | None:
    """A row that has the id of an earlier one, but other content."""
    if keyed.ids.drop_nulls().n_unique() == keyed.ids.count():
        return None
    rows = pl.DataFrame({"line": keyed.table.lines, "id": keyed.ids}).with_row_index().drop_nulls()
    rows = rows.filter(pl.col("id").is_duplicated())
    numbering = [at for at, name in enumerate(keyed.names) if columns.is_index(name) and counts_rows(keyed.table, at)]
    cells = keyed.table.cells.filter(~pl.col("column").is_in(numbering)).join(rows, "line")
    content = cells.group_by("index", "id").agg(pl.struct("column", "text").hash().sum().alias("content"))
    distinct = content.sort("index").unique(["id", "content"], keep="first", maintain_order=True)
    return distinct.filter(~pl.col("id").is_first_distinct()).select(pl.min("index")).item()


def _unique(keyed: Keyed) -> Keyed:
    if (row := _clash(keyed)) is not None:
        message = f"the id {keyed.ids[row]!r} stands for two different records; correct it, or merge such rows with"
        raise keyed.table.error(keyed.table.lines[row], f"{message} --id {keyed.names[keyed.key[0]]}")
    return keyed


def _candidates(table: Table, foreign: Collection[int], mentioned: pl.Series) -> Iterator[int]:
    """Columns that look like a key, the likeliest first."""
    names, topic = table.names or (), columns.subject_of(table.name)
    own = [at for at in range(len(names)) if at not in foreign]
    samples = [[row[at] for row in table.sample if row[at]] for at in range(len(names))]
    named = [at for at in own if columns.is_key_name(names[at])]
    yield from sorted(
        (at for at in own if columns.is_id(names[at])), key=lambda at: columns.words(names[at]) != ("id",)
    )
    if len(mentioned):
        known = set(mentioned.filter(mentioned.is_in([cell for sample in samples for cell in sample])))
        used = [
            at for at, sample in enumerate(samples) if sample and 2 * sum(x in known for x in sample) >= len(sample)
        ]
        yield from sorted(used, key=lambda at: (at not in named, columns.is_index(names[at])))
    yield from (at for at in named if topic and columns.subject_of(names[at]) == topic)
    yield from (at for at in named if not columns.is_public_key(names[at]))
    is_value = list(map(columns.names_a_value, names))
    coded = [at for at in own if not is_value[at] and not columns.is_index(names[at]) and _are_codes(samples[at])]
    # Further right, codes such as flight numbers are values, unless they count the rows.
    yield from (at for at in coded if at == 0 or re.match(GLOBAL_ID, samples[at][0]) or are_counted(table.column(at)))
    if 0 in own and (columns.is_public_key(names[0]) and (0 in named or len(columns.words(names[0])) == 1)):
        yield 0
    if 0 in own and not is_value[0] and names[0] and all(map(str.isdecimal, samples[0])) and len(names) > 1:
        yield 0
    yield from (at for at in own if not is_value[at] and names[at] and counts_rows(table, at))
    yield from (at for at in own if columns.is_index(names[at]) and (at == 0 or names[at]))


def _are_codes(sample: list[str]) -> bool:
    """Such as a0, a1, a2: a number after one of a few prefixes. IRIs and UUIDs are codes too."""
    codes = [_CODE.fullmatch(cell) for cell in sample]
    if sample and all(codes):
        return len({code[1] for code in codes if code}) <= max(1, len(sample) // 20)
    return bool(sample) and all(re.match(GLOBAL_ID, cell) for cell in sample)
