"""The readers' tables as ``HeteroData``."""

import numpy as np
import polars as pl
import torch
from torch_geometric.data import HeteroData

from geea_pyg.data.graph import ENTITY, assemble_graph
from geea_pyg.data.pair import Dangling, KGPair, Split
from geea_pyg.io import GraphTables, PairTables
from geea_pyg.io.tables import DanglingRows


def graph_from_tables(tables: GraphTables) -> HeteroData:
    """A graph whose entities are in the tables' order, with everything else sorted by id.

    Args:
        tables: What a reader gave.
    """
    ids, triples, attributes = tables.entities["id"], tables.triples, tables.attributes
    relations, keys, values = (x.unique().sort() for x in (triples["relation"], attributes["key"], attributes["value"]))
    graph = assemble_graph(
        [vocabulary.to_numpy() for vocabulary in (ids, relations, keys, values)],
        [_rows(triples["head"], ids), _rows(triples["tail"], ids), _rows(triples["relation"], relations)],
        [_rows(attributes["entity"], ids), _rows(attributes["key"], keys), _rows(attributes["value"], values)],
    )
    if tables.entities["blank"].any():
        graph[ENTITY].blank = torch.tensor(tables.entities["blank"].to_numpy())
    if "file_id" in tables.entities:
        graph[ENTITY].file_ids = tables.entities["file_id"].to_numpy()
    return graph


def _rows(column: pl.Series, vocabulary: pl.Series) -> np.ndarray:
    numbered = vocabulary.to_frame("text").with_row_index()
    return column.to_frame("text").join(numbered, "text", "left", maintain_order="left")["index"].to_numpy().astype(int)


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
