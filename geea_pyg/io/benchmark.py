"""Benchmark folders, in the DBP15K id layout, or that of OpenEA, DBP2.0 or MMKG."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io.graphs import GraphRows
from geea_pyg.io.links import Indices, read_links
from geea_pyg.io.mmkg import read_mmkg
from geea_pyg.io.table import read_table
from geea_pyg.io.tables import DanglingRows, Fold, GraphTables, PairTables
from geea_pyg.options import ReadOptions

_MARKERS = ("ent_ids_1", "rel_triples_1", "*_SameAsLink.txt")
_PARTS = ("train", "valid", "test")


def is_benchmark_folder(folder: Path) -> bool:
    return any(any(folder.glob(marker)) for marker in _MARKERS)


def read_benchmark(folder: Path, options: ReadOptions) -> PairTables:
    options = replace(options, table="triples", header=False, links_header=False)
    if (folder / "ent_ids_1").exists():
        return _read_id_layout(folder, options)
    if (folder / "rel_triples_1").exists():
        return _read_openea(folder, options)
    if same_as := sorted(folder.glob("*_SameAsLink.txt")):
        return read_mmkg(same_as[0], options)
    if not folder.exists():
        raise InputError("no such file or folder; check the path", folder)
    raise InputError(
        "not a benchmark folder, which holds ent_ids_1 (DBP15K), rel_triples_1 (OpenEA, DBP2.0) or "
        "*_SameAsLink.txt (MMKG); for your own data give both LEFT and RIGHT",
        folder,
    )


def _read_id_layout(folder: Path, options: ReadOptions) -> PairTables:
    notes = [f"{folder.name}: a benchmark in the DBP15K id layout"]
    graphs = [_read_numbered_graph(folder, side, options, notes) for side in (1, 2)]
    indices = [{number: row for row, number in enumerate(graph.entities["file_id"])} for graph in graphs]
    files = sorted(folder.glob("*_ent_ids"))
    if not files:
        raise InputError("no links: add ill_ent_ids, or ref_ent_ids and sup_ent_ids", folder)
    links = np.unique(np.hstack([read_links(path, indices, options, []) for path in files]), axis=1)
    return PairTables(graphs[0], graphs[1], links, tuple(notes), is_benchmark=True)


def _read_vocabulary(path: Path, options: ReadOptions) -> dict[str, str]:
    table = read_table(path, options)
    names: dict[str, str] = {}
    for row, (number, name) in enumerate(table.columns("id", "name")):
        if names.setdefault(number, name) != name:
            raise table.error(row, f"the id {number} already stands for {names[number]!r}; give each its own")
    return names


def _read_numbered_graph(folder: Path, side: int, options: ReadOptions, notes: list[str]) -> GraphTables:
    entities = _read_vocabulary(folder / f"ent_ids_{side}", options)
    numbers = {name: number for number, name in entities.items()}
    if len(numbers) < len(entities):
        twin = next(name for number, name in entities.items() if numbers[name] != number)
        raise InputError(f"{twin!r} has two ids; give each entity one", folder / f"ent_ids_{side}")
    relations: Mapping[str, str] = {}
    if (path := folder / f"rel_ids_{side}").exists():
        relations = _read_vocabulary(path, options)
    rows = GraphRows(options, [], entities=list(numbers))
    table = read_table(folder / f"triples_{side}", options)
    for row, (head, relation, tail) in enumerate(table.columns("head", "relation", "tail")):
        try:
            rows.triples.append((entities[head], relations.get(relation, relation), entities[tail]))
        except KeyError as error:
            message = f"unknown id: {error.args[0]} is not in ent_ids_{side}; add it there or remove the line"
            raise table.error(row, message) from None
    if (path := folder / f"attr_triples_{side}").exists():
        rows.add_file(path)
    if (path := folder / f"training_attrs_{side}").exists():
        valued = {(entity, key) for entity, key, _ in rows.attributes}
        for entity, *keys in read_table(path, replace(options, separator="\t"), allow_empty=True).rows:
            rows.attributes += [(entity, key, "") for key in keys if key and (entity, key) not in valued]
    # These files are usually cut from a larger dump and name entities that the benchmark lacks.
    rows.attributes = [row for row in rows.attributes if row[0] in numbers]
    rows.notes = notes
    graph = rows.build(table.path)
    return replace(graph, entities=graph.entities.with_columns(file_id=pl.col("id").replace_strict(numbers)))


def _read_openea(folder: Path, options: ReadOptions) -> PairTables:
    notes = [f"{folder.name}: a benchmark in the OpenEA layout"]
    graphs = []
    for side in (1, 2):
        rows = GraphRows(options, notes)
        rows.add_file(folder / f"rel_triples_{side}")
        if (path := folder / f"attr_triples_{side}").exists():
            rows.add_file(path)
        graphs.append(rows.build(folder / f"rel_triples_{side}"))
    indices = [graph.index() for graph in graphs]
    links = read_links(folder / "ent_links", indices, options, [])
    places = {int(fold.name): fold for fold in sorted(folder.glob("721_5fold/[0-9]"))}
    places = {1: folder / "splits"} if (folder / "splits").is_dir() else places
    folds = {number: _read_split(place, indices, options) for number, place in places.items()}
    dangling = _read_dangling(folder / "splits", _PARTS, indices, options)
    return PairTables(graphs[0], graphs[1], links, tuple(notes), True, folds, dangling)


def _read_split(folder: Path, indices: Indices, options: ReadOptions) -> Fold:
    train, val, test = (read_links(folder / f"{part}_links", indices, options, []) for part in _PARTS)
    tested, labelled = (_read_dangling(folder, parts, indices, options) for parts in (_PARTS[2:], _PARTS[:2]))
    return Fold(train, val, test, tested, labelled)


def _read_dangling(folder: Path, parts: Sequence[str], indices: Indices, options: ReadOptions) -> DanglingRows:
    """DBP2.0's lists of entities without a counterpart, if they are there."""
    if not (folder / "test_unlinked_ent1").exists():
        return None
    rows: tuple[list[int], list[int]] = [], []
    for part, side in product(parts, (0, 1)):
        table = read_table(
            folder / f"{part}_unlinked_ent{side + 1}", replace(options, separator="\t"), allow_empty=True
        )
        for number, (entity,) in enumerate(table.columns("id")):
            if entity not in indices[side]:
                raise table.error(number, f"unknown id: {entity!r} is in no triple of its graph; remove the line")
            rows[side].append(indices[side][entity])
    return np.array(rows[0], np.int64), np.array(rows[1], np.int64)
