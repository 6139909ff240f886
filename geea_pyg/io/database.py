"""The tables of one graph as a relational database: keys per table, foreign keys as edges, tables as types."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io import columns
from geea_pyg.io.edge_lists import add_edges, other_cells, value_rows
from geea_pyg.io.facts import Facts
from geea_pyg.io.foreign_keys import ForeignKey, find_foreign_keys, named_after
from geea_pyg.io.keys import GLOBAL_ID, Keyed, counts_rows, find_key
from geea_pyg.io.reading import Reading
from geea_pyg.io.shapes import Edges, Records, Shape, Values
from geea_pyg.io.table import Table
from geea_pyg.io.tables import TableSchema

# A table that joins two others may say a few things about each pair, such as a role and a year.
_MOST_QUALIFIERS = 3


@dataclass
class _Entities:
    """A table of records, and the ids that its rows get in the graph."""

    keyed: Keyed
    name: str
    space: str
    ids: pl.Series
    foreign_keys: Sequence[ForeignKey] = ()


def add_tables(facts: Facts, shapes: Sequence[Shape]) -> None:
    """Add all tables of a graph.

    Args:
        facts: The graph so far.
        shapes: What each table holds.
    """
    reading = facts.reading
    records = [_without_ignored(shape, reading) for shape in shapes if isinstance(shape, Records)]
    records = [shape for shape in records if len(shape.table.cells)]
    mentioned = _mentioned(facts, shapes) if records else pl.Series(dtype=pl.String)
    keyed = []
    for shape in records:
        others = [other.table for other in records if other is not shape]
        foreign = [at for at, name in enumerate(shape.table.names or ()) if named_after(name, shape.table, others)]
        keyed.append(find_key(shape.table, foreign, mentioned, reading))
    if len(mentioned) and keyed and not any(table.key for table in keyed):
        raise InputError("no column holds the ids that the graph's edges use; name it with --id", keyed[0].table.path)
    repeated = Counter(shape.table.name for shape in records)
    tables = [
        _Entities(own, shape.table.name if repeated[shape.table.name] == 1 else shape.table.place, shape.space, own.ids)
        for own, shape in zip(keyed, records, strict=True)
    ]
    if len(tables) > 1 or any(own.table.references for own in keyed):
        for table, foreign_keys in zip(tables, find_foreign_keys(keyed, reading), strict=True):
            table.foreign_keys = foreign_keys
    for table in tables if reading.table != "records" else ():
        _check_not_edges(table)
    is_target = {key.table for table in tables for key in table.foreign_keys}
    joining = [at for at, table in enumerate(tables) if at not in is_target and _joins_two(table)]
    entities = [table for at, table in enumerate(tables) if at not in joining]
    is_prefixed = _give_ids(entities, len(mentioned) > 0, reading)
    is_typed = is_prefixed or len({frozenset(table.keyed.names) for table in entities}) > 1
    for at, table in enumerate(tables):
        if at in joining:
            _add_pairs(facts, table, tables)
        else:
            _add_records(facts, table, tables, is_typed)

    def resolve(table: Table, at: int, space: str) -> pl.Series:
        return _resolve(table, at, space, entities) if is_prefixed else table.column(at)

    for other in shapes:
        if isinstance(other, Edges):
            add_edges(facts, other, resolve)
        elif isinstance(other, Values):
            facts.add_attributes(value_rows(other, facts, resolve))


def _without_ignored(records: Records, reading: Reading) -> Records:
    table, names = records.table, records.table.names or ()
    gone = set(reading.select("ignore", names, table.name)) - {*table.key, *reading.select("id", names, table.name)}
    if not gone:
        return records
    cells = table.cells.filter(~pl.col("column").is_in([at for at, name in enumerate(names) if name in gone]))
    return replace(records, table=replace(table, cells=cells))


def _mentioned(facts: Facts, shapes: Sequence[Shape]) -> pl.Series:
    ends = [shape.table.column(at) for shape in shapes if isinstance(shape, Edges) for at in (shape.head, shape.tail)]
    owners = [shape.table.column(shape.entity) for shape in shapes if isinstance(shape, Values)]
    return pl.concat([facts.mentioned(), *ends, *owners]).drop_nulls().unique()


def _check_not_edges(table: _Entities) -> None:
    """Two columns of ids that lead nowhere may name one kind of thing, as followers do, or two, as buyers and goods."""
    names = table.keyed.names
    is_unrelated = not table.keyed.key and not table.foreign_keys and len(names) in (2, 3)
    if is_unrelated and all(map(columns.is_key_name, names[:2])) and not columns.is_column_name("".join(names[2:])):
        raise InputError(
            f"{names[0]} and {names[1]} are no keys of this table, and lead to no other; add their tables, "
            "or name the columns source and target if both hold the same kind of id, or say --table records",
            table.keyed.table.path,
        )


def _joins_two(table: _Entities) -> bool:
    """Whether the rows are no things of their own, but say which rows of two other tables belong together."""
    keyed, linking = table.keyed, {at for key in table.foreign_keys for at in key.columns}
    rest = [name for at, name in enumerate(keyed.names) if at not in linking and at not in keyed.key]
    has_own_key = any(at not in linking and not columns.is_index(keyed.names[at]) for at in keyed.key)
    has_name = any(columns.NAME_WORDS & set(columns.words(name)) for name in rest)
    return len(table.foreign_keys) == 2 and not has_name and len(rest) <= (0 if has_own_key else _MOST_QUALIFIERS)


def _give_ids(tables: Sequence[_Entities], has_edges: bool, reading: Reading) -> bool:
    """Put the tables' names before their keys if any two collide, and say whether they did."""
    local = [table for table in tables if table.keyed.key and not table.ids.str.contains(GLOBAL_ID).all()]
    is_prefixed = False
    if len(local) > 1 and not reading.options.shared_keys:
        rows = pl.concat([table.ids.unique().to_frame("id").with_columns(table=at) for at, table in enumerate(local)])
        groups = rows.filter(pl.col("id").is_duplicated()).group_by("id").agg(pl.col("table").sort())["table"].unique()
        pairs = sorted({pair for group in groups.to_list() for pair in combinations(group, 2)})
        clashes = [(local[a], local[b]) for a, b in pairs if not _are_same_things(local[a], local[b], has_edges)]
        if is_prefixed := bool(clashes):
            first, second = clashes[0]
            reading.notes.append(
                f"{first.name} and {second.name} use the same keys, so ids are written like "
                f"{first.name}/{first.ids[0]}; with --shared-keys, rows with one key would be one entity"
            )
    for table in tables:
        if (is_prefixed and any(table is own for own in local)) or (not table.keyed.key and len(tables) > 1):
            table.ids = f"{table.name}/" + table.ids
    return is_prefixed


