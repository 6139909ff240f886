"""One graph from a table, or from a folder of tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from torch_geometric.data import HeteroData

from geea_pyg.data import build_graph, graph_counts
from geea_pyg.errors import InputError
from geea_pyg.io.table import Table, read_table
from geea_pyg.options import ReadOptions

_HEADER_WORDS = (
    {"head", "subject", "source", "from", "entity", "id", "h", "s"},
    {"relation", "predicate", "property", "attribute", "key", "type", "rel", "r", "p"},
    {"tail", "object", "target", "to", "value", "literal", "t", "o"},
)
_PLAIN_WORDS = {"head", "subject", "source", "relation", "predicate", "tail", "object", "target"}
_SIZEABLE = 50


@dataclass
class GraphRows:
    """What the tables of one graph have given so far."""

    options: ReadOptions
    notes: list[str]
    triples: list[Sequence[str]] = field(default_factory=list)
    attributes: list[Sequence[str]] = field(default_factory=list)
    entities: list[str] = field(default_factory=list)

    def add_file(self, path: Path) -> None:
        """Read a table as attributes, records or triples, as its name and first row suggest."""
        is_attributes = path.name.lower().startswith("attr")
        table = read_table(path, self.options, allow_empty=is_attributes)
        if is_attributes:
            self.add_attributes(table)
        elif (self.options.table or _guess_kind(table.rows[0])) == "records":
            self.add_records(table)
        else:
            self.add_triples(table)

    def add_triples(self, table: Table) -> None:
        table = self._body(table, "triples")
        rows = table.columns("head", "relation", "tail")
        if not rows:
            raise InputError("the file is empty but for its header; give one with triples", table.path, 1)
        if self.options.table is None and _looks_like_records(rows):
            raise InputError(
                "this looks like records, not triples: no id repeats, and hardly a relation does; "
                "say --table records or --table triples",
                table.path,
            )
        self.triples += rows

    def add_attributes(self, table: Table) -> None:
        table = self._body(table, "attribute triples")
        owners = table.columns("entity", "attribute", allow_extra=True)
        for number, ((entity, key), row) in enumerate(zip(owners, table.rows, strict=True)):
            if len(row) < 3:
                raise table.error(number, "expected 3 columns (entity, attribute, value), but found 2")
            self.attributes.append((entity, key, table.separator.join(row[2:]).rstrip(table.separator)))

    def add_records(self, table: Table) -> None:
        table = table.leading([_id_column(table.rows[0]) or 0])
        keys, table = table.rows[0], table.without_header()
        self.notes.append(table.note(f"records with the columns {', '.join(filter(None, keys))[:200]}"))
        self.entities += [entity for (entity,) in table.columns("id", allow_extra=True)]
        for number, row in enumerate(table.rows):
            if any(row[len(keys) :]):
                message = f"{len(row)} columns under a header of {len(keys)}; quote cells that hold a separator"
                raise table.error(number, message)
            self.attributes += [(row[0], key, cell) for key, cell in zip(keys[1:], row[1:], strict=False) if cell]

    def _body(self, table: Table, kind: str) -> Table:
        named = _triple_columns(table.rows[0]) if table.rows else None
        header = bool(named) if self.options.header is None else self.options.header
        if header and named:
            table = table.leading(named, keep_rest=len(table.rows[0]) == 3)
        self.notes.append(table.note(f"{kind}, {'with a' if header else 'no'} header"))
        return table.without_header() if header else table

    def build(self, source: Path | str) -> HeteroData:
        graph = build_graph(self.triples, self.attributes, self.entities)
        counts = graph_counts(graph)
        if not counts["entities"]:
            raise InputError("the graph is empty; give a table of triples or records", source)
        repeats = len(self.triples) + len(self.attributes) - counts["relation_triples"] - counts["attribute_triples"]
        if repeats:
            self.notes.append(f"{Path(source).name}: dropped {repeats} exact repeats")
        return graph


def _triple_columns(row: Sequence[str]) -> list[int] | None:
    """Where the head, relation and tail are, if the row is a header that names all three."""
    first_words = [(cell.lower().replace("_", " ").split() or [""])[0] for cell in row]
    found = [[at for at, word in enumerate(first_words) if word in words] for words in _HEADER_WORDS]
    if all(at in places for at, places in enumerate(found)):
        return [0, 1, 2]
    # Records often have an id, a type and a value among their columns, so another order needs the plain names.
    plain = [[at for at in places if first_words[at] in _PLAIN_WORDS] for places in found]
    return [places[0] for places in plain] if all(len(places) == 1 for places in plain) else None


def _id_column(row: Sequence[str]) -> int | None:
    return next((at for at, cell in enumerate(row) if cell.lower() == "id"), None)


def _guess_kind(first_row: Sequence[str]) -> str:
    if first_row[0].lower() != "id" and _triple_columns(first_row):
        return "triples"
    return "records" if first_row[0].lower() == "id" or any(first_row[3:]) else "triples"


def _looks_like_records(rows: Sequence[Sequence[str]]) -> bool:
    if len(rows) < _SIZEABLE or len({row[1] for row in rows}) < 0.8 * len(rows):
        return False
    return len({row[0] for row in rows}) == len(rows)


def _visible_files(folder: Path) -> Iterable[Path]:
    return sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith((".", "~$")))


def read_graph(path: Path, options: ReadOptions, notes: list[str]) -> HeteroData:
    """Read a table, or all tables of a folder, and add what was decided to ``notes``."""
    rows = GraphRows(options, notes)
    for file in _visible_files(path) if path.is_dir() else [path]:
        rows.add_file(file)
    return rows.build(path)
