"""Names and vectors from files, attached to the entities by id."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch_geometric.data import HeteroData

from geea_pyg.data.graph import ENTITY, object_array
from geea_pyg.data.names import entity_labels
from geea_pyg.errors import InputError
from geea_pyg.io.files import read_text
from geea_pyg.io.json_files import check_json_nesting
from geea_pyg.io.vectors import read_vectors, stack_vectors

Entries = dict[str, Any]

_FORMS = "use {id: name}, [[id, [words]], ...], {id: vector} or a list of vectors indexed by id"


def attach_vectors(graphs: Sequence[HeteroData], name: str, paths: Sequence[Path], notes: list[str]) -> None:
    """Set the dense feature ``name``, and its mask.

    Args:
        graphs: The two graphs, which are changed.
        name: The feature's name.
        paths: One file for both graphs, or one for each.
        notes: Gets what was found.
    """
    for graph, entries, keys, path in _by_side(graphs, name, paths, read_vectors, notes):
        graph[ENTITY][name], graph[ENTITY][f"{name}_mask"] = map(torch.from_numpy, stack_vectors(entries, keys, path))


def attach_names(graphs: Sequence[HeteroData], paths: Sequence[Path], notes: list[str]) -> None:
    """Set the graphs' ``labels`` from text, or their ``names`` from vectors.

    Args:
        graphs: The two graphs, which are changed.
        paths: One file for both graphs, or one for each.
        notes: Gets what was found.
    """
    for graph, entries, keys, path in _by_side(graphs, "names", paths, _read_names, notes):
        texts = [entries.get(key, "") for key in keys]
        if all(isinstance(text, str) for text in texts):
            labels = [text or label for text, label in zip(texts, entity_labels(graph), strict=True)]
            graph[ENTITY].labels = object_array(labels)
        else:
            graph[ENTITY].names, graph[ENTITY].names_mask = map(torch.from_numpy, stack_vectors(entries, keys, path))


def _by_side(
    graphs: Sequence[HeteroData], name: str, paths: Sequence[Path], read: Callable[[Path], Entries], notes: list[str]
) -> Iterator[tuple[HeteroData, Entries, list[str], Path]]:
    """In the DBP15K id layout the ids are those of ``ent_ids_*``; elsewhere they are the entities' own."""
    if len(paths) not in (1, 2):
        raise InputError(f"give one file of {name} for both graphs, or one for each; got {len(paths)}")
    tables = [read(path) for path in paths]
    keys = [list(map(str, graph[ENTITY].get("file_ids", graph[ENTITY].ids))) for graph in graphs]
    if len(paths) == 1 and (both := tables[0].keys() & keys[0] & set(keys[1])):
        message = f"the id {min(both)!r} is in both graphs, so its entry is ambiguous; give one file for each graph"
        raise InputError(message, paths[0])
    for side, graph, ids, at in zip(("left", "right"), graphs, keys, (0, -1), strict=True):
        known = sum(key in tables[at] for key in ids)
        if not known:
            raise InputError(f"names no entity of the {side} graph; check that it belongs to this data", paths[at])
        notes.append(f"{paths[at].name}: {name} for {known} of {len(ids)} {side} entities")
        yield graph, tables[at], ids, paths[at]


def _read_names(path: Path) -> Entries:
    if path.suffix.lower() != ".json":
        return read_vectors(path)
    check_json_nesting(text := read_text(path)[0], path)
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"not JSON ({error.msg}); {_FORMS}", path, error.lineno) from error
    if isinstance(data, list) and all(isinstance(item, list) for item in data):
        keyed = all(len(item) == 2 and isinstance(item[1], list | str) for item in data)
        data = {str(key): value for key, value in (data if keyed else enumerate(data))}
    if not isinstance(data, dict):
        raise InputError(f"not a table of names; {_FORMS}", path)
    return {key: " ".join(value) if _is_words(value) else value for key, value in data.items() if value}


def _is_words(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(word, str) for word in value)
