"""A file's bytes and text, unpacked and within the limits that every reader shares."""

import bz2
import gzip
import lzma
import math
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.parsers import expat

import charset_normalizer
import numpy as np

from geea_pyg.errors import InputError

MAX_FILE_BYTES = 4 << 30
MAX_LINE_BYTES = 16 << 20
MAX_EXPANSION, _ALWAYS_UNPACKED = 500, 64 << 20
MAX_NESTING = 200
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_UNPACKERS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def format_of(path: Path) -> str:
    """The suffix that names the content: ``.nt`` for ``dump.NT.gz``."""
    return (Path(path.stem) if path.suffix.lower() in _UNPACKERS else path).suffix.lower()


def check_file_size(path: Path) -> None:
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"larger than {MAX_FILE_BYTES >> 30} GiB; split it into a folder of smaller files", path)


def read_bytes(path: Path) -> bytes:
    try:
        check_file_size(path)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}); check the path", path) from error
    if data[:200].lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise InputError("this is an HTML page, not data; download the file again", path, 1)
    return _unpack(path, len(data)) if path.suffix.lower() in _UNPACKERS else data


def _unpack(path: Path, size: int) -> bytes:
    limit = min(max(MAX_EXPANSION * size, _ALWAYS_UNPACKED), MAX_FILE_BYTES)
    try:
        with _UNPACKERS[path.suffix.lower()](path) as file:
            data = file.read(limit + 1)
    except EOFError as error:
        raise InputError("the compressed file is truncated; download or copy it again", path) from error
    except (OSError, zlib.error, lzma.LZMAError) as error:
        message = f"damaged, or not really {path.suffix} ({error}); copy it again, or correct its name"
        raise InputError(message, path) from error
    if len(data) > limit:
        limits = f"{MAX_EXPANSION} times its size or {MAX_FILE_BYTES >> 30} GiB"
        raise InputError(f"unpacks to more than {limits}; unpack it yourself if you trust it", path)
    return data


def read_text(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """A file's text and the encoding it was in."""
    data = read_bytes(path)
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff"), encoding
        except (UnicodeError, LookupError) as error:
            raise InputError(f"cannot be read as {encoding} ({error}); check --encoding", path) from error
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # Not best(), which judges by how the text looks, and takes a few rare Chinese characters for cp1252.
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise InputError("not UTF-8, UTF-16 or cp1252 text; save it as UTF-8 or give --encoding", path)
    return str(match).removeprefix("\ufeff"), match.encoding


def check_line_length(text: str, path: Path) -> None:
    start = 0
    while start + MAX_LINE_BYTES < len(text):
        end = max(text.rfind(mark, start, start + MAX_LINE_BYTES + 1) for mark in "\n\r")
        if end < 0:
            message = f"the line is longer than {MAX_LINE_BYTES >> 20} MiB; shorten it, or check the file's format"
            raise InputError(message, path, text.count("\n", 0, start) + 1)
        start = end + 1


def check_json_nesting(text: str, path: Path) -> None:
    marks = np.frombuffer(_JSON_STRING.sub(b"", text.encode()), np.uint8) | 0x20  # Turns [ and ] into { and }.
    marks = marks[(marks == ord("{")) | (marks == ord("}"))]
    if np.where(marks == ord("{"), 1, -1).cumsum().max(initial=0) > MAX_NESTING:
        raise InputError(f"nested more than {MAX_NESTING} deep; flatten it", path)


def check_xml(data: bytes, path: Path) -> None:
    """Refuse XML that is broken, nested too deeply, or that its entities blow up, which expat watches for."""
    parser, depth = expat.ParserCreate(), 0

    def step(change: int) -> None:
        nonlocal depth
        depth += change
        if depth > MAX_NESTING:
            raise InputError(f"nested more than {MAX_NESTING} deep; flatten it", path, parser.CurrentLineNumber)

    parser.StartElementHandler, parser.EndElementHandler = lambda *_: step(1), lambda *_: step(-1)
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        message = f"broken XML ({expat.ErrorString(error.code)}); fix it, or export the file again"
        raise InputError(message, path, error.lineno) from error
