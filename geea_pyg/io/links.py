"""Links between two graphs, from a file or from pairs of ids."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from geea_pyg.errors import InputError
from geea_pyg.io.files import format_of
from geea_pyg.io.frames import read_parquet
from geea_pyg.io.mappings import NAMESPACES, IdPair, read_mappings
from geea_pyg.io.spreadsheet import unprotected
from geea_pyg.io.table import Table, read_table
from geea_pyg.options import ReadOptions

Indices = Sequence[Mapping[str, int]]
_INVISIBLE = str.maketrans({"\xa0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})


def as_it_looks(entity: str) -> str:
    """One spelling for ids that no eye tells apart."""
    return unicodedata.normalize("NFC", entity if entity.isprintable() else entity.translate(_INVISIBLE).strip())


def read_links(path: Path, indices: Indices, options: ReadOptions, notes: list[str]) -> np.ndarray:
    """Distinct links ``[2, n]`` from a file; ``indices`` gives each side's rows by id."""
    if (pairs := read_mappings(path, options, notes)) is None:
        table = read_parquet(path) if format_of(path) == ".parquet" else read_table(path, options)
        return table_links(table, indices, options, notes)
    try:
        return resolve_links(orient(pairs, indices), indices, options, notes)
    except InputError as error:
        raise InputError(str(error), path) from None


def table_links(table: Table, indices: Indices, options: ReadOptions, notes: list[str]) -> np.ndarray:
    """Distinct links ``[2, n]`` from a table's first two columns."""
    table.check_no_title()
    header = table.named_columns or options.links_header
    if header is None:
        header = not any(cell in index for cell in table.rows[0][:2] for index in indices)
    notes.append(table.note(f"links, {'with the header ' + repr(table.rows[0]) if header else 'no header'}"))
    names = [cell.lower() for cell in table.rows[0]]
    if header and "left" in names and "right" in names:
        table = table.leading([names.index("left"), names.index("right")])
    table = table.without_header() if header else table
    return resolve_links(table.columns("left id", "right id", allow_extra=True), indices, options, notes, table)


def orient(pairs: Iterable[IdPair], indices: Indices) -> list[IdPair]:
    """Statements of equality may point either way, so put first the end that is in the left graph."""

    def own_id(uri: str, side: int) -> str:
        spellings = uri, f"<{uri}>", unquote(uri.removeprefix(NAMESPACES[side]))
        return next((spelling for spelling in spellings if spelling in indices[side]), uri)

    def resolved(pair: IdPair) -> int:
        return (pair[0] in indices[0]) + (pair[1] in indices[1])

    return [max((own_id(x, 0), own_id(y, 1)), (own_id(y, 0), own_id(x, 1)), key=resolved) for x, y in pairs]


def resolve_links(
    pairs: Iterable[Sequence[object]],
    indices: Indices,
    options: ReadOptions,
    notes: list[str],
    table: Table | None = None,
) -> np.ndarray:
    """Distinct links ``[2, n]`` from (left id, right id) pairs, which may be the rows of ``table``."""
    left, right = indices
    ids = [(unprotected(str(x), left), unprotected(str(y), right)) for x, y in pairs]
    if any(x not in left or y not in right for x, y in ids):
        a, b = ({as_it_looks(known): known for known in index} for index in indices)
        ids = [
            (x if x in left else a.get(as_it_looks(x), x), y if y in right else b.get(as_it_looks(y), y))
            for x, y in ids
        ]
    unknown = [row for row, (x, y) in enumerate(ids) if x not in left or y not in right]
    if unknown and not options.drop_unknown_links:
        message = f"{_diagnose(ids, unknown[0], indices)} ({len(unknown)} of {len(ids)} links do not resolve)"
        raise table.error(unknown[0], message) if table else InputError(message)
    if unknown:
        notes.append(f"dropped {len(unknown)} links that name an unknown entity")
    links = sorted({(left[x], right[y]) for x, y in ids if x in left and y in right})
    return np.array(links, np.int64).reshape(-1, 2).T.copy()


def _diagnose(ids: Sequence[tuple[str, str]], row: int, indices: Indices) -> str:
    if all(y in indices[0] and x in indices[1] for x, y in ids):
        return "the columns are swapped; put the left graph's ids first"
    side = int(ids[row][0] in indices[0])
    entity = ids[row][side]
    cause = f"unknown id: {entity!r} is not in the {('left', 'right')[side]} graph"
    loose = _loosely(entity)
    if alike := next((known for known in indices[side] if _loosely(known) == loose), None):
        return f"{cause}, but {alike!r} is; spell and encode the ids exactly as the graph does"
    return f"{cause}; correct it, or leave such links out with --drop-unknown-links"


def _loosely(entity: str) -> str | float:
    """An id without what URL encoders, spreadsheets and typists change."""
    text = unicodedata.normalize("NFKC", unquote(entity)).strip('<>"').casefold()
    try:
        return float(text)
    except ValueError:
        return text
