"""The ``HeteroData`` schema of one knowledge graph.

===================================  ===================================================================
``graph["entity"]``                  ``ids``; optional ``labels``, ``blank``; features ``k`` with ``k_mask``
``graph["entity", "to", "entity"]``  ``edge_index`` (head, tail) and ``edge_type``
``graph.relation_ids``               the user's id of each ``edge_type``
``graph["attribute"]``               ``ids``, one per attribute key
``graph["entity", "has", "attribute"]``  ``edge_index`` and ``literal``, the value as text
===================================  ===================================================================

Edges may have qualifiers too; see :mod:`geea_pyg.data.qualifiers`.
Text is held in NumPy object arrays, which ``.to(device)`` passes over at no cost.
"""

import copy
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import count
from operator import itemgetter
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg import io
from geea_pyg.errors import InputError

ENTITY = "entity"
ATTRIBUTE = "attribute"
TRIPLES = (ENTITY, "to", ENTITY)
ATTRIBUTES = (ENTITY, "has", ATTRIBUTE)

Triple = Sequence[Any]


def object_array(items: Collection[Any]) -> np.ndarray:
    """A one-dimensional array of the items, even when they are tuples.

    Args:
        items: Ids, texts or anything else.
    """
    return np.fromiter(items, dtype=object, count=len(items))


def build_graph(
    triples: Sequence[Triple], attributes: Sequence[Triple] = (), entities: Iterable[Hashable] = ()
) -> HeteroData:
    """A graph from (head, relation, tail) and (entity, key, value) rows, plus entities that have neither.

    Exact repeats are dropped and everything is sorted by id, so the order of the rows never matters.

    Args:
        triples: The edges.
        attributes: The values, which become text.
        entities: Further entities.

    >>> graph = build_graph([("Oslo", "capital of", "Norway")], [("Oslo", "founded", "1040")])
    >>> graph["entity"].ids.tolist()
    ['Norway', 'Oslo']
    """

    def column(rows: Sequence[Triple], position: int) -> list[Any]:
        return list(map(itemgetter(position), rows))

    heads, relations, tails = (column(triples, position) for position in range(3))
    owners, keys, values = (column(attributes, position) for position in range(3))
    entity_ids, (head, tail, owner, _) = _number(heads, tails, owners, list(entities))
    relation_ids, (relation,) = _number(relations)
    key_ids, (key,) = _number(keys)
    literals, (value,) = _number(list(map(str, values)))
    rows = _distinct(owner, key, value)
    return assemble_graph(
        (entity_ids, relation_ids, key_ids), _distinct(head, tail, relation), rows[:2], literals[rows[2]]
    )


def assemble_graph(
    vocabularies: Sequence[np.ndarray], triples: np.ndarray, attributes: np.ndarray, literals: np.ndarray
) -> HeteroData:
    """A graph from numbered rows that are sorted and distinct.

    Args:
        vocabularies: The entity ids, relation ids and attribute keys that the numbers stand for.
        triples: ``[3, n]`` head, tail and relation.
        attributes: ``[2, m]`` entity and key.
        literals: The ``m`` values.
    """
    (entity_ids, relation_ids, key_ids), (head, tail, relation), (owner, key) = vocabularies, triples, attributes
    graph = HeteroData()
    graph[ENTITY].num_nodes, graph[ENTITY].ids = len(entity_ids), entity_ids
    graph[ATTRIBUTE].num_nodes, graph[ATTRIBUTE].ids = len(key_ids), key_ids
    graph[TRIPLES].edge_index = torch.from_numpy(np.stack([head, tail]))
    graph[TRIPLES].edge_type = torch.from_numpy(relation.copy())
    graph.relation_ids = relation_ids
    graph[ATTRIBUTES].edge_index = torch.from_numpy(np.stack([owner, key]))
    graph[ATTRIBUTES].literal = literals
    return graph


