"""Delimited text files as rows of text that remember their line numbers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Self

import charset_normalizer

from geea_pyg.errors import InputError
from geea_pyg.options import ReadOptions

MAX_FILE_BYTES = 4 << 30
_SEPARATORS = "\t,;|"
_EXCEL_HINT = re.compile(r"sep=(.)(?=[\r\n])")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_OTHER_FORMATS = {".nt", ".nq", ".ttl", ".rdf", ".owl", ".xml", ".json", ".jsonld", ".graphml", ".parquet"}
_OTHER_FORMATS |= {".xlsx", ".xls", ".ods", ".gz", ".bz2", ".xz", ".zip"}


@dataclass(frozen=True)
class Table:
    """The non-blank rows of a file; ``lines[i]`` is where ``rows[i]`` starts."""

    path: Path
    rows: list[list[str]]
    lines: list[int]
    encoding: str
    separator: str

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
        return f"{self.path.name}: {reading} ({self.encoding}, separator {self.separator!r})"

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


def check_file_size(path: Path) -> None:
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"larger than {MAX_FILE_BYTES >> 30} GiB; split it into smaller files", path)


def read_text(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """A file's text and the encoding it was in."""
    try:
        check_file_size(path)
        data = path.read_bytes()
        if encoding:
            return data.decode(encoding).removeprefix("\ufeff"), encoding
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}); check the path", path) from error
    except (UnicodeError, LookupError) as error:
        raise InputError(f"cannot be read as {encoding} ({error}); check --encoding", path) from error
    match = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise InputError("not UTF-8, UTF-16 or cp1252 text; save it as UTF-8 or give --encoding", path)
    return str(match).removeprefix("\ufeff"), match.encoding


def read_table(path: Path, options: ReadOptions, *, allow_empty: bool = False) -> Table:
    """Read a TSV or CSV file. Every cell is text, trimmed of the spaces around it."""
    if path.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"{path.suffix} files are not supported; save it as a TSV or CSV table", path)
    text, encoding = read_text(path, options.encoding)
    if text[:200].lstrip().lower().startswith(("<!doctype html", "<html")):
        raise InputError("this is an HTML page, not a table; download the data again", path, 1)
    hint = _EXCEL_HINT.match(text)
    text = text[hint.end() :] if hint else text
    separator = (options.separator or (hint and hint[1]) or _find_separator(text)).replace("\\t", "\t")
    if len(separator) != 1:
        raise InputError(f"the separator must be one character, got {separator!r}")
    rows, lines = _split_tabs(text) if separator == "\t" else _split_csv(text, separator, path)
    filled = list(map(any, rows))
    if not all(filled):
        rows = [row for row, keep in zip(rows, filled, strict=True) if keep]
        lines = [line for line, keep in zip(lines, filled, strict=True) if keep]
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
