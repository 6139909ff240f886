"""Which columns point to the rows of a table: as declared, or by their name and their values."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from geea_pyg.io import columns
from geea_pyg.io.keys import Keyed, joined
from geea_pyg.io.reading import Reading
from geea_pyg.io.table import Table

_OWN_TABLE = {"parent", "manager", "supervisor", "boss", "reports", "mother", "father", "spouse", "predecessor"}
# The share of a column's values that must be keys of the other table, with and without its name to go by.
_IF_NAMED, _IF_UNNAMED = 0.5, 0.95


class ForeignKey(NamedTuple):
    """A foreign key that was found.

    Args:
        name: The relation's name, which is that of the columns.
        columns: Their positions.
        table: The position of the table that they point to.
        values: Their value in each row.
        rows: For each row, the row of that table; null where there is none.
    """

    name: str
    columns: tuple[int, ...]
    table: int
    values: pl.Series
    rows: pl.Series


def named_after(name: str, own: Table, tables: Sequence[Table]) -> list[int]:
    """The tables that a column is named after, as ``billing_address_id`` is after ``addresses``; the best first.

    Args:
        name: The column's name.
        own: Its table. A column that is named after this one is named after no other.
        tables: The tables to choose from.
    """
    subject = columns.subject_of(name)
    endings = ["".join(subject[at:]) for at in range(len(subject) if columns.is_key_name(name) else bool(subject))]
    topics = ["".join(columns.subject_of(table.name)) for table in tables]
    if endings[:1] == ["".join(columns.subject_of(own.name))]:
        return []
    return [at for ending in endings for at, topic in enumerate(topics) if topic == ending]


def find_foreign_keys(tables: Sequence[Keyed], reading: Reading) -> list[list[ForeignKey]]:
    """Each table's foreign keys, in the order of their columns.

    Args:
        tables: All tables of records of one graph.
        reading: The options and notes.
    """
    seen = pl.Series([cell for own in tables for row in own.table.sample[:20] for cell in row], dtype=pl.String)
    keys = pl.concat(
        own.ids.to_frame("id").with_columns(table=at).head(len(own.ids) * bool(own.key))
        for at, own in enumerate(tables)
    )
    # For the first cells of every column, the tables that have them as keys.
    homes = dict(keys.filter(pl.col("id").is_in(seen.implode())).group_by("id").agg("table").iter_rows())
    return [_foreign_keys(own, tables, homes, reading) for own in tables]


def _foreign_keys(
    own: Keyed, tables: Sequence[Keyed], homes: Mapping[str, list[int]], reading: Reading
) -> list[ForeignKey]:
    found = list(_declared(own, tables))
    for at in range(len(own.names)):
        if own.key != (at,) and not any(at in key.columns for key in found):
            found += [key for key in _guessed(own, at, tables, homes) if not own.table.holds_lists(at)]
    for key in found:
        if loose := key.values.count() - key.rows.count():
            target = tables[key.table].table.name
            reading.notes.append(f"{own.table.place}: {loose} values of {key.name} name no row of {target}")
    return sorted((key for key in found if key.values.count()), key=lambda key: key.columns)


def _link(own: Keyed, key: tuple[int, ...], table: int, targets: pl.Series) -> ForeignKey:
    values = joined(own.table, key)
    known = targets.to_frame("key").with_row_index().drop_nulls().unique("key", keep="first")
    # pandas writes 3.0 for 3 in a column with gaps.
    exact, whole = (
        spelling.replace_strict(known["key"], known["index"], default=None, return_dtype=pl.UInt32)
        for spelling in (values, values.str.replace(r"^(\d+)\.0$", "$1"))
    )
    return ForeignKey(", ".join(own.names[at] for at in key), key, table, values, exact.fill_null(whole))


def _declared(own: Keyed, tables: Sequence[Keyed]) -> Iterator[ForeignKey]:
    def positions(table: Keyed, names: Sequence[str]) -> tuple[int, ...]:
        known = [name.lower() for name in table.names]
        return tuple(known.index(name.lower()) for name in names if name.lower() in known)

    for reference in own.table.references:
        for at, other in enumerate(tables):
            if other.table.path == own.table.path and other.table.name.lower() == reference.table.lower():
                key, targets = positions(own, reference.columns), positions(other, reference.targets or other.table.key)
                if len(key) == len(targets) > 0:
                    yield _link(own, key, at, joined(other.table, targets))


def _guessed(own: Keyed, at: int, tables: Sequence[Keyed], homes: Mapping[str, list[int]]) -> list[ForeignKey]:
    name, sample = own.names[at], [row[at] for row in own.table.sample if row[at]]
    named = named_after(name, own.table, [other.table for other in tables])
    for number, other in enumerate(
        tables if columns.is_key_name(name) or _OWN_TABLE & set(columns.words(name)) else ()
    ):
        has_this_key = [columns.words(other.names[key]) for key in other.key] == [columns.words(name)]
        is_own_kind = other is own and bool(_OWN_TABLE & set(columns.words(name)))
        named += [number] * (is_own_kind or (other is not own and has_this_key and bool(columns.subject_of(name))))
    for number in named:
        targets = tables[number].ids if tables[number].key else tables[number].table.column(0)
        key = _link(own, (at,), number, targets)
        if (tables[number].key or targets.is_unique().all()) and key.rows.count() >= _IF_NAMED * key.values.count():
            return [key]
    # Numbers are among the keys of any table, so only other codes can do without a name.
    if not sample or any(cell.removesuffix(".0").isdecimal() for cell in sample):
        return []
    likely = sorted({number for cell in sample for number in homes.get(cell, ())})
    keys = [_link(own, (at,), number, tables[number].ids) for number in likely]
    keys = [key for key in keys if key.rows.count() >= _IF_UNNAMED * key.values.count()]
    return keys if len(keys) == 1 else []
