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
    place = _by_slot_and_value(owner * len(keys) + key, attributes["value"])
    graph = assemble_graph(
        [tables.ids, relations.to_numpy(), keys.to_numpy()],
        np.stack(edges)[:, order],
        np.stack([owner[place], key[place]]),
        attributes["value"].to_numpy()[place],
    )
    if (hidden := tables.entities["blank"] | ~tables.entities["wanted"]).any():
        graph[ENTITY].blank = torch.tensor(hidden.to_numpy())
    if "file_id" in tables.entities:
        graph[ENTITY].file_ids = tables.entities["file_id"].to_numpy()
    if len(tables.qualifiers):
        edge = triples[order].with_row_index("edge")
        set_qualifiers(graph, tables.qualifiers.join(edge, ["head", "relation", "tail"]))
    return graph


def _by_slot_and_value(slots: np.ndarray, values: pl.Series) -> np.ndarray:
    """The order of the attributes. Sorting all values would be slow, and only those that share a slot need it."""
    place = slots.argsort()
    is_tied = np.diff(slots[place]) == 0
    if len(tied := np.union1d(is_tied.nonzero()[0], is_tied.nonzero()[0] + 1)):
        rows = pl.DataFrame({"row": place[tied], "slot": slots[place[tied]], "value": values.gather(place[tied])})
        place[tied] = rows.sort("slot", "value")["row"].to_numpy()
    return place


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
