"""Delimited text files as rows of text that remember their line numbers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from pathlib import Path
from typing import Self

from geea_pyg.errors import InputError
from geea_pyg.io.files import MAX_LINE_BYTES, check_line_length, format_of, read_text
from geea_pyg.options import ReadOptions

_SEPARATORS = "\t,;|"
_EXCEL_HINT = re.compile(r"sep=(.)(?=[\r\n])")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".numbers", ".zip", ".tar", ".zst", ".7z"}


@dataclass(frozen=True)
class Table:
    """The non-blank rows of a file; ``lines[i]`` is where ``rows[i]`` starts."""

    path: Path
    rows: list[list[str]]
    lines: list[int]
    encoding: str
    separator: str
    named_columns: bool = False

    def only(self, row: int) -> Self:
        return replace(self, rows=[self.rows[row]], lines=[self.lines[row]])

    def check_no_title(self) -> None:
        counts = [sum(map(bool, row)) for row in self.rows[:5]]
        if len(counts) > 2 and counts[0] == 1 and min(counts[-2:]) > 1:
            raise self.error(0, f"{self.separator.join(self.rows[0])!r:.80} looks like a title; remove the line")

    def without_header(self) -> Self:
        return replace(self, rows=self.rows[1:], lines=self.lines[1:])

    def leading(self, columns: Sequence[int], keep_rest: bool = True) -> Self:
        """The table with these columns in front."""
        if keep_rest and list(columns) == list(range(len(columns))):
            return self
        rest = [at for at in range(max(map(len, self.rows))) if at not in columns] if keep_rest else []
        return replace(self, rows=[[row[at] if at < len(row) else "" for at in (*columns, *rest)] for row in self.rows])

    def error(self, row: int, message: str) -> InputError:
        return InputError(message, self.path, self.lines[row])

    def note(self, reading: str) -> str:
        form = "" if self.named_columns else f" ({self.encoding}, separator {self.separator!r})"
        return f"{self.path.name}: {reading}{form}"

    def columns(self, *names: str, allow_extra: bool = False) -> list[list[str]]:
        """The rows, checked to hold exactly these columns with no cell empty, and cut to them."""
        width = len(names)
        if all(len(row) == width and all(row) for row in self.rows):
            return self.rows
        for number, row in enumerate(self.rows):
            if len(row) < width or (any(row[width:]) and not allow_extra):
                raise self.error(
                    number,
                    f"expected {width} columns ({', '.join(names)}) separated by {self.separator!r}, but found "
                    f"{len(row)} in {self.separator.join(row)[:80]!r}; fix or remove the line",
                )
            if not all(row[:width]):
                raise self.error(number, f"the {names[row.index('')]} is empty; fill it in or remove the line")
        return [row[:width] for row in self.rows]


def read_table(path: Path, options: ReadOptions, *, allow_empty: bool = False, quoted: bool = False) -> Table:
    """Read a TSV or CSV file. Every cell is text, trimmed of the spaces around it.

    ``quoted`` says that a TSV file follows the quoting rules of CSV.
    """
    if format_of(path) in _OTHER_FORMATS:
        raise InputError(f"{format_of(path)} files are not supported; save it as a TSV or CSV table", path)
    return parse_table(*read_text(path, options.encoding), path, options, allow_empty=allow_empty, quoted=quoted)


def parse_table(
    text: str, encoding: str, path: Path, options: ReadOptions, *, allow_empty: bool = False, quoted: bool = False
) -> Table:
    check_line_length(text, path)
    hint = _EXCEL_HINT.match(text)
    text = text[hint.end() :] if hint else text
    separator = (options.separator or (hint and hint[1]) or _find_separator(text)).replace("\\t", "\t")
    if len(separator) != 1:
        raise InputError(f"the separator must be one character, got {separator!r}")
    rows, lines = _split_tabs(text) if separator == "\t" and not quoted else _split_csv(text, separator, path)
    filled = [any(row) and not (len(row) == 1 and row[0].startswith("# ")) for row in rows]
    if not all(filled):
        rows, lines = list(compress(rows, filled)), list(compress(lines, filled))
    if not rows and not allow_empty:
        raise InputError("the file is empty; give one that holds at least one row", path, 1)
    return Table(path, rows, list(lines), encoding, separator)


def _find_separator(text: str) -> str:
    """The separator that gives the most of the first rows one and the same width above 1."""

    def agreement(separator: str) -> int:
        quote = None if separator == "\t" else '"'
        rows = csv.reader(io.StringIO(text[:65536], newline=""), delimiter=separator, quotechar=quote)
        widths = [len(row) for row in islice(rows, 50) if len(row) > 1]
        # Tabs are so rare inside a cell that ragged rows count for them too.
        return len(widths) if separator == "\t" else max(Counter(widths).values(), default=0)

    return max(_SEPARATORS, key=agreement)


def _split_tabs(text: str) -> tuple[list[list[str]], Sequence[int]]:
    """Quotes are ordinary characters in TSV, unless a spreadsheet or a CSV writer clearly added them."""
    # Not splitlines(), which also breaks at U+2028 and other characters that values may hold.
    rows = [line.split("\t") for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n")]
    if " " in text:
        rows = [[cell.strip(" ") for cell in row] for row in rows]
    if '"' in text:
        all_quoted = all(_QUOTED.fullmatch(cell) for row in rows for cell in row if cell)
        for row in rows:
            for column, cell in enumerate(row):
                if (all_quoted or '""' in cell) and (quoted := _QUOTED.fullmatch(cell)):
                    row[column] = quoted[1].replace('""', '"')
    return rows, range(1, len(rows) + 1)


def _split_csv(text: str, separator: str, path: Path) -> tuple[list[list[str]], Sequence[int]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    rows, lines = [], [1]
    try:
        for row in reader:
            rows.append([cell.strip(" ") for cell in row])
            lines.append(reader.line_num + 1)
    except csv.Error as error:
        message = f"broken quoting ({error}); close each quote, and double those inside a cell"
        raise InputError(message, path, lines[-1]) from error
    return rows, lines[:-1]
