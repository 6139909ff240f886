"""Writing tables that programs read back exactly, and that spreadsheets open safely."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

# An apostrophe keeps these as text. One that is already there gets another, so that taking one off is always right.
FORMULA = r"(?s)^'*\s*[=+\-@]."
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
# What a spreadsheet would turn into a number, a date or a truth value.
_FRAGILE = r"""(?i)^(\s*["'=+\-@#.$(\d]|(true|false)$|[a-z]{3,9}[-/ ]\d{1,4}$)"""
_ROWS_AT_ONCE = 1 << 16


def write_table(
    path: Path, header: Sequence[str], rows: pl.DataFrame | Iterable[Sequence[object]], *, for_editing: bool = False
) -> None:
    """Write UTF-8 TSV with CSV-style quoting. Text that a spreadsheet would run as a formula gets an apostrophe.

    Args:
        path: The file to write.
        header: The column names.
        rows: A data frame with that many columns, or any rows. None is an empty cell.
        for_editing: Also protect text that a spreadsheet would turn into a number, a date or a truth value.
    """
    text = pl.col(pl.String)
    at_risk = text.str.contains(_FRAGILE) if for_editing else text.str.contains(FORMULA) & ~text.str.contains(NUMBER)
    protected = pl.when(at_risk).then("'" + text).when(text != "").then(text).name.keep()
    # Spaces around a cell are quoted too, since readers take bare ones off.
    in_quotes = '"' + text.str.replace_all('"', '""', literal=True) + '"'
    quoted = pl.when(text.str.contains(r'[\t\r\n"]|^ | $')).then(in_quotes).otherwise(text).name.keep()
    with path.open("wb") as file:
        pl.DataFrame(schema=dict.fromkeys(header, pl.String)).write_csv(file, separator="\t")
        for frame in [rows] if isinstance(rows, pl.DataFrame) else _frames(iter(rows)):
            frame = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String)).with_columns(protected)
            frame.with_columns(quoted).write_csv(file, separator="\t", include_header=False, quote_style="never")


def unprotected(cell: str, ids: Container[str]) -> str:
    """The id that a cell of one of our tables stands for.

    Args:
        cell: The cell, perhaps with the apostrophe that keeps it as text.
        ids: The known ids. Their own apostrophes stay.
    """
    is_protected = cell.startswith("'") and cell[1:] in ids and (cell not in ids or re.match(FORMULA, cell))
    return cell[1:] if is_protected else cell


def _frames(rows: Iterator[Sequence[object]]) -> Iterator[pl.DataFrame]:
    while block := list(islice(rows, _ROWS_AT_ONCE)):
        yield pl.DataFrame([_column(str(at), cells) for at, cells in enumerate(zip(*block, strict=True))])


def _column(name: str, cells: Sequence[object]) -> pl.Series:
    if set(map(type, cells)) <= {float, type(None)}:
        return pl.Series(name, cells, pl.Float64)
    return pl.Series(name, [None if cell is None else str(cell) for cell in cells], pl.String)
