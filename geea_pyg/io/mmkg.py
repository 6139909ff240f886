"""MMKG as its makers publish it: FB15K against DB15K or YAGO15K."""

from dataclasses import replace
from pathlib import Path

from geea_pyg.io.files import read_text
from geea_pyg.io.graphs import GraphRows
from geea_pyg.io.links import resolve_links
from geea_pyg.io.table import Table
from geea_pyg.io.tables import PairTables
from geea_pyg.options import ReadOptions


def read_mmkg(same_as: Path, options: ReadOptions) -> PairTables:
    """The pair that a ``*_SameAsLink.txt`` links. The folder ``FB15K`` must lie beside that file's folder."""
    name, folder = same_as.name.removesuffix("_SameAsLink.txt"), same_as.resolve().parent
    notes = [f"{folder.name}: a benchmark in the MMKG layout"]
    graphs = []
    for prefix in (folder.parent / "FB15K" / "FB15K", folder / name):
        rows, path = GraphRows(options, notes), Path(f"{prefix}_EntityTriples.txt")
        rows.triples += _read_terms(path, options).columns("head", "relation", "tail")
        if (numbers := Path(f"{prefix}_NumericalTriples.txt")).exists():
            rows.attributes += _read_terms(numbers, options).columns("entity", "attribute", "value")
        graphs.append(rows.build(path))
    table = _read_terms(same_as, options)
    ids = [(left, right) for left, _, right in table.columns("left id", "SameAs", "right id")]
    # The published links name a few entities that no triple does.
    options = replace(options, drop_unknown_links=True)
    links = resolve_links(ids, [graph.index() for graph in graphs], options, notes, table)
    return PairTables(graphs[0], graphs[1], links, tuple(notes), is_benchmark=True)


def _read_terms(path: Path, options: ReadOptions) -> Table:
    """Three terms between white space, perhaps with a closing dot. Bare Freebase ids make it no N-Triples."""
    text, encoding = read_text(path, options.encoding)
    lines = {number: line.strip() for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    terms = (line.removesuffix(" .").removesuffix("\t.").split(maxsplit=2) for line in lines.values())
    rows = [[term.strip("<>") if term.startswith("<") else term for term in map(str.strip, row)] for row in terms]
    return Table(path, rows, list(lines), encoding, " ")
