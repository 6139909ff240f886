"""A file's bytes and text, unpacked and within the limits that every reader shares."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

from geea_pyg.errors import InputError

MAX_FILE_BYTES = 4 << 30
MAX_LINE_BYTES = 16 << 20
MAX_EXPANSION, _ALWAYS_UNPACKED = 500, 64 << 20
MAX_NESTING = 200
MAX_MEMBERS = 10_000
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949")
_CONTROLS = bytes(range(32)).translate(None, b"\t\r\n")
_UNPACKERS: dict[str, Callable[[Any], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# zipfile raises RuntimeError for a password, and NotImplementedError, which is one, for an unknown compression.
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)

# On disk, or inside a zip file.
File = Path | zipfile.Path


def _unpacked_name(path: File) -> PurePath:
    name = PurePath(os.fsencode(path.name).decode(errors="replace"))  # The locale may not have been able to.
    return PurePath(name.stem) if name.suffix.lower() in _UNPACKERS else name


def format_of(path: File) -> str:
    """The suffix that names the content: ``.nt`` for ``dump.NT.gz``.

    Args:
        path: The file.
    """
    return _unpacked_name(path).suffix.lower()


def stem_of(path: File) -> str:
    """The name without its format: ``dump`` for ``dump.nt.gz``.

    Args:
        path: The file.
    """
    return _unpacked_name(path).stem


def check_file_size(path: File) -> None:
    """Refuse a file that is too large to hold in memory.

    Args:
        path: The file. One in a zip file was checked with it.
    """
    if isinstance(path, Path) and path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"larger than {MAX_FILE_BYTES >> 30} GiB; split it into a folder of smaller files", path)


def read_bytes(path: File) -> bytes:
    """A file's content, unpacked if its name ends in ``.gz``, ``.bz2`` or ``.xz``.

    Args:
        path: The file.
    """
    try:
        check_file_size(path)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror or error}); check the path", path) from error
    except ZIP_DAMAGE as error:
        raise InputError(f"cannot be unpacked ({error}); unpack the zip file yourself", path) from error
    if data[:200].lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise InputError("this is an HTML page, not data; download the file again", path, 1)
    suffix = PurePath(path.name).suffix.lower()
    return _unpack(data, suffix, path) if suffix in _UNPACKERS else data


def _unpacking_limit(path: File, size: int) -> int:
    if isinstance(path, zipfile.Path):  # Packing twice must not multiply the limit.
        return min(MAX_EXPANSION * path.root.getinfo(path.at).compress_size, MAX_FILE_BYTES)
    return min(max(MAX_EXPANSION * size, _ALWAYS_UNPACKED), MAX_FILE_BYTES)


def _too_much(path: File) -> InputError:
    limits = f"{MAX_EXPANSION} times its size or {MAX_FILE_BYTES >> 30} GiB"
    return InputError(f"unpacks to more than {limits}; unpack it yourself if you trust it", path)


def _unpack(packed: bytes, suffix: str, path: File) -> bytes:
    limit = _unpacking_limit(path, len(packed))
    try:
        with _UNPACKERS[suffix](io.BytesIO(packed)) as file:
            data = file.read(limit + 1)
    except EOFError as error:
        raise InputError("the compressed file is truncated; download or copy it again", path) from error
    except (OSError, zlib.error, lzma.LZMAError) as error:
        message = f"damaged, or not really {suffix} ({error}); copy it again, or correct its name"
        raise InputError(message, path) from error
    if len(data) > limit:
        raise _too_much(path)
    return data


def open_zip(data: bytes, path: File) -> zipfile.ZipFile:
    """A zip file or workbook whose members, taken together, are within the limits.

    Args:
        data: Its bytes.
        path: Where they came from.
    """
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except ZIP_DAMAGE as error:
        message = f"damaged, protected by a password, or not really {format_of(path)} ({error}); save or copy it again"
        raise InputError(message, path) from error
    archive.filename = str(path)
    if len(archive.infolist()) > MAX_MEMBERS:
        raise InputError(f"holds more than {MAX_MEMBERS:,} files; unpack it yourself if you trust it", path)
    if sum(member.file_size for member in archive.infolist()) > _unpacking_limit(path, len(data)):
        raise _too_much(path)
    return archive


def decode(data: bytes, path: File, encoding: str | None = None) -> tuple[str, str]:
    """Bytes as text, and the encoding that they were in.

    Args:
        data: The bytes.
        path: Where they came from.
        encoding: The encoding, if it is known.
    """
    import chardet

    if not encoding:
        # Only lines that are not ASCII say anything about the encoding, and the others would drown them.
        lines = islice((line for line in io.BytesIO(data) if not line.isascii()), 2000)
        telling = b"".join(lines).translate(None, _CONTROLS)
        encoding = chardet.detect(telling, include_encodings=_ENCODINGS, compat_names=False)["encoding"] or "utf-8"
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except (UnicodeError, LookupError) as error:
        line = data.count(b"\n", 0, error.start) + 1 if isinstance(error, UnicodeDecodeError) else None
        message = f"cannot be read as {encoding} ({error}); save it as UTF-8, or give the right --encoding"
        raise InputError(message, path, line) from error


def read_text(path: File, encoding: str | None = None) -> tuple[str, str]:
    """A file's text, and the encoding that it was in.

    Args:
        path: The file.
        encoding: The encoding, if it is known.
    """
    return decode(read_bytes(path), path, encoding)


def check_line_length(text: str, path: File) -> None:
    """Refuse a line that no data has.

    Args:
        text: A file's text.
        path: The file.
    """
    start = 0
    while start + MAX_LINE_BYTES < len(text):
        end = max(text.rfind(mark, start, start + MAX_LINE_BYTES + 1) for mark in "\n\r")
        if end < 0:
            message = f"the line is longer than {MAX_LINE_BYTES >> 20} MiB; shorten it, or check the file's format"
            raise InputError(message, path, text.count("\n", 0, start) + 1)
        start = end + 1
