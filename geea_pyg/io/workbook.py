"""Excel workbooks, in and out."""

import re
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io.files import ZIP_DAMAGE, File, open_zip, read_bytes
from geea_pyg.io.frames import MIDNIGHT
from geea_pyg.io.reading import Reading
from geea_pyg.io.table import CELLS, Table, tidy

WORKBOOK_FORMATS = (".xlsx", ".xlsm")
MAX_SHEET_CELLS = 50_000_000
_MAX_ROWS, _MAX_TEXT = 1 << 20, 32_767
_NOTES = re.compile(
    r"read ?me|notes?|info(rmation)?|about|cover|contents|instructions|legend|meta ?data", re.IGNORECASE
)
# The address of a cell that has content.
_ADDRESS = r"""<(?:\w+:)?c\s(?:[^>]*\s)?r\s*=\s*["'][A-Za-z]+\d+["'](?:[^>]*[^/>])?>"""


def read_workbook(path: File, reading: Reading, *, trim: bool = True) -> list[Table]:
    """A table for each visible sheet that holds data. A formula is the value that was saved with it.

    Args:
        path: The workbook.
        reading: The options and notes.
        trim: Take the spaces around each cell off.
    """
    import fastexcel

    archive = open_zip(data := read_bytes(path), path)
    tables: list[Table] = []
    others: list[Table] = []
    try:
        _check_extent(archive, path)
        book = fastexcel.read_excel(data)
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            table = Table(path, tidy(_cells(sheet.to_polars()), trim), form="workbook", part=name, unit="row")
            if len(table.cells):
                (others if sheet.visible != "visible" or _holds_notes(table) else tables).append(table)
    except InputError:
        raise
    except (fastexcel.FastExcelError, *ZIP_DAMAGE) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"not a workbook, or damaged ({cause}); save it again as .xlsx", path) from error
    if tables and others:
        reading.notes.append(f"{path.name}: left out hidden sheets and notes: {', '.join(t.part for t in others)}")
    tables = tables or others or [Table(path, CELLS.to_frame(), unit="row")]
    return tables if len(tables) > 1 else [replace(tables[0], part="")]


def _check_extent(archive: zipfile.ZipFile, path: File) -> None:
    """The reader fills the rectangle around a sheet's cells, so that one stray cell could use up the memory."""
    for member in archive.infolist():
        # Reading each member also proves that it is no larger than it claims.
        cells = pl.Series([archive.read(member).decode(errors="replace")]).str.extract_all(_ADDRESS).explode()
        address = cells.drop_nulls().str.extract_groups(r"""\sr\s*=\s*["']([A-Za-z]+)(\d+)""").struct.unnest()
        width = max(map(_column_number, address["1"].unique()), default=0)
        if width and width * address.select(pl.col("2").cast(pl.Float64).max()).item() > MAX_SHEET_CELLS:
            message = f"a sheet spans more than {MAX_SHEET_CELLS:,} cells; delete stray cells, or save it as CSV"
            raise InputError(message, path)


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(reversed(letters.upper()[:8])))


def _cells(sheet: pl.DataFrame) -> pl.DataFrame:
    # Excel keeps a date as its midnight, and a time of day as that of its day zero.
    text = pl.col("text").str.replace(r"^(\d{4}-\d\d-\d\d)" + MIDNIGHT, "$1").str.strip_prefix("1899-12-31 ")
    columns = (
        column.cast(pl.String).to_frame("text").with_row_index("line", 1).drop_nulls().with_columns(text, column=at)
        for at, column in enumerate(sheet)
    )
    return pl.concat([CELLS.to_frame(), *(cells.select(*CELLS).cast(CELLS) for cells in columns)])


def _holds_notes(table: Table) -> bool:
    is_prose = table.cells["column"].n_unique() == 1 and table.cells["text"].str.contains(r" \S+ ").all()
    return is_prose or (bool(_NOTES.fullmatch(table.part.strip())) and table.cells["column"].n_unique() <= 2)


def write_workbook(path: Path, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    """Write one sheet, in which text is stored as text and never as a formula, number or link.

    Args:
        path: The file to write.
        header: The column names.
        rows: Text and numbers.
    """
    import xlsxwriter

    with path.open("wb") as file:
        book = xlsxwriter.Workbook(file, {"in_memory": True})
        sheet, as_text = book.add_worksheet("links"), book.add_format({"num_format": "@"})
        sheet.write_row(0, 0, header, book.add_format({"bold": True}))
        sheet.set_column(0, len(header) - 1, 30)
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(rows, 1):
            if number >= _MAX_ROWS or any(isinstance(cell, str) and len(cell) > _MAX_TEXT for cell in row):
                limits = f"{_MAX_ROWS - 1:,} rows, and {_MAX_TEXT:,} characters in a cell"
                raise InputError(f"a sheet holds at most {limits}; export another format")
            for at, cell in enumerate(row):
                if isinstance(cell, str):
                    sheet.write_string(number, at, cell, as_text)
                else:
                    sheet.write_number(number, at, cell)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
