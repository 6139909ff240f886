"""Entity names, or name vectors, from a JSON file."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch_geometric.data import HeteroData

from geea_pyg.data import ENTITY, entity_labels, object_array
from geea_pyg.errors import InputError
from geea_pyg.io.table import read_text

_FORMS = "use {id: name}, [[id, [words]], ...], {id: vector} or a list of vectors indexed by id"


def attach_names(graphs: Sequence[HeteroData], path: Path, notes: list[str]) -> None:
    """Set the graphs' ``labels`` from text, or their ``names`` from vectors.

    In the DBP15K id layout the ids are those of ``ent_ids_*``; elsewhere they are the entities' own.
    """
    entries = _read_entries(path)
    for side, graph in zip(("left", "right"), graphs, strict=True):
        store = graph[ENTITY]
        values = [entries.get(str(key)) for key in store.get("file_ids", store.ids)]
        known = [value for value in values if value]
        if not known:
            raise InputError(f"names no entity of the {side} graph; check that it belongs to this data", path)
        notes.append(f"{path.name}: names for {len(known)} of {len(values)} {side} entities")
        try:
            if isinstance(known[0], str) or isinstance(known[0][0], str):
                texts = [value if isinstance(value, str) else " ".join(value or ()) for value in values]
                labels = [text or label for text, label in zip(texts, entity_labels(graph), strict=True)]
                store.labels = object_array(labels)
            else:
                blank = [0.0] * len(known[0])
                store.names = torch.tensor([value or blank for value in values], dtype=torch.float32)
                store.names_mask = store.names.any(dim=1)
        except (TypeError, ValueError, KeyError) as error:
            raise InputError(f"the entries are not all names or all vectors of one width; {_FORMS}", path) from error


def _read_entries(path: Path) -> dict[str, Any]:
    try:
        data = json.loads(read_text(path)[0])
    except json.JSONDecodeError as error:
        raise InputError(f"not JSON ({error.msg}); {_FORMS}", path, error.lineno) from error
    if isinstance(data, dict):
        return data
    if not isinstance(data, list) or not all(isinstance(item, list) for item in data):
        raise InputError(f"not a table of names; {_FORMS}", path)
    keyed = all(len(item) == 2 and isinstance(item[1], list | str) for item in data)
    return {str(key): value for key, value in (data if keyed else enumerate(data))}
