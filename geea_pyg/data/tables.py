"""The readers' tables as ``HeteroData``."""

import numpy as np
import polars as pl
import torch
from torch_geometric.data import HeteroData

from geea_pyg.data.graph import ENTITY, assemble_graph
from geea_pyg.data.pair import Dangling, KGPair, Split
from geea_pyg.data.qualifiers import set_qualifiers
from geea_pyg.io import GraphTables, PairTables
from geea_pyg.io.tables import DanglingRows

# Up to this size of a vocabulary, an enum is faster than a join.
_FEW = 10_000


def graph_from_tables(tables: GraphTables) -> HeteroData:
    """A graph whose entities are in the tables' order, with everything else sorted by id.

    Args:
        tables: What a reader gave.
    """
    ids, triples, attributes = tables.entities["id"], tables.triples, tables.attributes
    relations, keys = triples["relation"].unique().sort(), attributes["key"].unique().sort()
    owner, key = _rows(attributes["entity"], ids), _rows(attributes["key"], keys)
    edges = [_rows(triples["head"], ids), _rows(triples["tail"], ids), _rows(triples["relation"], relations)]
    order = np.lexsort(edges[::-1])
    # Sorting all values would take longer than reading them, and only those under one key of one entity need it.
    slots = pl.DataFrame({"slot": owner * len(keys) + key, "value": attributes["value"]})
    rows = slots.select(pl.arg_sort_by("slot", "value") if _repeats(slots["slot"]) else pl.col("slot").arg_sort())
    place = rows.to_series().to_numpy()
    graph = assemble_graph(
        [vocabulary.to_numpy() for vocabulary in (ids, relations, keys)],
        np.stack(edges)[:, order],
        np.stack([owner[place], key[place]]),
        attributes["value"].gather(place).to_numpy(),
    )
    if (hidden := tables.entities["blank"] | ~tables.entities["wanted"]).any():
        graph[ENTITY].blank = torch.tensor(hidden.to_numpy())
    if "file_id" in tables.entities:
        graph[ENTITY].file_ids = tables.entities["file_id"].to_numpy()
    if len(tables.qualifiers):
        edge = triples[order].with_row_index("edge")
        set_qualifiers(graph, tables.qualifiers.join(edge, ["head", "relation", "tail"]))
    return graph


def _repeats(numbers: pl.Series) -> bool:
    return bool((np.diff(np.sort(numbers.to_numpy())) == 0).any())


def _rows(column: pl.Series, vocabulary: pl.Series) -> np.ndarray:
    """Each text's position in the vocabulary. A run of one text is looked up once."""
    if len(vocabulary) < _FEW:
        return column.cast(pl.Enum(vocabulary)).to_physical().to_numpy().astype(np.int64)
    runs = column.rle().struct.unnest()
    rows = runs.join(vocabulary.to_frame("value").with_row_index(), "value", "left", maintain_order="left")
    return rows["index"].to_numpy().astype(np.int64).repeat(rows["len"].to_numpy())


def pair_from_tables(tables: PairTables) -> KGPair:
    """A pair of graphs.

    Args:
        tables: What ``io.read_pair`` gave.
    """

    def tensors(rows: DanglingRows) -> Dangling:
        return rows and (torch.from_numpy(rows[0]), torch.from_numpy(rows[1]))

    folds = {}
    for number, fold in tables.folds.items():
        train, val, test = map(torch.from_numpy, (fold.train, fold.val, fold.test))
        folds[number] = Split(train, val, test, tensors(fold.dangling), tensors(fold.labelled_dangling))
    left, right, links = graph_from_tables(tables.left), graph_from_tables(tables.right), torch.from_numpy(tables.links)
    return KGPair(left, right, links, tables.is_benchmark, folds, tensors(tables.dangling), tables.notes)
