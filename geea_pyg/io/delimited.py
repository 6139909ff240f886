"""CSV, TSV and their kin."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice, repeat
from operator import attrgetter

import numpy as np
import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io.files import MAX_LINE_BYTES, File, check_line_length, format_of, read_text
from geea_pyg.io.reading import Reading
from geea_pyg.io.table import CELLS, SAMPLE_ROWS, Table, tidy

_SEPARATORS = ["\t", ",", ";", "|"]
_EXCEL_HINT = re.compile(r'"?sep=(.)"?(?=[\r\n])')
_QUOTED = r'"(?:[^"]|"")*"'
_ROWS_AT_ONCE = 1 << 14

# Rows, each with the line that it ends on.
Block = list[tuple[list[str], int]]


def read_delimited(path: File, reading: Reading, *, trim: bool = True) -> Table:
    """Read a text file as a table.

    Args:
        path: The file.
        reading: The options and notes.
        trim: Take the spaces around each cell off.
    """
    return parse_delimited(*read_text(path, reading.options.encoding), path, reading, trim=trim)


def parse_delimited(text: str, encoding: str, path: File, reading: Reading, *, trim: bool = True) -> Table:
    """Split a text into cells. A lone cell that starts with ``#`` and a space, or with a code fence, is a comment.

    Args:
        text: The file's text.
        encoding: What it was decoded from, for the notes.
        path: The file.
        reading: The options and notes.
        trim: Take the spaces around each cell off.
    """
    check_line_length(text, path)
    if text[:400].count("\0") > 100:
        raise InputError("this is no text, or UTF-16 without its mark; check the file, or give --encoding", path)
    hint = _EXCEL_HINT.match(text)
    text = text[hint.end() :] if hint else text
    separator = (reading.options.separator or (hint and hint[1]) or _sniff(text, path)).replace("\\t", "\t")
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"the separator must be one character, and no quote or line end; got {separator!r}")
    parts = [CELLS.to_frame()]
    widths: dict[int, int] = {}
    for start, block in _blocks(text, separator, path, reading):
        rows, ends = zip(*block, strict=True)
        lines, lengths = np.array([start, *ends[:-1]]) + 1, np.fromiter(map(len, rows), np.int64, len(rows))
        widths = widths or dict(zip(lines[:SAMPLE_ROWS].tolist(), lengths[:SAMPLE_ROWS].tolist(), strict=True))
        cells = pl.DataFrame(
            {
                "line": lines.repeat(lengths),
                "column": np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths),
                "text": pl.Series(list(chain.from_iterable(rows)), dtype=pl.String),
                "alone": (lengths == 1).repeat(lengths),
            }
        )
        parts.append(tidy(cells.filter(~(pl.col("alone") & pl.col("text").str.contains("^(# |```)"))), trim))
    form = f"{encoding}, separator {separator!r}"
    if not encoding.lower().startswith("utf") and (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text[: 1 << 20])):
        form += f"; if {word[0]!r} is misspelt, give --encoding"
    return Table(path, pl.concat(parts, rechunk=True), form=form, separator=separator, widths=widths)


def _sniff(text: str, path: File) -> str:
    sample = "".join(islice(io.StringIO(text[: 1 << 15].replace("\0", ""), newline=None), 100))
    if format_of(path) in (".tsv", ".tab") and "\t" in sample:
        return "\t"
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=_SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _is_quoted_tsv(text: str) -> bool:
    """Quotes are ordinary characters in TSV, unless all stand where a CSV writer puts them, and it had a reason to."""
    if '"' not in text or re.match(r"(.*\t)?node1\t", text):  # In KGTK, quotes mark text.
        return False
    cell, whole = rf'(?:{_QUOTED}|[^"\t\r\n][^\t\r\n]*)?', pl.Series([text])
    if not whole.str.contains(rf"\A{cell}(?:[\t\r\n]{cell})*\z").item():
        return False
    if re.match(rf"{_QUOTED}(\t{_QUOTED})*[\r\n]", text):
        return True
    lines = pl.Series(text.replace("\r", "\n").split("\n"))
    is_ragged = lines.filter(lines != "").str.count_matches("\t", literal=True).n_unique() > 1
    cells = whole.str.extract_all(cell).explode()
    inner = cells.filter(cells.str.starts_with('"')).str.strip_prefix('"').str.strip_suffix('"')
    # Where every line is a full row, a quote that seems to span lines is just a quote.
    return is_ragged if inner.str.contains(r"[\t\r\n]").any() else inner.str.contains(r'[",]|^ | $').any()


def _blocks(text: str, separator: str, path: File, reading: Reading) -> Iterator[tuple[int, Block]]:
    """Blocks of rows, each with the number of lines before it."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    quote = '"' if separator != "\t" or _is_quoted_tsv(text) else None
    # Not StringIO, which holds four bytes a character.
    lines, done, bad = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="").readlines(), 0, []
    while done < len(lines):
        rest = map(lines.__getitem__, range(done, len(lines)))
        reader = csv.reader(rest, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True)
        block: Block = []
        failure = None
        try:
            ends = map(done.__add__, map(attrgetter("line_num"), repeat(reader)))
            block.extend(islice(zip(reader, ends, strict=False), _ROWS_AT_ONCE))
        except csv.Error as error:
            failure = error
        if block:
            yield done, block
            done = block[-1][1]
        if failure:
            bad.append(done := done + 1)
            if not reading.options.skip_bad_lines:
                remedy = "close each quote and double those inside a cell, or give --skip-bad-lines"
                raise InputError(f"broken quoting ({failure}); {remedy}", path, done) from failure
    reading.skipped(path.name, bad)