def _are_same_things(first: _Entities, second: _Entities, has_edges: bool) -> bool:
    """Whether two tables with common keys say different things about the same entities."""
    if first.space or second.space:
        return first.space == second.space
    keys, rest = (
        [
            {name for at, name in enumerate(table.keyed.names) if (at in table.keyed.key) == is_key}
            for table in (first, second)
        ]
        for is_key in (True, False)
    )
    if rest[0] & rest[1]:
        return False
    is_named_alike = keys[0] == keys[1] and all(map(columns.subject_of, keys[0]))
    # An edge list has one kind of id for all entities. But small numbers are what every table's keys look like.
    return is_named_alike or (has_edges and not first.ids.str.contains(r"^\d+$").all())


def _resolve(table: Table, at: int, space: str, tables: Sequence[_Entities]) -> pl.Series:
    """The ids that an edge's ends stand for, where tables' keys collide."""
    keys = table.column(at)
    among = [other for other in tables if other.keyed.key and (not space or other.space == space)]
    known = pl.concat(
        [pl.DataFrame({"key": other.keyed.ids, "id": other.ids}) for other in among]
        or [pl.DataFrame(schema={"key": pl.String, "id": pl.String})]
    ).unique()
    is_shared = pl.col("key").is_duplicated()
    if (unclear := keys.is_in(known.filter(is_shared)["key"].implode()).arg_true()).len():
        key = keys[unclear[0]]
        raise table.error(
            table.lines[unclear[0]],
            f"{key!r} may be {' or '.join(known.filter(pl.col('key') == key)['id'].sort())}; write such ids in "
            "full, name the column after its table (such as customer_id), or say --shared-keys",
        )
    known = known.filter(~is_shared)
    return keys.replace_strict(known["key"], known["id"], default=f"{space}/" + keys if space else keys)


