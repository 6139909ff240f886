"""Tables of edges and of attribute triples, as facts."""

import ast
import re
from collections.abc import Callable, Collection
from dataclasses import replace

import polars as pl

from geea_pyg.io.exports import kgtk_literal
from geea_pyg.io.facts import UNLABELLED, Facts
from geea_pyg.io.files import File, format_of
from geea_pyg.io.frames import flatten
from geea_pyg.io.shapes import Edges, Values
from geea_pyg.io.table import CELLS, Table

# Turns a column of a table's keys into ids, given the table, the column and the name of its group of ids.
Resolver = Callable[[Table, int, str], pl.Series]

_SPACED_FORMATS = (".edgelist", ".edges", ".el")
_SAMPLE = 8192
_WITH_DATA = r"^(\S+) (\S+) (\{.*\})$"


def as_written(table: Table, at: int, space: str = "") -> pl.Series:
    """The resolver for keys that are ids already.

    Args:
        table: The rows.
        at: The column.
        space: Not used.
    """
    return table.column(at)


def other_cells(table: Table, used: Collection[int | None]) -> pl.DataFrame:
    """The cells outside some columns, as ``row`` (a position in ``table.lines``), ``key`` and ``value``.

    Args:
        table: The rows, with names.
        used: The columns to leave out.
    """
    names = pl.Series([name or f"column {at + 1}" for at, name in enumerate(table.names or ())], dtype=pl.String)
    cells = table.cells.filter(~pl.col("column").is_in([at for at in used if at is not None]))
    text = cells["text"]
    if text.str.contains("\r", literal=True).any():  # A cell's line breaks are the same on every system.
        text = text.str.replace_all(r"\r\n?", "\n")
    rows = table.lines.search_sorted(cells["line"]).cast(pl.Int64)
    return pl.DataFrame({"row": rows, "key": names.gather(cells["column"]), "value": text})


def add_edges(facts: Facts, edges: Edges, resolve: Resolver = as_written) -> None:
    """Add a table's edges, with its further columns as their qualifiers.

    Args:
        facts: The graph so far.
        edges: The table.
        resolve: Gives the ids that its ends stand for.
    """
    table, reading = edges.table, facts.reading
    roles = {"head": edges.head, "relation": edges.relation, "tail": edges.tail}
    if table.names is None:
        needed = [role for role, at in roles.items() if at is not None]
        table = table.within(len(needed), lambda found: table.expected(needed, found), reading)
    else:
        width = len(table.names)
        table = table.within(width, lambda found: f"{found} columns, where the other rows have {width}", reading)
    # Under a header that makes the relation one of several properties, an edge may lack it.
    is_optional = table.names is not None and (edges.head, edges.relation) != (edges.tail - 2, edges.tail - 1)
    required = {role: at for role, at in roles.items() if at is not None and not (is_optional and role == "relation")}
    table = table.filled(required, reading)
    triples = pl.DataFrame(
        {"head": resolve(table, edges.head, edges.spaces[0]), "tail": resolve(table, edges.tail, edges.spaces[1])}
    ).with_columns(
        relation=pl.lit(UNLABELLED) if edges.relation is None else table.column(edges.relation).fill_null(UNLABELLED)
    )
    qualifiers = other_cells(table, [*roles.values(), *edges.unused]).rename({"row": "statement"})
    if not (names := table.names):
        reading.notes.append(table.note(f"{'edges' if edges.relation is None else 'triples'}, no header"))
    else:
        order = " ".join(f"{role}={names[at]}" for role, at in roles.items() if at is not None and names[at] != role)
        kept = ", ".join(qualifiers["key"].unique().sort())
        parts = ["triples", order, kept and f"qualifiers: {kept[:200]}"]
        reading.notes.append(table.note("; ".join(filter(None, parts))))
        if (names[edges.head], names[edges.tail]) == ("node1", "node2") and "label" in names:
            own = (
                table.column(names.index("id")) if "id" in names else pl.Series([None] * len(triples), dtype=pl.String)
            )
            return _add_kgtk(facts, triples.with_columns(id=own), qualifiers)
    return facts.add_triples(triples, qualifiers)


