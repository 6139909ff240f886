"""Parquet files, and pandas or polars data frames, as tables of text."""

import io
import math
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io.files import read_bytes
from geea_pyg.io.table import Table


@runtime_checkable
class Frame(Protocol):
    """What pandas and polars data frames share."""

    @property
    def columns(self) -> Any: ...

    @property
    def dtypes(self) -> Any: ...


def read_parquet(path: Path) -> Table:
    try:
        return frame_table(pl.read_parquet(io.BytesIO(read_bytes(path))), path)
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"not Parquet, or damaged ({error}); export the file again", path) from error


def frame_table(frame: Any, path: Path) -> Table:
    """The column names are the first row, and the rows are numbered as in a CSV file. A named index is a column."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        frame = frame.lazy().collect()
        records = frame.iter_rows()
    else:
        frame = frame.reset_index() if any(frame.index.names) else frame
        records = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    rows = [list(map(str, frame.columns)), *(list(map(_text, record)) for record in records)]
    lines = [line for line, row in enumerate(rows, 1) if any(row)]
    if not lines:
        raise InputError("the table is empty; give one that holds at least one row", path)
    return Table(path, [rows[line - 1] for line in lines], lines, "", "\t", named_columns=True)


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.strip(" ")
    if isinstance(cell, float) and (math.isnan(cell) or cell.is_integer()):
        # One missing cell makes pandas turn a column of integers into floats.
        return "" if math.isnan(cell) else str(int(cell))
    if isinstance(cell, list | tuple):
        return ", ".join(map(_text, cell))
    return "" if cell is None else str(cell)
