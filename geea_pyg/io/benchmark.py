"""Benchmark folders, in the DBP15K id layout or the OpenEA layout."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import torch
from torch_geometric.data import HeteroData

from geea_pyg.data import ENTITY, KGPair, Split, entity_index, object_array
from geea_pyg.errors import InputError
from geea_pyg.io.graphs import GraphRows
from geea_pyg.io.links import read_links
from geea_pyg.io.table import read_table
from geea_pyg.options import ReadOptions


def read_benchmark(folder: Path, options: ReadOptions) -> KGPair:
    options = replace(options, table="triples", header=False, links_header=False)
    if (folder / "ent_ids_1").exists():
        return _read_id_layout(folder, options)
    if (folder / "rel_triples_1").exists():
        return _read_openea(folder, options)
    if not folder.exists():
        raise InputError("no such file or folder; check the path", folder)
    raise InputError(
        "not a benchmark folder, which holds ent_ids_1 (DBP15K layout) or rel_triples_1 (OpenEA layout); "
        "for your own data give both LEFT and RIGHT",
        folder,
    )


def _read_id_layout(folder: Path, options: ReadOptions) -> KGPair:
    notes = [f"{folder.name}: a benchmark in the DBP15K id layout"]
    graphs = [_read_numbered_graph(folder, side, options, notes) for side in (1, 2)]
    indices = [{number: row for row, number in enumerate(graph[ENTITY].file_ids)} for graph in graphs]
    files = sorted(folder.glob("*_ent_ids"))
    if not files:
        raise InputError("no links: add ill_ent_ids, or ref_ent_ids and sup_ent_ids", folder)
    links = torch.cat([read_links(path, indices, options, []) for path in files], dim=1).unique(dim=1)
    return KGPair(graphs[0], graphs[1], links, is_benchmark=True, notes=tuple(notes))


def _read_vocabulary(path: Path, options: ReadOptions) -> dict[str, str]:
    table = read_table(path, options)
    names: dict[str, str] = {}
    for row, (number, name) in enumerate(table.columns("id", "name")):
        if names.setdefault(number, name) != name:
            raise table.error(row, f"the id {number} already stands for {names[number]!r}; give each its own")
    return names


def _read_numbered_graph(folder: Path, side: int, options: ReadOptions, notes: list[str]) -> HeteroData:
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
    graph[ENTITY].file_ids = object_array([numbers[name] for name in graph[ENTITY].ids])
    return graph


def _read_openea(folder: Path, options: ReadOptions) -> KGPair:
    notes = [f"{folder.name}: a benchmark in the OpenEA layout"]
    graphs = []
    for side in (1, 2):
        rows = GraphRows(options, notes)
        rows.add_file(folder / f"rel_triples_{side}")
        if (path := folder / f"attr_triples_{side}").exists():
            rows.add_file(path)
        graphs.append(rows.build(folder / f"rel_triples_{side}"))
    indices = [entity_index(graph) for graph in graphs]
    links = read_links(folder / "ent_links", indices, options, [])
    folds = {}
    for fold in sorted(folder.glob("721_5fold/[0-9]")):
        train, val, test = (
            read_links(fold / f"{part}_links", indices, options, []) for part in ("train", "valid", "test")
        )
        folds[int(fold.name)] = Split(train, val, test)
    return KGPair(graphs[0], graphs[1], links, is_benchmark=True, folds=folds, notes=tuple(notes))
