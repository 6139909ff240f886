"""Tables as graph databases write them: Neo4j's import and export files, Neptune's, and KGTK's."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from geea_pyg.io.columns import TYPE
from geea_pyg.io.shapes import Edges, Records, Shape
from geea_pyg.io.table import Table

_ROLE = re.compile(r"(.*):(ID|START_ID|END_ID|TYPE|LABEL|IGNORE)(?:\((.*)\))?(?:\{.*\})?")
_DATATYPE = re.compile(
    r":(int|long|float|double|bool(ean)?|byte|short|char|string|point|duration|(local)?(date|time|datetime))"
    r"(\[\])?(\(\w+\))?(\{.*\})?$",
    re.IGNORECASE,
)
_ALIASES = {"~id": ":ID", "~from": ":START_ID", "~to": ":END_ID", "~label": ":LABEL"}
_APOC = {"_id": ":ID", "_labels": ":LABEL", "_start": ":START_ID", "_end": ":END_ID", "_type": ":TYPE"}


def _roles(names: Sequence[str]) -> dict[int, tuple[str, str]]:
    aliases = _ALIASES | (_APOC if {"_labels", "_start"} & set(names) else {})
    found = (_ROLE.fullmatch(aliases.get(name, name)) for name in names)
    return {at: (match[2], match[3] or "") for at, match in enumerate(found) if match}


def is_export_header(names: Sequence[str]) -> bool:
    """Whether a row is the header of a node or relationship file.

    Args:
        names: The row.
    """
    roles = {role for role, _ in _roles(names).values()}
    return "ID" in roles or {"START_ID", "END_ID"} <= roles


def export_shapes(table: Table) -> list[Shape]:
    """The nodes and the relationships in a table, which may hold both.

    Args:
        table: A table with such a header as its names.
    """
    names, roles = table.names or (), _roles(table.names or ())
    at = {role: column for column, (role, _) in roles.items()}
    labels = [column for column, (role, _) in roles.items() if role == "LABEL"]
    lists = [column for column, name in enumerate(names) if "[]" in name]
    text, column = pl.col("text"), pl.col("column")
    is_apoc = column.is_in(labels) & text.str.starts_with(":")
    cells = table.cells.filter(~column.is_in([c for c, (role, _) in roles.items() if role == "IGNORE"]))
    cells = cells.with_columns(pl.when(is_apoc).then(text.str.replace_all(":", ";")).otherwise(text))
    items = cells.filter(column.is_in(labels + lists)).with_columns(text.str.split(";")).explode("text")
    cells = pl.concat([cells.filter(~column.is_in(labels + lists)), items.filter(text != "")])
    table = replace(
        table, cells=cells, names=tuple(TYPE if c in labels else _DATATYPE.sub("", n) for c, n in enumerate(names))
    )
    shapes: list[Shape] = []
    if "START_ID" in at and "END_ID" in at:
        is_node = table.column(at["START_ID"]).is_null() & table.column(at["END_ID"]).is_null() & ("ID" in at)
        edges = table.without(table.lines.filter(is_node))
        table = table.without(edges.lines)
        spaces = roles[at["START_ID"]][1], roles[at["END_ID"]][1]
        unused = (at["ID"],) if "ID" in at else ()
        shapes.append(Edges(edges, at["START_ID"], at.get("TYPE", at.get("LABEL")), at["END_ID"], spaces, unused))
    if "ID" in at and (len(table.cells) or not shapes):
        key = tuple(names[c] for c, (role, _) in roles.items() if role == "ID")
        shapes.append(Records(replace(table, key=key), roles[at["ID"]][1]))
    return shapes


def with_separate_headers(tables: Sequence[Table]) -> list[Table]:
    """Neo4j may keep a header in a file of its own, such as ``movies_header.csv`` beside ``movies_part1.csv``.

    Args:
        tables: A folder's tables as they were read.
    """

    def topic(table: Table) -> str:
        return re.sub(r"header|part|data|[\W\d_]", "", table.name.lower())

    headers = {
        topic(table): table
        for table in tables
        if table.names is None and "header" in table.name.lower() and len(table.lines) == 1
    }
    headers = {name: table for name, table in headers.items() if is_export_header(table.sample[0])}
    return [
        replace(table, names=tuple(headers[topic(table)].sample[0])) if topic(table) in headers else table
        for table in tables
        if table is not headers.get(topic(table))
    ]


def kgtk_literal(cell: pl.Expr) -> pl.Expr:
    """The value of a KGTK cell that holds text, a number, a date or a place; null where it names a node.

    Args:
        cell: The column ``node2``.
    """
    return pl.coalesce(
        cell.str.extract(r'^"(.*)"$').str.replace_all(r"\\(.)", "$1"),
        '"'
        + cell.str.extract(r"^'(.*)'@[\w-]+$").str.replace_all(r"\\(.)", "$1")
        + '"'
        + cell.str.extract(r"'(@[\w-]+)$"),
        cell.str.extract(r"^\^([^/]*)").str.replace(r"T00:00:00Z?$", ""),
        cell.str.extract(r"^@(.*)"),
        cell.str.extract(r"^([+-]?\d.*|True|False)$"),
    )
