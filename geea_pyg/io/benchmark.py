"""Benchmark folders, in the DBP15K id layout, or that of OpenEA, DBP2.0 or MMKG."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io.delimited import read_delimited
from geea_pyg.io.edge_lists import add_edges, value_rows
from geea_pyg.io.facts import Facts
from geea_pyg.io.links import Indices, read_links
from geea_pyg.io.mmkg import read_mmkg
from geea_pyg.io.reading import Reading
from geea_pyg.io.shapes import Edges, Values
from geea_pyg.io.table import Table
from geea_pyg.io.tables import ATTRIBUTES, DanglingRows, Fold, GraphTables, PairTables
from geea_pyg.options import ReadOptions

_MARKERS = ("ent_ids_1", "rel_triples_1", "*_SameAsLink.txt")
_PARTS = ("train", "valid", "test")


def is_benchmark_folder(folder: Path) -> bool:
    """Whether a folder is in one of the benchmarks' layouts.

    Args:
        folder: The folder.
    """
    return any(any(folder.glob(marker)) for marker in _MARKERS)


def list_folder(folder: Path) -> str:
    """What a folder holds, for a message.

    Args:
        folder: The folder.
    """
    names = sorted(path.name + "/" * path.is_dir() for path in folder.iterdir()) if folder.is_dir() else []
    return f"found {', '.join(names[:30]) or 'no files'}{', ...' * (len(names) > 30)}"


def read_benchmark(folder: Path, options: ReadOptions) -> PairTables:
    """Read a benchmark with its gold links and official splits.

    Args:
        folder: Its folder.
        options: Overrides for the readers' rules.
    """
    if any(getattr(options, side + name) for side in ("", "left_", "right_") for name in ("id", "ignore", "only_type")):
        raise InputError(
            "a benchmark is read whole; --id, --ignore and --only-type are for your own two graphs", folder
        )
    reading = Reading(replace(options, separator=options.separator or "\t", links_header=False))
    if (folder / "ent_ids_1").exists():
        return _read_id_layout(folder, reading)
    if (folder / "rel_triples_1").exists():
        return _read_openea(folder, reading)
    if same_as := sorted(folder.glob("*_SameAsLink.txt")):
        return read_mmkg(same_as[0], reading)
    if not folder.exists():
        raise InputError("no such file or folder; check the path", folder)
    raise InputError(
        "not a benchmark folder, which holds ent_ids_1 (DBP15K), rel_triples_1 (OpenEA, DBP2.0) or *_SameAsLink.txt "
        f"(MMKG){f', but {list_folder(folder)}' * folder.is_dir()}; for your own data give both LEFT and RIGHT",
        folder,
    )


def _read_table(path: Path, reading: Reading, *, allow_empty: bool = False) -> Table:
    if not path.exists():
        raise InputError(f"is missing; {list_folder(path.parent)}", path)
    table = read_delimited(path, reading)
    if table.cells.is_empty() and not allow_empty:
        raise InputError("the file is empty; give one that holds at least one row", path, 1)
    return table


def _read_id_layout(folder: Path, reading: Reading) -> PairTables:
    reading.notes.append(f"{folder.name}: a benchmark in the DBP15K id layout")
    graphs = [_read_numbered_graph(folder, side, reading) for side in (1, 2)]
    indices = [{number: row for row, number in enumerate(graph.entities["file_id"])} for graph in graphs]
    if not (files := sorted(folder.glob("*_ent_ids"))):
        raise InputError(f"no links: add ill_ent_ids, or ref_ent_ids and sup_ent_ids; {list_folder(folder)}", folder)
    links = np.unique(np.hstack([read_links(path, indices, reading.options, []) for path in files]), axis=1)
    return PairTables(graphs[0], graphs[1], links, tuple(reading.notes), is_benchmark=True)


def _read_vocabulary(path: Path, reading: Reading) -> pl.DataFrame:
    table = _read_table(path, reading)
    names = table.select("id", "name", reading=reading).unique(["id", "name"], keep="first", maintain_order=True)
    for number, _, line in names.filter(~pl.col("id").is_first_distinct()).iter_rows():
        first = names.filter(pl.col("id") == number)["name"][0]
        raise table.error(line, f"the id {number} already stands for {first!r}; give each its own")
    return names


def _read_numbered_graph(folder: Path, side: int, reading: Reading) -> GraphTables:
    entities, facts = _read_vocabulary(folder / f"ent_ids_{side}", reading), Facts(reading)
    for twin in entities.filter(pl.col("name").is_duplicated())["name"]:
        raise InputError(f"{twin!r} has two ids; give each entity one", folder / f"ent_ids_{side}")
    table = _read_table(folder / f"triples_{side}", reading)
    triples = table.select("head", "relation", "tail", reading=reading)
    ends = triples.unpivot(["head", "tail"], index="line").filter(~pl.col("value").is_in(entities["id"].implode()))
    for line, _, number in ends.sort("line").iter_rows():
        raise table.error(line, f"unknown id: {number} is not in ent_ids_{side}; add it there or remove the line")
    triples = triples.with_columns(pl.col("head", "tail").replace_strict(entities["id"], entities["name"]))
    if (path := folder / f"rel_ids_{side}").exists():
        relations = _read_vocabulary(path, reading)
        triples = triples.with_columns(pl.col("relation").replace(relations["id"], relations["name"]))
    facts.add_entities(entities["name"])
    facts.add_triples(triples)
    attributes = ATTRIBUTES.to_frame()
    if (path := folder / f"attr_triples_{side}").exists():
        attributes = value_rows(Values(_read_table(path, reading, allow_empty=True)), facts)
    if (path := folder / f"training_attrs_{side}").exists():
        cells, is_owner = _read_table(path, reading, allow_empty=True).cells, pl.col("column") == 0
        keys = cells.filter(is_owner).join(cells.filter(~is_owner), "line")
        keys = keys.select(entity="text", key="text_right", value=pl.lit(""))
        attributes = pl.concat([attributes, keys.join(attributes, ["entity", "key"], "anti")])
    # These files are usually cut from a larger dump and name entities that the benchmark lacks.
    facts.add_attributes(attributes.filter(pl.col("entity").is_in(entities["name"].implode())))
    graph = facts.build(table.path)
    file_id = pl.col("id").replace_strict(entities["name"], entities["id"])
    return replace(graph, entities=graph.entities.with_columns(file_id=file_id))


def _read_openea(folder: Path, reading: Reading) -> PairTables:
    reading.notes.append(f"{folder.name}: a benchmark in the OpenEA layout")
    graphs = []
    for side in (1, 2):
        facts = Facts(reading)
        add_edges(facts, Edges(_read_table(folder / f"rel_triples_{side}", reading), 0, 1, 2))
        if (path := folder / f"attr_triples_{side}").exists():
            facts.add_attributes(value_rows(Values(_read_table(path, reading, allow_empty=True)), facts))
        graphs.append(facts.build(folder / f"rel_triples_{side}"))
    if graphs[0].entities["id"].str.contains(r"/E\d+$").all():
        reading.notes.append(f"{folder.name}: the ids hide the names, as in OpenEA v2.0; v1.1 shows them")
    indices = [graph.index() for graph in graphs]
    if not (folder / "ent_links").exists():
        raise InputError(f"no links: add ent_links; {list_folder(folder)}", folder)
    links = read_links(folder / "ent_links", indices, reading.options, [])
    places = {int(fold.name): fold for fold in sorted(folder.glob("721_5fold/[0-9]"))}
    places = {1: folder / "splits"} if (folder / "splits").is_dir() else places
    folds = {number: _read_split(place, indices, reading) for number, place in places.items()}
    dangling = _read_dangling(folder / "splits", _PARTS, indices, reading)
    return PairTables(graphs[0], graphs[1], links, tuple(reading.notes), True, folds, dangling)


def _read_split(folder: Path, indices: Indices, reading: Reading) -> Fold:
    train, val, test = (read_links(folder / f"{part}_links", indices, reading.options, []) for part in _PARTS)
    tested, labelled = (_read_dangling(folder, parts, indices, reading) for parts in (_PARTS[2:], _PARTS[:2]))
    return Fold(train, val, test, tested, labelled)


def _read_dangling(folder: Path, parts: Sequence[str], indices: Indices, reading: Reading) -> DanglingRows:
    """DBP2.0's lists of entities without a counterpart, if they are there."""
    if not (folder / "test_unlinked_ent1").exists():
        return None
    rows: tuple[list[int], list[int]] = [], []
    for part, side in product(parts, (0, 1)):
        table = _read_table(folder / f"{part}_unlinked_ent{side + 1}", reading, allow_empty=True)
        for entity, line in table.select("id", reading=reading).iter_rows():
            if entity not in indices[side]:
                raise table.error(line, f"unknown id: {entity!r} is in no triple of its graph; remove the line")
            rows[side].append(indices[side][entity])
    return np.array(rows[0], np.int64), np.array(rows[1], np.int64)
