"""Two graphs with their seeds, or one benchmark folder."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from geea_pyg.bulk import without_collection
from geea_pyg.errors import InputError
from geea_pyg.io.benchmark import read_benchmark
from geea_pyg.io.frames import Frame, frame_table
from geea_pyg.io.graphs import read_graph
from geea_pyg.io.keys import are_counted
from geea_pyg.io.links import Indices, read_links, resolve_links, table_links
from geea_pyg.io.mappings import orient
from geea_pyg.io.reading import Reading, check_wishes
from geea_pyg.io.tables import GraphTables, PairTables
from geea_pyg.options import ReadOptions

PathLike = str | os.PathLike[str]
LinkSource = PathLike | Frame | Iterable[Sequence[object]]


@without_collection()
def read_pair(
    left: PathLike | Frame,
    right: PathLike | Frame | None = None,
    links: LinkSource | None = None,
    options: ReadOptions | None = None,
) -> PairTables:
    """Read two graphs and their known links as tables, or, given one folder, a benchmark.

    Args:
        left: A file, a folder of files or a data frame; alone, a benchmark folder.
        right: The other graph.
        links: A file, a two-column data frame, or (left id, right id) pairs.
        options: Overrides for the readers' rules.
    """
    options = options or ReadOptions()
    if right is not None:
        notes: list[str] = []
        readings = [Reading(options, notes, side) for side in (0, 1)]
        graphs = [read_graph(source, reading) for source, reading in zip((left, right), readings, strict=True)]
        check_wishes(readings)
        seeds = read_seeds(links, [graph.index() for graph in graphs], graphs, options, notes)
        pair = PairTables(graphs[0], graphs[1], seeds, tuple(notes))
    elif isinstance(left, str | os.PathLike) and links is None:
        pair = read_benchmark(Path(left), options)
    else:
        raise InputError("give two graphs with their links, or one benchmark folder, which has its own")
    has_attributes = [len(graph.attributes) > 0 for graph in (pair.left, pair.right)]
    return replace(pair, notes=(*pair.notes, *pair_notes(has_attributes, pair.links)))


def read_seeds(
    links: LinkSource | None, indices: Indices, graphs: Sequence[GraphTables], options: ReadOptions, notes: list[str]
) -> np.ndarray:
    """The given links ``[2, n]``, and those that the options take from the graphs themselves.

    Args:
        links: A file, a two-column data frame, (left id, right id) pairs, or None.
        indices: For each side, the entities' rows by id.
        graphs: Those of the two graphs that were read as tables.
        options: Overrides for the readers' rules.
        notes: Gets what was found and decided.
    """
    if isinstance(links, str | os.PathLike):
        seeds = read_links(Path(links), indices, options, notes)
    elif isinstance(links, Frame):
        seeds = table_links(frame_table(links, Path("the links' data frame")), indices, Reading(options, notes))
    else:
        seeds = resolve_links(() if links is None else links, indices, options, notes)
    offered: list[tuple[str, str]] = []
    shared = indices[0].keys() & indices[1].keys()
    if options.seed_same_ids and any(graph.has_row_numbers for graph in graphs):
        raise InputError("--seed-same-ids would pair rows by their numbers, since a table has no id; name it with --id")
    if shared and (options.seed_same_ids or not are_counted(pl.Series(list(shared)))):
        use = "they are seeds" if options.seed_same_ids else "they stay separate entities unless --seed-same-ids"
        notes.append(f"{len(shared)} ids occur in both graphs; {use}")
        offered += [(entity, entity) for entity in shared if options.seed_same_ids]
    if equalities := [([x], [y]) for graph in graphs for x, y in graph.equalities]:
        across = [(x, y) for x, y in orient(equalities, indices) if x in indices[0] and y in indices[1]]
        use = "are seeds" if options.seed_same_as else "become seeds with --seed-same-as"
        notes.append(f"held {len(equalities)} owl:sameAs out of the graphs; {len(across)} join the two, and {use}")
        offered += across if options.seed_same_as else []
    return np.unique(np.hstack([seeds, resolve_links(offered, indices, options, notes)]), axis=1) if offered else seeds


def pair_notes(has_attributes: Sequence[bool], links: np.ndarray) -> list[str]:
    """What is unusual about a pair as a whole.

    Args:
        has_attributes: For each graph, whether it has any.
        links: The known links ``[2, n]``.
    """
    notes = []
    if has_attributes[0] != has_attributes[1]:
        notes.append(f"only the {'left' if has_attributes[0] else 'right'} graph has attributes")
    if repeats := sum(len(rows) - len(np.unique(rows)) for rows in links):
        notes.append(f"the links are not one-to-one: {repeats} name an entity again; all are kept")
    return notes
