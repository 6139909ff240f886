"""One graph from a file, a data frame, a folder or a zip file."""

import os
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

from geea_pyg.errors import InputError
from geea_pyg.io.database import add_tables
from geea_pyg.io.delimited import parse_delimited
from geea_pyg.io.edge_lists import spaced_edges
from geea_pyg.io.exports import with_separate_headers
from geea_pyg.io.facts import Facts
from geea_pyg.io.files import File, format_of, open_zip, read_bytes, read_text
from geea_pyg.io.frames import Frame, frame_table, read_parquet
from geea_pyg.io.graphml import add_graphml
from geea_pyg.io.json_files import JSON_FORMATS, json_tables, parse_json
from geea_pyg.io.kinds import holds_attributes, understand
from geea_pyg.io.markup import check_xml, read_markup
from geea_pyg.io.node_link import add_node_link, find_network
from geea_pyg.io.rdf import RDF_FORMATS, XML_FORMATS, add_rdf, is_json_ld
from geea_pyg.io.reading import SIDES, Reading
from geea_pyg.io.shapes import Shape
from geea_pyg.io.sqlite import SQLITE_FORMATS, read_sqlite
from geea_pyg.io.table import Table
from geea_pyg.io.tables import GraphTables
from geea_pyg.io.workbook import WORKBOOK_FORMATS, read_workbook

_UNSUPPORTED = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "save it as .xlsx or CSV"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".zst", ".7z", ".rar"), "unpack it, and give the folder"),
    **dict.fromkeys((".sql", ".mdb", ".accdb", ".duckdb"), "give the tables as SQLite, CSV or Parquet"),
    **dict.fromkeys((".gexf", ".gml", ".dot"), "export the graph as GraphML"),
    **dict.fromkeys((".owx", ".ofn", ".omn", ".obo"), "save the ontology as RDF/XML or Turtle"),
    **dict.fromkeys((".feather", ".arrow", ".pkl", ".pickle"), "save the table as Parquet or CSV"),
}
_HIDDEN = re.compile(r"(^|/)(\.|~\$|__MACOSX/|_SUCCESS$|desktop\.ini$|Thumbs\.db$)|-(wal|shm|journal)$", re.IGNORECASE)
_DOCUMENT = re.compile(
    r"^(read[ _]?me|licen[cs]e|copying|changelog)(\.txt)?$"
    r"|\.(md|rst|pdf|docx?|html?|png|jpe?g|svg|ya?ml|py|sh|log|sql)$",
    re.IGNORECASE,
)


def read_graph(source: str | os.PathLike[str] | Frame, reading: Reading) -> GraphTables:
    """Read one graph.

    Args:
        source: A file, a folder or zip file of files, or a data frame.
        reading: The options and notes. Give all graphs' to ``check_wishes`` afterwards.
    """
    facts = Facts(reading)
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        tables = [table for file in list_files(path, reading) for table in _read_file(facts, file)]
    elif isinstance(source, Frame):
        path = Path(f"the {SIDES[reading.side]} data frame" if reading.side in (0, 1) else "the data frame")
        tables = [frame_table(source, path)]
    else:
        kind = type(source).__name__
        raise InputError(f"a graph is a path, a data frame, a NetworkX graph or a HeteroData, got {kind}")
    add_tables(facts, _shapes(with_separate_headers(tables), reading))
    return facts.build(path, clean=True)


def _shapes(tables: Sequence[Table], reading: Reading) -> list[Shape]:
    shapes = []
    for table in tables:
        if table.cells.is_empty() and table.names is None and not holds_attributes(table):
            raise InputError("the file is empty; give one that holds at least one row", table.path, 1)
        found = [shape for shape in understand(table, reading) if len(shape.table.cells)] if len(table.cells) else []
        if not found and len(tables) == 1 and not holds_attributes(table):
            raise InputError("the file is empty but for its header; give one with rows", table.path, 1)
        if not found:
            reading.notes.append(f"{table.place}: has no rows")
        shapes += found
    return shapes


def list_files(path: Path, reading: Reading) -> list[File]:
    """The file itself, or the data files of a folder or zip file.

    Args:
        path: What the user gave.
        reading: The options and notes.
    """
    files: list[File]
    if path.is_dir():
        files = [file for file in sorted(path.iterdir()) if not _HIDDEN.search(file.name)]
    elif format_of(path) == ".zip":
        archive = open_zip(read_bytes(path), path)
        names = sorted(name for name in archive.namelist() if not name.endswith("/") and not _HIDDEN.search(name))
        files = [zipfile.Path(archive, name) for name in names]
    else:
        return [path]
    if others := [file for file in files if file.is_dir() or _DOCUMENT.search(file.name)]:
        names_left_out = ", ".join(file.name for file in others[:20])
        reading.notes.append(f"{path.name}: left out folders and documents: {names_left_out}")
    return [file for file in files if not file.is_dir() and not _DOCUMENT.search(file.name)]


def read_binary_tables(path: File, reading: Reading, *, trim: bool = True) -> list[Table] | None:
    """The tables in a workbook, a Parquet file or a database; None for a text file.

    Args:
        path: The file.
        reading: The options and notes.
        trim: Take the spaces around a workbook's cells off.
    """
    suffix = format_of(path)
    if suffix in _UNSUPPORTED:
        raise InputError(f"{suffix} files are not read here; {_UNSUPPORTED[suffix]}", path)
    if suffix in WORKBOOK_FORMATS:
        return read_workbook(path, reading, trim=trim)
    if suffix in SQLITE_FORMATS:
        return read_sqlite(path)
    return [read_parquet(path)] if suffix in (".parquet", ".pq") else None


def _read_file(facts: Facts, path: File) -> list[Table]:
    """Add a file's triples, nodes and edges, and return its tables, which need each other to be understood."""
    suffix, reading = format_of(path), facts.reading
    if (tables := read_binary_tables(path, reading)) is not None:
        return tables
    if suffix in (*XML_FORMATS, ".graphml"):
        text = read_markup(path, reading.options.encoding)
        is_graphml = suffix == ".graphml" or (suffix == ".xml" and "<graphml" in text[:4096])
        (add_graphml if is_graphml and check_xml(text, path) else add_rdf)(facts, text, path)
        return []
    text, encoding = read_text(path, reading.options.encoding)
    if suffix in RDF_FORMATS:
        add_rdf(facts, text, path)
    elif suffix not in JSON_FORMATS:
        spaced = None if reading.options.separator else spaced_edges(text, path)
        return [spaced or parse_delimited(text, encoding, path, reading)]
    elif network := find_network(data := parse_json(text, path, reading)):
        add_node_link(facts, network, path)
    elif is_json_ld(data):
        add_rdf(facts, text, path)
    else:
        return json_tables(data, path, reading)
    return []
