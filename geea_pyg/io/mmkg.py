"""MMKG as its makers publish it: FB15K against DB15K or YAGO15K."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from geea_pyg.io.facts import Facts
from geea_pyg.io.files import read_text
from geea_pyg.io.links import resolve_links
from geea_pyg.io.reading import Reading
from geea_pyg.io.table import Table, tidy
from geea_pyg.io.tables import PairTables


def read_mmkg(same_as: Path, reading: Reading) -> PairTables:
    """The pair that a file of links joins.

    Args:
        same_as: A ``*_SameAsLink.txt``. The folder ``FB15K`` must lie beside its folder.
        reading: The options and notes.
    """
    name, folder = same_as.name.removesuffix("_SameAsLink.txt"), same_as.resolve().parent
    reading.notes.append(f"{folder.name}: a benchmark in the MMKG layout")
    graphs = []
    for prefix in (folder.parent / "FB15K" / "FB15K", folder / name):
        facts, path = Facts(reading), Path(f"{prefix}_EntityTriples.txt")
        facts.add_triples(_read_terms(path, reading, "head", "relation", "tail"))
        if (numbers := Path(f"{prefix}_NumericalTriples.txt")).exists():
            facts.add_attributes(_read_terms(numbers, reading, "entity", "key", "value"))
        graphs.append(facts.build(path))
    ids = _read_terms(same_as, reading, "left id", "SameAs", "right id").select("left id", "right id").iter_rows()
    # The published links name a few entities that no triple does.
    options = replace(reading.options, drop_unknown_links=True)
    links = resolve_links(ids, [graph.index() for graph in graphs], options, reading.notes)
    return PairTables(graphs[0], graphs[1], links, tuple(reading.notes), is_benchmark=True)


def _read_terms(path: Path, reading: Reading, *names: str) -> pl.DataFrame:
    """Three terms between white space, perhaps with a closing dot. Bare Freebase ids make it no N-Triples."""
    lines = pl.Series(read_text(path, reading.options.encoding)[0].split("\n")).str.strip_chars()
    terms = lines.str.replace(r"\s+\.$", "").str.extract_groups(r"^(\S*)\s*(\S*)\s*(.*)$").struct.unnest()
    cells = terms.with_row_index("line", 1).unpivot(index="line", value_name="text")
    text = pl.when(pl.col("text").str.starts_with("<")).then(pl.col("text").str.strip_chars("<>")).otherwise("text")
    cells = cells.with_columns(text, column=pl.col("variable").cast(pl.Int32) - 1)
    return Table(path, tidy(cells), separator=" ").select(*names, reading=reading)
