"""Typed data as tables of text: Parquet, pandas and polars data frames, and Python's own values."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io.files import File, read_bytes
from geea_pyg.io.table import CELLS, Table, tidy

MIDNIGHT = r"[ T]00:00:00(\.0+)?$"


@runtime_checkable
class Frame(Protocol):
    """What pandas and polars data frames share."""

    @property
    def columns(self) -> Any: ...

    @property
    def dtypes(self) -> Any: ...


def read_parquet(path: File) -> Table:
    """Read a Parquet file.

    Args:
        path: The file.
    """
    try:
        return frame_table(pl.read_parquet(io.BytesIO(read_bytes(path))), path)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"not Parquet, or damaged ({error}); export the file again", path) from error


def frame_table(frame: Any, path: File) -> Table:
    """A data frame as a table. A named pandas index is a column.

    Args:
        frame: A pandas or polars data frame.
        path: What to call it in messages.
    """
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return columns_table([(column.name, column) for column in frame.lazy().collect()], path)
    frame = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
    columns = []
    for name, column in frame.items():
        is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
        values = column.to_numpy() if is_plain else column.astype(object).where(column.notna(), None).tolist()
        columns.append((str(name), pl.Series(values) if is_plain else values))
    return columns_table(columns, path)


def columns_table(columns: Iterable[tuple[str, pl.Series | Sequence[Any]]], path: File) -> Table:
    """Columns as a table. A list gives several values, and a struct the columns ``outer.inner``.

    Args:
        columns: Each name with its values, which may be of mixed types.
        path: What to call the table in messages.
    """
    names: list[str] = []
    parts = [CELLS.to_frame()]
    for name, values in columns:
        leaves = _leaves(name, _numbered(values)) if isinstance(values, pl.Series) else _untyped_leaves(name, values)
        for leaf, cells in leaves:
            parts.append(tidy(cells.with_columns(column=len(names))))
            names.append(leaf.strip())
    return Table(path, pl.concat(parts, rechunk=True), tuple(names), unit="row")


def _numbered(values: pl.Series) -> pl.DataFrame:
    return values.to_frame("text").with_row_index("line", 1)


def _leaves(name: str, cells: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    dtype, value = cells["text"].dtype, pl.col("text")
    if isinstance(dtype, pl.Struct):
        for inner in cells["text"].struct.unnest():
            yield from _leaves(f"{name}.{inner.name}", cells.with_columns(text=inner))
    elif isinstance(dtype, pl.List | pl.Array):
        yield from _leaves(name, cells.explode("text"))
    elif dtype == pl.Object:
        yield from _untyped_leaves(name, cells["text"].to_list())
    elif dtype == pl.Binary:
        yield name, cells.with_columns(_binary_text(cells["text"]))
    elif dtype.is_float():
        # One missing cell makes pandas turn a column of integers into floats.
        whole = pl.when(value == value.floor()).then(value.cast(pl.Int64, strict=False)).cast(pl.String)
        yield name, cells.with_columns(pl.coalesce(whole, value.fill_nan(None).cast(pl.String)))
    elif dtype.is_temporal():
        yield name, cells.with_columns(value.dt.to_string().str.replace(MIDNIGHT, "").str.replace(r"\.0+\b", ""))
    else:
        yield name, cells.with_columns(value.cast(pl.String))


def _binary_text(values: pl.Series) -> pl.Series:
    """Older writers store text as binary. Anything else, such as a packed UUID, becomes hexadecimal."""
    try:
        return values.cast(pl.String)
    except pl.exceptions.PolarsError:
        return values.bin.encode("hex")


def _untyped_leaves(name: str, values: Sequence[Any]) -> Iterator[tuple[str, pl.DataFrame]]:
    kinds = set(map(type, values)) - {type(None)}
    if kinds in ({str}, {float}, {bytes}):
        yield from _leaves(name, _numbered(pl.Series(values)))
        return
    found: dict[str, list[tuple[int, str]]] = {} if kinds else {name: []}
    for line, value in enumerate(values, 1):
        for leaf, text in flatten(name, value):
            found.setdefault(leaf, []).append((line, text))
    for leaf, cells in found.items():
        yield leaf, pl.DataFrame(cells, {"line": pl.Int64, "text": pl.String}, orient="row")


def flatten(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """A Python value as (name, text) pairs: one for each item of a list, and ``name.key`` for those of a mapping.

    Args:
        name: What the value is called.
        value: Anything. None and NaN give nothing.
    """
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            # MongoDB wraps values, as in {"$oid": ...}.
            yield from flatten(name if name and str(key)[:1] == "$" else f"{name}.{key}" if name else str(key), item)
    elif isinstance(value, list | tuple | set | np.ndarray):
        for item in value.ravel() if isinstance(value, np.ndarray) else value:
            yield from flatten(name, item)
    elif isinstance(value, float | np.floating):
        yield from [(name, str(value).removesuffix(".0"))] * bool(value == value)
    elif isinstance(value, bytes):
        yield name, _binary_text(pl.Series([value])).item()
    elif value is not None:
        yield name, str(value).lower() if isinstance(value, bool) else str(value).removesuffix(" 00:00:00")
