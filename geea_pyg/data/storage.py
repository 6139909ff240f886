"""Graphs as plain tensors and JSON values, which load without running any code."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg.data.graph import ATTRIBUTE, ATTRIBUTES, ENTITY, TRIPLES, complete_graph, object_array
from geea_pyg.data.qualifiers import QUALIFIER_FIELDS

_STORES = {"entity": ENTITY, "attribute": ATTRIBUTE, "triples": TRIPLES, "attributes": ATTRIBUTES}


def pack_graph(graph: HeteroData, prefix: str) -> dict[str, Tensor | list[Any]]:
    """Every tensor and text column under the key ``prefix/store/name``. Ids that are no integers become text.

    Args:
        graph: The graph.
        prefix: What its keys start with.
    """
    columns = {f"{prefix}/graph/{name}": graph[name] for name in ("relation_ids", *QUALIFIER_FIELDS) if name in graph}
    for store, key in _STORES.items():
        columns |= {f"{prefix}/{store}/{name}": value for name, value in graph[key].items()}
    packed: dict[str, Tensor | list[Any]] = {}
    for name, value in columns.items():
        if isinstance(value, Tensor):
            packed[name] = value
        elif isinstance(value, np.ndarray | list):
            packed[name] = [item if type(item) in (str, int) else str(item) for item in value]
    return packed


def unpack_graph(packed: Mapping[str, Tensor | list[Any]], prefix: str) -> HeteroData:
    """The graph that :func:`pack_graph` packed.

    Args:
        packed: Its entries, perhaps among others, which are not read.
        prefix: What its keys start with.
    """
    graph = HeteroData()
    for key in packed:
        if key.startswith(f"{prefix}/"):
            value = packed[key]
            _, store, name = key.split("/", 2)
            column = value if isinstance(value, Tensor) else object_array(value)
            setattr(graph if store == "graph" else graph[_STORES[store]], name, column)
    return complete_graph(graph)
