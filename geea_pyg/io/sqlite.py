"""SQLite databases."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from geea_pyg.errors import InputError
from geea_pyg.io.files import File, check_file_size, read_bytes
from geea_pyg.io.frames import columns_table
from geea_pyg.io.table import Reference, Table

SQLITE_FORMATS = (".sqlite", ".sqlite3", ".db", ".db3")
# Views and virtual tables would run the file's own code.
_TABLES = (
    "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite!_%' "
    "ESCAPE '!' ORDER BY name"
)


def read_sqlite(path: File) -> list[Table]:
    """Each table, with its declared keys. The file is only read.

    Args:
        path: The database.
    """
    try:
        with closing(_connect(path)) as database:
            database.execute("PRAGMA trusted_schema = OFF")
            return [_read_table(database, name, path) for (name,) in database.execute(_TABLES).fetchall()]
    except sqlite3.Error as error:
        raise InputError(f"cannot be read as SQLite ({error}); check the file, or export it again", path) from error


def _connect(path: File) -> sqlite3.Connection:
    if isinstance(path, Path) and path.suffix.lower() in SQLITE_FORMATS:
        check_file_size(path)
        # In place, since the latest rows may be in a journal beside the file.
        return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
    data, database = bytearray(read_bytes(path)), sqlite3.connect(":memory:")
    data[18:20] = b"\1\1"  # A database in memory can have no write-ahead log.
    database.deserialize(data)
    return database


def _read_table(database: sqlite3.Connection, name: str, path: File) -> Table:
    # This leaves generated columns out.
    columns = database.execute("SELECT name, pk FROM pragma_table_info(?)", [name]).fetchall()
    names = [column for column, _ in columns]
    rows = database.execute(f"SELECT {', '.join(map(_quoted, names))} FROM {_quoted(name)}").fetchall()
    query = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq'
    references = []
    for _, parts in groupby(database.execute(query, [name]), itemgetter(0)):
        _, tables, own, targets = zip(*parts, strict=True)
        references.append(Reference(own, tables[0], tuple(filter(None, targets))))
    table = columns_table(zip(names, zip(*rows, strict=True) if rows else [()] * len(names), strict=True), path)
    key = tuple(column for column, place in sorted(columns, key=itemgetter(1)) if place)
    return replace(table, form="SQLite", part=name, key=key, references=tuple(references))


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