def _targets(key: ForeignKey, tables: Sequence[_Entities]) -> pl.Series:
    return tables[key.table].ids.gather(key.rows)


def _describe(table: _Entities, tables: Sequence[_Entities], key: str, values: Sequence[str]) -> TableSchema:
    references = {key.name: tables[key.table].name for key in table.foreign_keys}
    return TableSchema(table.name, len(table.ids), key, tuple(values), references)


def _add_pairs(facts: Facts, table: _Entities, tables: Sequence[_Entities]) -> None:
    (first, second), rows = table.foreign_keys, table.keyed.table
    pairs = pl.DataFrame({"head": _targets(first, tables), "tail": _targets(second, tables)})
    pairs = pairs.with_row_index("row").drop_nulls().with_row_index("statement").cast({"row": pl.Int64})
    cells = other_cells(rows, [*first.columns, *second.columns, *table.keyed.key])
    facts.add_triples(pairs.with_columns(relation=pl.lit(table.name)), pairs.join(cells, "row"))
    facts.schema.append(_describe(table, tables, "", cells["key"].unique().sort().to_list()))
    facts.reading.notes.append(rows.note(f"edges from {tables[first.table].name} to {tables[second.table].name}"))


def _add_records(facts: Facts, table: _Entities, tables: Sequence[_Entities], is_typed: bool) -> None:
    (rows, key, _), names, ids = table.keyed, table.keyed.names, table.ids
    numbering = [at for at in range(len(names)) if at not in key and counts_rows(rows, at)]
    linking = [at for foreign in table.foreign_keys for at in foreign.columns]
    numbering = [at for at in numbering if at not in linking]
    # An ISBN names the record, and is also what the other graph may know it by.
    used = [*(at for at in key if not columns.is_public_key(names[at]) and len(key) == 1), *numbering, *linking]
    cells = other_cells(rows, used)
    facts.add_entities(ids, numbered=not key)
    facts.add_attributes(cells.with_columns(entity=ids.gather(cells["row"])))
    if is_typed and columns.TYPE not in names:
        kind = re.sub(r"(?<=\D\D)[-_ ]?(part)?[-_ ]?\d+$", "", table.name)
        facts.add_attributes(ids.unique().to_frame("entity").with_columns(key=pl.lit(columns.TYPE), value=pl.lit(kind)))
    for foreign in table.foreign_keys:
        edges = pl.DataFrame({"head": ids, "tail": _targets(foreign, tables), "value": foreign.values})
        facts.add_triples(edges.drop_nulls("tail").with_columns(relation=pl.lit(foreign.name)))
        loose = edges.filter(pl.col("tail").is_null()).drop_nulls("value")
        facts.add_attributes(loose.with_columns(entity="head", key=pl.lit(foreign.name)))
    filled = set(rows.cells["column"].unique())
    values = [name or f"column {at + 1}" for at, name in enumerate(names) if at not in used and at in filled]
    named = ", ".join(names[at] or f"column {at + 1}" for at in key) or "the row number"
    source = f"ids from the column {named}" if key else "no column is a key, so the ids are row numbers (see --id)"
    facts.schema.append(_describe(table, tables, named, values))
    facts.reading.notes.append(rows.note(f"records with the columns {', '.join(values)[:200] or 'none'}; {source}"))
    if numbering:
        left_out = ", ".join(names[at] or f"column {at + 1}" for at in numbering)
        facts.reading.notes.append(f"{rows.place}: left out {left_out}, which only numbers the rows")