def _add_kgtk(facts: Facts, rows: pl.DataFrame, qualifiers: pl.DataFrame) -> None:
    """Here ``node2`` may be a value, and ``node1`` the id of the edge that the row qualifies."""
    rows = rows.with_row_index("row").with_columns(value=kgtk_literal(pl.col("tail")))
    # Where the nodes themselves are numbers, a number is no value.
    rows = rows.with_columns(pl.when(~pl.col("tail").is_in(pl.col("head").implode())).then("value"))
    is_about_edge = pl.col("head").is_in(pl.col("id").drop_nulls().implode())
    about, rows = rows.filter(is_about_edge), rows.filter(~is_about_edge)
    facts.add_attributes(rows.drop_nulls("value").rename({"head": "entity", "relation": "key"}))
    triples = rows.filter(pl.col("value").is_null()).with_row_index("statement").cast({"row": pl.Int64})
    about = about.select(id="head", key="relation", value=pl.coalesce("value", "tail"))
    qualifiers = qualifiers.rename({"statement": "row"}).with_columns(
        pl.coalesce(kgtk_literal(pl.col("value")), "value")
    )
    parts = [
        triples.select("statement", on).join(more, on).drop(on) for on, more in (("id", about), ("row", qualifiers))
    ]
    facts.add_triples(triples, pl.concat(parts))


def value_rows(values: Values, facts: Facts, resolve: Resolver = as_written) -> pl.DataFrame:
    """A table's attribute triples. Without a header, a value runs to the end of its line, and may be empty.

    Args:
        values: The table.
        facts: The graph so far, for its options and notes.
        resolve: Gives the ids that its entities stand for.
    """
    table, reading = values.table, facts.reading
    table = table.filled({"entity": values.entity, "attribute": values.key}, reading)
    value = table.column(values.value)
    if table.names is None and table.width > 3:
        gaps = pl.lit(table.separator or " ").repeat_by(
            pl.col("column").diff().over("line").fill_null(pl.col("column") - 2)
        )
        rest = table.cells.filter(pl.col("column") >= 2).sort("line", "column")
        rest = (
            rest.with_columns(text=gaps.list.join("") + pl.col("text"))
            .group_by("line")
            .agg(pl.col("text").str.join(""))
        )
        value = table.lines.to_frame().join(rest, "line", "left", maintain_order="left")["text"]
    reading.notes.append(table.note(f"attribute triples, {'no' if table.names is None else 'with a'} header"))
    entity = resolve(table, values.entity, "")
    return pl.DataFrame({"entity": entity, "key": table.column(values.key), "value": value.fill_null("")})


def _are_spaced_edges(lines: list[str], path: File) -> bool:
    """Rather than a list of names, whose words are no codes and do not change places."""
    rows = [line.split() for line in lines]
    if re.search("[,;|\t]", "".join(lines)) or set(map(len, rows)) not in ({2}, {3}):
        return False
    are_codes = all(re.search(r"[\d/]", cell) for row in rows for cell in row[:2])
    recurring = {row[0] for row in rows} & {cell for row in rows for cell in row[1:]}
    return format_of(path) in _SPACED_FORMATS or are_codes or 2 * len(recurring) >= len({row[0] for row in rows}) > 2


def spaced_edges(text: str, path: File) -> Table | None:
    """An edge list between spaces, as NetworkX and SNAP write them; None for any other text.

    Args:
        text: The file's text.
        path: The file.
    """
    start = text if len(text) < _SAMPLE else text[:_SAMPLE].rpartition("\n")[0]
    first = [line.strip() for line in start.splitlines() if line.strip() and line[0] not in "#%"]
    has_data = bool(first) and bool(re.match(_WITH_DATA, first[0]))
    if not has_data and not _are_spaced_edges(first, path):
        return None
    lines = pl.Series(re.split(r"\r\n?|\n", text)).str.strip_chars().to_frame("text").with_row_index("line", 1)
    lines = lines.filter(pl.col("text").str.contains("^[^#%]")).cast({"line": pl.Int64})
    table = Table(path, CELLS.to_frame(), form="separator ' '", separator=" ")
    ends = lines.with_columns(pl.col("text").str.extract_all(r"\{.*\}$|\S+")).explode("text")
    cells = ends.with_columns(column=pl.int_range(pl.len()).over("line")).select(*CELLS).cast(CELLS)
    third = cells.filter(pl.col("column") == 2)
    if not has_data:
        is_weight = third["text"].str.contains(r"^[-+]?\d*\.\d").all()
        return replace(table, cells=cells, names=("source", "target", "weight") if is_weight else None)
    names, data = {"source": 0, "target": 1}, []
    for spelling, line in third.unique("text", keep="first", maintain_order=True).select("text", "line").iter_rows():
        try:
            items = list(flatten("", dict(ast.literal_eval(spelling))))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
            raise table.error(line, "the edge's data is no dictionary of plain values; write it as CSV") from error
        data += [(spelling, names.setdefault(key, len(names)), value) for key, value in items if value]
    found = pl.DataFrame(data, {"data": pl.String, "column": pl.Int32, "text": pl.String}, orient="row")
    more = third.select("line", data="text").join(found, "data", maintain_order="left").drop("data")
    return replace(table, cells=pl.concat([cells.filter(pl.col("column") < 2), more]), names=tuple(names))
