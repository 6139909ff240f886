"""JSON and JSON Lines, and the tables in them."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io.files import MAX_NESTING, File, format_of
from geea_pyg.io.frames import flatten
from geea_pyg.io.reading import Reading
from geea_pyg.io.table import CELLS, Table, tidy

JSON_FORMATS = (".json", ".jsonl", ".ndjson")
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def check_json_nesting(text: str, path: File) -> None:
    """Refuse JSON that is nested too deeply to parse.

    Args:
        text: The JSON.
        path: Its file.
    """
    marks = np.frombuffer(_STRING.sub(b"", text.encode()), np.uint8) | 0x20  # Turns [ and ] into { and }.
    marks = marks[(marks == ord("{")) | (marks == ord("}"))]
    if np.where(marks == ord("{"), 1, -1).cumsum().max(initial=0) > MAX_NESTING:
        raise InputError(f"nested more than {MAX_NESTING} deep; flatten it", path)


def _parse(text: str, path: File, line: int | None = None) -> Any:
    if text.count("{") + text.count("[") > MAX_NESTING:
        check_json_nesting(text, path)
    try:
        data = _DECODER.decode(text)
        if _SURROGATE.search(text):
            json.dumps(data, ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        message = f"holds half a character ({error.object[error.start]!a}), as cutting a text leaves; remove it"
        raise InputError(message, path, line) from error
    except (ValueError, RecursionError) as error:
        remedy = "leave such lines out with --skip-bad-lines" if line else "export the file again"
        near = text[max(getattr(error, "pos", 0) - 20, 0) :][:40].strip()
        cause = f"not JSON ({getattr(error, 'msg', error)} near {near!r})" if text.strip() else "the file is empty"
        message = f"{cause}; fix it, or {remedy}"
        raise InputError(message, path, line or getattr(error, "lineno", None)) from error
    return data


# Decimals keep their spelling.
_DECODER = json.JSONDecoder(parse_float=str)


def parse_json(text: str, path: File, reading: Reading) -> Any:
    """The value in a JSON file, or the list of those in a JSON Lines file.

    Args:
        text: The file's text.
        path: The file.
        reading: The options and notes.
    """
    is_lines = re.match(r"\s*\{[^\r\n]*\}\s*[\r\n]\s*\{", text)
    if not is_lines and (format_of(path) == ".json" or re.match(r"\s*\[\s*\{", text)):
        return _parse(text, path)
    values, bad = [], []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            values += [_parse(line, path, number)] if line.strip() else []
        except InputError:
            if not reading.options.skip_bad_lines:
                raise
            bad.append(number)
    reading.skipped(path.name, bad)
    return values


def json_tables(data: Any, path: File, reading: Reading) -> list[Table]:
    """The tables in a JSON value: a list of records or rows, lists of records by name, or records by id.

    Args:
        data: The parsed JSON.
        path: Its file.
        reading: The options and notes.
    """
    if isinstance(data, list):
        return [_list_table(data, path)]
    if not isinstance(data, dict):
        raise InputError("holds one value, and no records; give a list of objects", path)
    if isinstance(data.get("columns"), list) and isinstance(data.get("data"), list):  # pandas' orient="split".
        return [replace(_list_table(data["data"], path), names=tuple(map(str, data["columns"])))]
    values = list(data.values())
    if values and all(isinstance(value, dict) for value in values) and (len(values) > 1 or not _lists_in(data)):
        # pandas writes {column: {row number: value}} by default.
        if all(key.isdecimal() for value in values for key in value):
            rows = dict.fromkeys(key for value in values for key in value)
            return [_list_table([{name: data[name].get(row) for name in data} for row in rows], path)]
        if not _lists_in(data) or len({tuple(sorted(value)) for value in values}) < len(values):
            return [_list_table([{"id": key} | value for key, value in data.items()], path)]
    is_columns = all(isinstance(value, list) and len(value) == len(values[0]) for value in values)
    if values and is_columns and not _lists_in(data):
        return [_list_table([dict(zip(data, row, strict=True)) for row in zip(*values, strict=True)], path)]
    if not (lists := _lists_in(data)) and any(isinstance(value, str) for value in values):
        return [_list_table([data], path)]
    if not lists:
        raise InputError("holds neither a list of records, nor nodes and edges, nor JSON-LD", path)
    if others := [key for key in data if key not in lists and not _lists_in({key: data[key]})]:
        reading.notes.append(f"{path.name}: read the records in {', '.join(lists)}; left out {', '.join(others)}")
    return [replace(_list_table(rows, path), part=name if len(lists) > 1 else "") for name, rows in lists.items()]


def _lists_in(data: dict[str, Any], depth: int = 4) -> dict[str, list[Any]]:
    found = {}
    for key, value in data.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            found[key] = value
        elif isinstance(value, dict) and depth > 1:
            found |= _lists_in(value, depth - 1)
    return found


def _list_table(items: list[Any], path: File) -> Table:
    if all(isinstance(item, list) for item in items):
        rows: Iterable[Any] = (dict(enumerate(item)) for item in items)
        return replace(
            _records_table(rows, path, [str(at) for at in range(max(map(len, items), default=0))]), names=None
        )
    return _records_table((item if isinstance(item, dict) else {"name": item} for item in items), path, [])


def _records_table(records: Iterable[dict[Any, Any]], path: File, names: list[str]) -> Table:
    columns = {name: at for at, name in enumerate(names)}
    cells = [
        (number, columns.setdefault(name.strip(), len(columns)), text)
        for number, record in enumerate(records, 1)
        for name, text in flatten("", record)
    ]
    return Table(path, tidy(pl.DataFrame(cells, CELLS, orient="row")), tuple(columns), "JSON", unit="record")
