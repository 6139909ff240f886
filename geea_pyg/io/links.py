"""Links between two graphs, from a file or from pairs of ids."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io import columns
from geea_pyg.io.delimited import parse_delimited
from geea_pyg.io.facts import as_it_looks
from geea_pyg.io.files import File, format_of, read_text
from geea_pyg.io.graphs import list_files, read_binary_tables
from geea_pyg.io.json_files import JSON_FORMATS, json_tables, parse_json
from geea_pyg.io.layout import body, without_titles
from geea_pyg.io.mappings import orient, parse_mappings
from geea_pyg.io.markup import read_markup
from geea_pyg.io.rdf import XML_FORMATS, is_json_ld
from geea_pyg.io.reading import Reading
from geea_pyg.io.spreadsheet import unprotected
from geea_pyg.io.table import Table
from geea_pyg.options import ReadOptions

Indices = Sequence[Mapping[str, int]]
_SIDE_WORDS = (("left", "right"), ("l", "r"), ("ltable", "rtable"))


def read_links(path: Path, indices: Indices, options: ReadOptions, notes: list[str]) -> np.ndarray:
    """Distinct links ``[2, n]`` from a file, as int64 rows of the two graphs.

    Args:
        path: A table, ``owl:sameAs`` statements, SSSOM/TSV or Alignment RDF/XML.
        indices: For each side, the entities' rows by id.
        options: Overrides for the readers' rules.
        notes: Gets what was found and decided.
    """
    reading = Reading(options, notes)
    found = _read(file := _only_file(path, reading), reading)
    if isinstance(found, Table):
        return table_links(found, indices, reading)
    try:
        return resolve_links(orient(found, indices), indices, options, notes)
    except InputError as error:
        raise InputError(str(error), file) from None


def read_columns(path: Path, names: Sequence[str], remedy: str) -> list[tuple[int, list[str]]]:
    """Some columns of a table that we wrote and that a person may have saved again, with each row's line.

    Args:
        path: The table, as TSV, CSV or a workbook.
        names: The columns, in lower case. Their cells keep the spaces around them.
        remedy: What to tell the user if one is missing.
    """
    reading = Reading(ReadOptions())
    table = _read(_only_file(path, reading), reading)
    header: list[str] = []
    if isinstance(table, Table) and len(table.cells):
        table = without_titles(table, reading).with_header()
        header = [name.strip().lower() for name in table.names or ()]
    if not isinstance(table, Table) or not set(names) <= set(header):
        raise InputError(f"needs the columns {', '.join(names)}; {remedy}", path, 1)
    cells = (table.column(header.index(name)).fill_null("") for name in names)
    return [(line, row) for line, *row in zip(table.lines, *cells, strict=True)]


def _only_file(path: Path, reading: Reading) -> File:
    if len(files := list_files(path, reading)) != 1:
        raise InputError(f"holds {len(files)} files; give the one with the links", path)
    return files[0]


def _read(path: File, reading: Reading) -> Table | list[tuple[Sequence[str], Sequence[str]]]:
    if (tables := read_binary_tables(path, reading, trim=False)) is None:
        suffix, encoding = format_of(path), reading.options.encoding
        text, encoding = (read_markup(path, encoding), "") if suffix in XML_FORMATS else read_text(path, encoding)
        if suffix in JSON_FORMATS and not is_json_ld(data := parse_json(text, path, reading)):
            is_map = isinstance(data, dict) and all(isinstance(value, str | int) for value in data.values())
            tables = json_tables(list(map(list, data.items())) if is_map else data, path, reading)
        else:
            pairs = parse_mappings(text, path, reading)
            return parse_delimited(text, encoding, path, reading, trim=False) if pairs is None else pairs
    if len(tables) != 1:
        raise InputError(f"holds {len(tables)} tables; give a file with only the links", path)
    return tables[0]


def table_links(table: Table, indices: Indices, reading: Reading) -> np.ndarray:
    """Distinct links ``[2, n]`` from the columns ``left`` and ``right``, or else from the first two.

    Args:
        table: The table as it was read.
        indices: For each side, the entities' rows by id.
        reading: The options and notes.
    """

    def names_an_entity(row: Sequence[str]) -> bool:
        return any(unprotected(cell.strip(" "), index) in index for cell in row[:2] for index in indices)

    if table.cells.is_empty() and table.names is None:
        raise InputError("the file is empty; give one that holds at least one row", table.path, 1)
    if table.names is None and not names_an_entity(table.sample[0]):
        table = without_titles(table, reading)
    header = table.names is not None or reading.options.links_header
    if header is None:
        header = _sides(table.sample[0]) is not None or not names_an_entity(table.sample[0])
    # People add remarks beside links without naming their column.
    table = body(replace(table, widths=dict.fromkeys(table.widths, table.width)), reading) if header else table
    names = [name.strip() for name in table.names or ()]
    reading.notes.append(table.note(f"links, {f'with the header {names!r}' if header else 'no header'}"))
    first = int(len(names) > 2 and columns.is_index(names[0]))
    left, right = _sides(names) or (first, first + 1)
    table = table.filled({"left id": left, "right id": right}, reading)
    ends = [table.column(left).to_list(), table.column(right).to_list()]
    if table.separator:  # Only text files need apostrophes.
        ends = [[unprotected(cell, index) for cell in cells] for cells, index in zip(ends, indices, strict=True)]
    pairs = zip(*ends, strict=True)
    return resolve_links(pairs, indices, reading.options, reading.notes, (table.before_line, table.lines))


def _sides(names: Sequence[str]) -> tuple[int, int] | None:
    """The columns that are called left and right, or ``left_id`` and ``right_id``, or the like."""
    plain = [[word for word in columns.words(name) if word not in ("id", "unique")] for name in names]
    return next(((plain.index([x]), plain.index([y])) for x, y in _SIDE_WORDS if [x] in plain and [y] in plain), None)


def resolve_links(
    pairs: Iterable[Sequence[object]],
    indices: Indices,
    options: ReadOptions,
    notes: list[str],
    places: tuple[str, Sequence[int] | pl.Series] | None = None,
) -> np.ndarray:
    """Distinct links ``[2, n]`` from pairs of ids.

    Args:
        pairs: Each left id with its right id.
        indices: For each side, the entities' rows by id.
        options: Overrides for the readers' rules.
        notes: Gets what was found and decided.
        places: Where the pairs are from, for messages: such as ``"links.tsv, line "``, and each pair's number.
    """
    left, right = indices
    written = [(str(x), str(y)) for x, y in pairs]
    sides = (_own_spellings([pair[side] for pair in written], indices[side]) for side in (0, 1))
    ids = list(zip(*sides, strict=True))
    unknown = [row for row, (x, y) in enumerate(ids) if x not in left or y not in right]
    if unknown and not options.drop_unknown_links:
        message = f"{_diagnose(ids, unknown[0], indices)} ({len(unknown)} of {len(ids)} links do not resolve)"
        raise InputError(message, places and f"{places[0]}{places[1][unknown[0]]}")
    if unknown:
        notes.append(f"dropped {len(unknown)} links that name an unknown entity")
    links = sorted({(left[x], right[y]) for x, y in ids if x in left and y in right})
    return np.array(links, np.int64).reshape(-1, 2).T.copy()


def _own_spellings(cells: Sequence[str], index: Mapping[str, int]) -> list[str]:
    """The graph's ids for cells that differ from them only in what cannot be seen."""
    ids = [cell if cell in index else unprotected(cell.strip(" "), index) for cell in cells]
    if unknown := [entity for entity in ids if entity not in index]:
        plain = as_it_looks(pl.first()).str.strip_chars(" ")
        known, sought = (
            pl.Series(x, dtype=pl.String).to_frame().select(plain).to_series() for x in (list(index), unknown)
        )
        by_looks = dict(zip(known.to_list(), index, strict=True))
        found = {entity: by_looks.get(looks, entity) for entity, looks in zip(unknown, sought, strict=True)}
        ids = [found.get(entity, entity) for entity in ids]
    return ids


def _diagnose(ids: Sequence[tuple[str, str]], row: int, indices: Indices) -> str:
    if all(y in indices[0] and x in indices[1] for x, y in ids):
        return "the columns are swapped; put the left graph's ids first"
    side = int(ids[row][0] in indices[0])
    entity = ids[row][side]
    cause = f"unknown id: {entity!r} is not in the {('left', 'right')[side]} graph"
    loose = _loosely(entity)
    if alike := next(
        (known for known in indices[side] if _loosely(known) == loose or known.endswith(f"/{entity}")), None
    ):
        return f"{cause}, but {alike!r} is; spell and encode the ids exactly as the graph does"
    example = f", whose ids are like {next(iter(indices[side]))!r}" if indices[side] else ""
    return f"{cause}{example}; correct it, name the id column with --id, or give --drop-unknown-links"


def _loosely(entity: str) -> str | float:
    """An id without what URL encoders, spreadsheets and typists change."""
    text = unicodedata.normalize("NFKC", unquote(entity)).strip('<>"').casefold()
    try:
        return float(text)
    except ValueError:
        return text
