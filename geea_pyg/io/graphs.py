"""One graph from a file, a data frame, or a folder of files."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io.files import format_of
from geea_pyg.io.frames import Frame, frame_table, read_parquet
from geea_pyg.io.links import as_it_looks
from geea_pyg.io.mappings import EQUALITIES, IdPair
from geea_pyg.io.networks import networkx_rows, read_graphml, read_node_link
from geea_pyg.io.rdf import RDF_FORMATS, read_rdf
from geea_pyg.io.table import Table, read_table
from geea_pyg.io.tables import GraphTables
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
    blanks: set[str] = field(default_factory=set)

    def add_file(self, path: Path) -> None:
        suffix = format_of(path)
        if suffix == ".graphml":
            self.add_network(read_graphml(path), f"{path.name}: GraphML")
        elif suffix == ".json" and (network := read_node_link(path, self.options)) is not None:
            self.add_network(network, f"{path.name}: node-link JSON")
        elif suffix in RDF_FORMATS or suffix == ".json":
            found = read_rdf(path, self.options, self.notes, f"_:{len(self.blanks) or ''}b")
            self.triples += found.triples
            self.attributes += found.attributes
            self.blanks.update(found.blanks.values())
        elif suffix == ".parquet":
            self.add_table(read_parquet(path))
        else:
            self.add_table(read_table(path, self.options, allow_empty=_holds_attributes(path)))

    def add_network(self, network: Any, description: str) -> None:
        triples, attributes = networkx_rows(network, self.options.relation_key)
        self.triples += [tuple(map(str, row)) for row in triples]
        self.attributes += [tuple(map(str, row)) for row in attributes]
        self.entities += map(str, network.nodes)
        self.notes.append(f"{description}, {'directed' if network.is_directed() else 'undirected'}")

    def add_table(self, table: Table) -> None:
        """As attributes, records or triples, as its name and first row suggest."""
        table.check_no_title()
        if _holds_attributes(table.path):
            self.add_attributes(table)
        elif (self.options.table or _guess_kind(table)) == "records":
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
        ids = [entity for (entity,) in table.columns("id", allow_extra=True)]
        self.entities += ids
        if repeats := len(ids) - len(set(ids)):
            self.notes.append(f"{table.path.name}: merged {repeats} rows into earlier ones with the same id")
        for number, row in enumerate(table.rows):
            if any(row[len(keys) :]):
                message = f"{len(row)} columns under a header of {len(keys)}; quote cells that hold a separator"
                raise table.error(number, message)
            self.attributes += [(row[0], key, cell) for key, cell in zip(keys[1:], row[1:], strict=False) if cell]

    def _body(self, table: Table, kind: str) -> Table:
        named = _triple_columns(table.rows[0]) if table.rows else None
        header = table.named_columns or (bool(named) if self.options.header is None else self.options.header)
        if header and named:
            table = table.leading(named, keep_rest=len(table.rows[0]) == 3)
        self.notes.append(table.note(f"{kind}, {'with a' if header else 'no'} header"))
        return table.without_header() if header else table

    def take_equalities(self) -> list[IdPair]:
        """Remove the ``owl:sameAs`` triples, which give answers away, and return their ends."""
        pairs = [(head, tail) for head, relation, tail in self.triples if relation in EQUALITIES]
        if pairs:
            self.triples = [row for row in self.triples if row[1] not in EQUALITIES]
        return pairs

    def _merge_lookalikes(self, graph: GraphTables) -> bool:
        """Respell ids that differ from another only in Unicode form or invisible characters. True if any did."""
        names = [*graph.entities["id"], *graph.triples["relation"].unique()]
        groups: dict[str, set[str]] = defaultdict(set)
        for name in names:
            if (plain := as_it_looks(name)) != name:
                groups[plain].add(name)
        for plain in groups.keys() & names:
            groups[plain].add(plain)
        merged = {name: plain for plain, group in groups.items() if len(group) > 1 for name in group - {plain}}
        if merged:
            self.triples = [[merged.get(cell, cell) for cell in row] for row in self.triples]
            self.attributes = [(merged.get(entity, entity), key, value) for entity, key, value in self.attributes]
            self.entities = [merged.get(entity, entity) for entity in self.entities]
            self.notes.append(f"merged {len(merged)} ids with others that look the same, such as {min(merged)!a}")
        return bool(merged)

    def build(self, source: Path | str, merge: bool = False) -> GraphTables:
        triples, attributes = (
            pl.DataFrame(
                {name: [row[at] for row in rows] for at, name in enumerate(names)}, dict.fromkeys(names, pl.String)
            ).unique()
            for rows, names in (
                (self.triples, ("head", "relation", "tail")),
                (self.attributes, ("entity", "key", "value")),
            )
        )
        ids = (
            pl.concat(
                [pl.Series(self.entities, dtype=pl.String), triples["head"], triples["tail"], attributes["entity"]]
            )
            .unique()
            .sort()
        )
        graph = GraphTables(pl.DataFrame({"id": ids, "blank": ids.is_in(list(self.blanks))}), triples, attributes)
        if merge and self._merge_lookalikes(graph):
            return self.build(source)
        counts = graph.counts()
        if not counts["entities"]:
            raise InputError("the graph is empty; give triples or records", source)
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


def _holds_attributes(path: Path) -> bool:
    return path.name.lower().startswith("attr")


def _guess_kind(table: Table) -> str:
    first, rest = table.rows[0], table.rows[1:1000]
    if first[0].lower() == "id":
        return "records"
    if _triple_columns(first) or not any(first[3:]):
        return "triples"
    if _id_column(first) is None and any(row[1:2] == first[1:2] for row in rest):
        raise table.error(
            0,
            "more than three columns make this records, but the first row looks like data, not like a header; "
            "add a header (for triples: head, relation, tail, ...), or say --table records",
        )
    return "records"


def _looks_like_records(rows: Sequence[Sequence[str]]) -> bool:
    if len(rows) < _SIZEABLE or len({row[1] for row in rows}) < 0.8 * len(rows):
        return False
    return len({row[0] for row in rows}) == len(rows)


def graph_files(path: Path) -> Iterable[Path]:
    """The file itself, or a folder's visible files."""
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.iterdir() if file.is_file() and not file.name.startswith((".", "~$")))


def read_graph(
    source: str | os.PathLike[str] | Frame, side: int, options: ReadOptions, notes: list[str]
) -> GraphTables:
    """Read one graph.

    Args:
        source: A file, a folder of files or a data frame.
        side: 0 for the left graph, 1 for the right.
        options: Overrides for the readers' rules.
        notes: Gets what was found and decided.
    """
    rows = GraphRows(options, notes)
    if isinstance(source, str | os.PathLike):
        for file in graph_files(path := Path(source)):
            rows.add_file(file)
    elif isinstance(source, Frame):
        rows.add_table(frame_table(source, path := Path(f"the {('left', 'right')[side]} data frame")))
    else:
        raise InputError(
            f"a graph is a path, a data frame, a NetworkX graph or a HeteroData, got {type(source).__name__}"
        )
    equalities = rows.take_equalities()
    return replace(rows.build(path, merge=True), equalities=equalities)
