"""Any table, from any format, as its filled cells of text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io.files import File, stem_of
from geea_pyg.io.reading import Reading

CELLS = pl.Schema({"line": pl.Int64, "column": pl.Int32, "text": pl.String})
MAX_COLUMNS = 16_384
SAMPLE_ROWS = 200


class Reference(NamedTuple):
    """A declared foreign key.

    Args:
        columns: The columns that point.
        table: The name of the other table.
        targets: The columns there; none for its primary key.
    """

    columns: tuple[str, ...]
    table: str
    targets: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    """A table. Holding only the filled cells makes ragged rows, sparse columns and lists in a cell cost nothing.

    Args:
        path: The file.
        cells: ``line``, ``column`` and ``text``. Each column's cells are in the order of their lines.
        names: The column names, once they are known and no longer among the cells.
        form: How the file was read, for the notes.
        part: The sheet or table, where the file holds several.
        unit: What ``line`` counts.
        separator: What the cells were split at, in a text file.
        widths: How many cells the first lines of a text file have, counting the empty ones.
        key: The columns of a declared primary key.
        references: The declared foreign keys.
    """

    path: File
    cells: pl.DataFrame
    names: tuple[str, ...] | None = None
    form: str = ""
    part: str = ""
    unit: str = "line"
    separator: str = ""
    widths: Mapping[int, int] = field(default_factory=dict)
    key: tuple[str, ...] = ()
    references: tuple[Reference, ...] = ()

    def __post_init__(self) -> None:
        if self.width > MAX_COLUMNS:
            raise InputError(f"has more than {MAX_COLUMNS:,} columns; check the file's format", self.path)

    @cached_property
    def name(self) -> str:
        """What the table is called in ids and foreign keys."""
        return self.part or stem_of(self.path)

    @property
    def place(self) -> str:
        """What the table is called in notes."""
        return f"{self.path.name}, {self.part}" if self.part else self.path.name

    @property
    def before_line(self) -> str:
        """What stands before a row's number in messages."""
        return f"{self.path}, {f'{self.part}, ' if self.part else ''}{self.unit} "

    @cached_property
    def width(self) -> int:
        """The number of columns."""
        return max(len(self.names or ()), self.cells.select(pl.max("column") + 1).item() or 0)

    @cached_property
    def lines(self) -> pl.Series:
        """Where each row that is not empty starts."""
        return self.cells["line"].sort().unique(maintain_order=True)

    @cached_property
    def sample(self) -> list[list[str]]:
        """The first rows."""
        return self.rows(self.lines[:SAMPLE_ROWS])

    def rows(self, lines: pl.Series | Sequence[int]) -> list[list[str]]:
        """A few rows, each as wide as the table.

        Args:
            lines: Their lines, which follow each other.
        """
        rows = {line: [""] * self.width for line in lines}
        cells = self.cells.filter(pl.col("line").is_between(min(rows, default=0), max(rows, default=-1)))
        for line, column, text in cells.iter_rows():
            rows[line][column] = rows[line][column] or text
        return list(rows.values())

    def column(self, at: int) -> pl.Series:
        """One cell for each of ``lines``: null where it is empty, and the first where it holds a list.

        Args:
            at: The column's position.
        """
        cells = self.cells.filter(pl.col("column") == at).filter(pl.col("line").diff().ne_missing(0))
        if len(cells) == len(self.lines):
            return cells["text"]
        return self.lines.to_frame().join(cells, "line", "left", maintain_order="left")["text"]

    def holds_lists(self, at: int) -> bool:
        """Whether a cell of a column has several values.

        Args:
            at: The column's position.
        """
        return self.cells.select(pl.col("line").filter(pl.col("column") == at).diff().eq(0).any()).item()

    def without(self, lines: pl.Series | Sequence[int]) -> Self:
        """The table without some rows.

        Args:
            lines: Their lines.
        """
        gone = pl.Series(lines, dtype=pl.Int64).implode()
        return replace(self, cells=self.cells.filter(~pl.col("line").is_in(gone))) if len(lines) else self

    def with_header(self) -> Self:
        """The table with its first row as the names, unless it has names."""
        if self.names is not None:
            return self
        first, line = self.sample[0], self.lines[0]
        named = max(at + 1 for at, name in enumerate(first) if name)
        width = min(max(named, self.widths.get(line, 0)), len(first)) if self.separator else len(first)
        return replace(self.without([line]), names=tuple(first[:width]))

    def error(self, line: int, message: str) -> InputError:
        """An error that says where.

        Args:
            line: The row's line.
            message: The cause and the remedy.
        """
        return InputError(message, f"{self.before_line}{line}")

    def note(self, reading: str) -> str:
        """A note on how the table was read.

        Args:
            reading: What it was taken for.
        """
        return f"{self.place}: {reading}" + (f" ({self.form})" if self.form else "")

    def without_bad(self, lines: pl.Series, cause: Callable[[list[str]], str], reading: Reading) -> Self:
        """Stop at the first of some bad rows, or leave them all out if the user has asked for that.

        Args:
            lines: Their lines, in order.
            cause: Says what is wrong with a row.
            reading: The options and notes.
        """
        if len(lines) and not reading.options.skip_bad_lines:
            others = f" ({len(lines) - 1} more are like it)" if len(lines) > 1 else ""
            remedy = f"fix the {self.unit}{others}, or leave such {self.unit}s out with --skip-bad-lines"
            raise self.error(lines[0], f"{cause(self.rows(lines[:1])[0])}; {remedy}")
        reading.skipped(self.place, lines.to_list())
        return self.without(lines)

    def within(self, width: int, cause: Callable[[int], str], reading: Reading) -> Self:
        """The table, checked to have no cell beyond some columns.

        Args:
            width: How many columns there may be.
            cause: Says what is wrong, given a row's number of columns.
            reading: The options and notes.
        """
        if self.width <= width:
            return self
        lines = self.cells.filter(pl.col("column") >= width)["line"].unique().sort()
        return self.without_bad(lines, lambda row: cause(_length(row)), reading)

    def filled(self, columns: Mapping[str, int], reading: Reading) -> Self:
        """The table, checked to have no empty cell in some columns.

        Args:
            columns: Their positions, by what they hold.
            reading: The options and notes.
        """

        def cause(row: list[str]) -> str:
            name, at = next((name, at) for name, at in columns.items() if at >= len(row) or not row[at])
            return f"the {name} is empty" + (f": {self.expected(columns, _length(row))}" if at >= _length(row) else "")

        empty = pl.select(pl.any_horizontal(self.column(at).is_null().alias(name) for name, at in columns.items()))
        return self.without_bad(self.lines.filter(empty.to_series()), cause, reading)

    def select(self, *names: str, reading: Reading, allow_extra: bool = False) -> pl.DataFrame:
        """The first columns and ``line``, checked to be filled and to be all that there is.

        Args:
            *names: What they hold.
            reading: The options and notes.
            allow_extra: Further columns may follow.
        """
        table = self if allow_extra else self.within(len(names), lambda found: self.expected(names, found), reading)
        table = table.filled({name: at for at, name in enumerate(names)}, reading)
        return pl.DataFrame({name: table.column(at) for at, name in enumerate(names)} | {"line": table.lines})

    def expected(self, names: Sequence[str] | Mapping[str, int], found: int) -> str:
        """Say that a row has the wrong number of columns.

        Args:
            names: What the columns should hold.
            found: How many the row has.
        """
        separated = f" separated by {self.separator!r}" if self.separator else ""
        return f"expected {len(names)} columns ({', '.join(names)}){separated}, but found {found}"


def _length(row: Sequence[str]) -> int:
    return max(at + 1 for at, cell in enumerate(row) if cell)


def tidy(cells: pl.DataFrame, trim: bool = True) -> pl.DataFrame:
    """Cells as a :class:`Table` holds them, without the empty ones.

    Args:
        cells: ``line``, ``column`` and ``text``.
        trim: Take the spaces around each text off.
    """
    trimmed = pl.col("text").str.strip_chars(" ")
    cells = cells.select(*CELLS).cast(CELLS)
    return cells.with_columns(trimmed).filter(pl.col("text") != "") if trim else cells.filter(trimmed != "")