def _number(*columns: list[Any]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The sorted vocabulary of the columns, and each column as indices into it."""
    index: dict[Any, int] = defaultdict(count().__next__)  # Numbers each new item, so that one pass is enough.
    codes = [np.fromiter(map(index.__getitem__, column), np.int64, len(column)) for column in columns]
    texts = list(map(str, index))
    order = np.array(sorted(range(len(texts)), key=texts.__getitem__), np.int64)
    place = order.argsort()
    return object_array(index)[order], [place[column] for column in codes]


def _distinct(*columns: np.ndarray) -> np.ndarray:
    rows = np.stack(columns)[:, np.lexsort(columns[::-1])]
    return rows[:, np.diff(rows, prepend=-1).any(axis=0)]


def complete_graph(graph: HeteroData) -> HeteroData:
    """A checked shallow copy of a user's ``HeteroData``, with the optional parts of the schema filled in.

    Args:
        graph: A graph with at least the edge store ``(entity, to, entity)``.
    """
    if TRIPLES not in graph.edge_types or "edge_index" not in graph[TRIPLES]:
        raise InputError(f"a HeteroData needs the edge store {TRIPLES}; this one has {graph.edge_types}")
    if others := set(graph.edge_types) - {TRIPLES, ATTRIBUTES}:
        raise InputError(f"put all relations in {TRIPLES}, told apart by edge_type; found {sorted(others)}")
    graph = copy.copy(graph)
    entities, triples = graph[ENTITY], graph[TRIPLES]
    edges = triples.edge_index
    if "ids" in entities:
        entities.num_nodes = len(entities.ids)
    elif not entities.can_infer_num_nodes:
        entities.num_nodes = _count(edges)
    if edges.numel() and not 0 <= edges.min() <= edges.max() < entities.num_nodes:
        raise InputError(f"edge_index points outside the graph's {entities.num_nodes} entities")
    if "edge_type" not in triples:
        triples.edge_type = edges.new_zeros(edges.size(1))
    if ATTRIBUTES not in graph.edge_types:
        graph[ATTRIBUTES].edge_index = edges.new_zeros((2, 0))
    keys = graph[ATTRIBUTES].edge_index[1]
    entities.ids = object_array(entities.get("ids", range(entities.num_nodes)))
    graph.relation_ids = object_array(getattr(graph, "relation_ids", range(_count(triples.edge_type))))
    graph[ATTRIBUTE].ids = object_array(graph[ATTRIBUTE].get("ids", range(_count(keys))))
    graph[ATTRIBUTE].num_nodes = len(graph[ATTRIBUTE].ids)
    graph[ATTRIBUTES].literal = object_array(graph[ATTRIBUTES].get("literal", [""] * len(keys)))
    return graph


def _count(index: Tensor) -> int:
    return int(index.max()) + 1 if index.numel() else 0


def blank_mask(graph: HeteroData) -> Tensor:
    """Which entities carry evidence but are never linked: blank nodes, and those that ``only_type`` rules out.

    Args:
        graph: A graph.
    """
    return graph[ENTITY].get("blank", graph[TRIPLES].edge_index.new_zeros(graph[ENTITY].num_nodes, dtype=torch.bool))


def entity_index(graph: HeteroData, blank: bool = True) -> dict[str, int]:
    """Each entity's row, by its id as text.

    Args:
        graph: A graph.
        blank: Include the blank nodes.
    """
    ids = graph[ENTITY].ids
    index = {str(entity): row for row, entity in enumerate(ids)}
    if len(index) < len(ids):
        twin = next(entity for row, entity in enumerate(ids) if index[str(entity)] != row)
        raise InputError(f"two entities have the id {str(twin)!r} once written as text; rename one")
    for entity in () if blank else ids[blank_mask(graph).cpu().numpy()]:
        del index[entity]
    return index


def dense_features(graph: HeteroData) -> dict[str, tuple[Tensor, Tensor]]:
    """The entity store's float matrices by name, each with the mask of the entities that have one.

    Args:
        graph: A graph.
    """
    store = graph[ENTITY]
    return {
        name: (x, store.get(f"{name}_mask", x.new_ones(len(x), dtype=torch.bool)))
        for name, x in store.items()
        if isinstance(x, Tensor) and x.dim() == 2 and x.is_floating_point()
    }


def graph_counts(graph: HeteroData) -> dict[str, int]:
    """How many distinct things of each kind a graph holds.

    Args:
        graph: A graph.
    """
    return {
        "entities": graph[ENTITY].num_nodes,
        "relation_triples": graph[TRIPLES].edge_index.size(1),
        "relations": len(graph.relation_ids),
        "attribute_triples": graph[ATTRIBUTES].edge_index.size(1),
        "attributes": graph[ATTRIBUTE].num_nodes,
    }


def graph_identity(graph: HeteroData) -> dict[str, int | str]:
    """The counts, and a hash of the ids, triples, attribute keys and dense features.

    Args:
        graph: A graph.
    """
    triples, vectors = graph[TRIPLES], [x for feature in dense_features(graph).values() for x in feature]
    columns = graph[ENTITY].ids, triples.edge_index, triples.edge_type, graph[ATTRIBUTES].edge_index, *vectors
    return {**graph_counts(graph), "content": digest(*columns)}


def digest(*columns: Tensor | Iterable[object]) -> str:
    """A hash of tensors and of columns of text.

    Args:
        *columns: Tensors of any dtype, or anything else to hash as text.
    """
    return io.digest(*(_bytes(x) if isinstance(x, Tensor) else x for x in columns))


def _bytes(tensor: Tensor) -> np.ndarray:
    # An empty tensor counts as contiguous whatever its strides, yet cannot be viewed as bytes.
    return tensor.detach().cpu().flatten().contiguous().view(torch.uint8).numpy() if tensor.numel() else np.zeros(0)
