"""Both graphs' names and attribute values, in one vocabulary."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg.data import ATTRIBUTE, ATTRIBUTES, ENTITY, TRIPLES, blank_mask, local_names, name_keys, own_names
from geea_pyg.data.readings import read_values
from geea_pyg.data.text import count_grams, count_items, fold, lexical_form, tf_idf, words
from geea_pyg.ops import expand_ranges, pointers, segment_rank
from geea_pyg.ops.sparse import unit_rows

NAME = "(name)"
_BLANK_DEPTH, _MOST_PER_ENTITY = 2, 200


class Cells(NamedTuple):
    """One graph's (entity, key, text) rows, sorted by entity. ``keys`` and ``texts`` spell the last two."""

    size: int
    entity: Tensor
    key: Tensor
    text: Tensor
    keys: list[str]
    texts: np.ndarray

    def of(self, entities: Tensor) -> tuple[Tensor, Tensor]:
        """The rows of these entities, and the position in ``entities`` that each belongs to."""
        position, row = expand_ranges(pointers(self.entity, self.size), entities)
        return row, position

    def only(self, rows: Tensor) -> "Cells":
        return self._replace(entity=self.entity[rows], key=self.key[rows], text=self.text[rows])


def collect_cells(graph: HeteroData, names: bool, attributes: bool) -> Cells:
    """Names from ids or given labels go under the key ``NAME``. An entity also holds the values of its blank nodes."""
    (entity, key), literals = graph[ATTRIBUTES].edge_index.cpu(), graph[ATTRIBUTES].literal
    keys, size = [*map(str, graph[ATTRIBUTE].ids), NAME], graph[ENTITY].num_nodes
    allowed = np.where(name_keys(graph) >= 0, names, attributes)[key.numpy()]
    texts = np.concatenate([literals[allowed], own_names(graph) if names else []], dtype=object)
    entity = torch.cat([entity[allowed], torch.arange(size * names, device="cpu")])
    key = torch.cat([key[allowed], key.new_full((size * names,), len(keys) - 1)])
    text = torch.from_numpy(np.flatnonzero(texts != ""))
    rows = torch.stack([entity[text], key[text], text])
    found = [rows]
    (head, tail), relation = graph[TRIPLES].edge_index.cpu(), graph[TRIPLES].edge_type.cpu()
    to_blank = blank_mask(graph).cpu()[tail].nonzero()[:, 0]
    for _ in range(_BLANK_DEPTH if len(to_blank) else 0):
        rows = rows[:, rows[0].argsort(stable=True)]
        rows = rows[:, segment_rank(torch.zeros_like(rows[0]), rows[0]) < _MOST_PER_ENTITY]
        edge, row = expand_ranges(pointers(rows[0], size), tail[to_blank])
        paths, path = torch.stack([relation[to_blank[edge]], rows[1, row]]).unique(dim=1, return_inverse=True)
        rows = torch.stack([head[to_blank[edge]], path + len(keys), rows[2, row]])
        keys += [f"{graph.relation_ids[step]} > {keys[rest]}" for step, rest in paths.T.tolist()]
        found.append(rows)
    rows = torch.cat(found, dim=1)
    rows = rows[:, rows[0].argsort(stable=True)]
    return Cells(size, rows[0], rows[1], rows[2], keys, texts)


def key_labels(cells: Cells) -> list[str]:
    steps = sorted({step for key in cells.keys for step in key.split(" > ")})
    label = dict(zip(steps, local_names(steps), strict=True))
    return [" > ".join(label[step] for step in key.split(" > ")) for key in cells.keys]


class Values:
    """The distinct texts of both sides' cells, each as a row of the matrices below.

    Attributes:
        value: per side, each cell's row.
        exact, rough: its readings, as in :func:`read_values`.
        grams, words: unit vectors. Without ``weighted``, they do not depend on the other texts.
        weight: from 0 to 1, how much it can tell: little if it is short or common.
    """

    def __init__(self, sides: Sequence[Cells], weighted: bool = True) -> None:
        self.sides = sides
        texts = pl.Series([lexical_form(text) for c in sides for text in c.texts[c.text.numpy()]], dtype=pl.String)
        distinct = texts.unique().sort()
        value = texts.rank("dense").cast(pl.Int64) - 1
        self.value = value.to_torch().split([len(cells.text) for cells in sides])
        repeats = np.bincount(value.to_numpy(), minlength=len(distinct))
        folded = fold(distinct.to_list())
        readings = read_values(folded)
        self.is_text = readings["is_text"].to_numpy()
        both = count_items(pl.concat([readings["exact"], readings["rough"]]))
        self.exact, self.rough = both[: len(distinct)], both[len(distinct) :]
        # Punctuation inside a code comes and goes: PS-LX350H, PSLX350H.
        spelt = words(folded.str.replace_all(r"\b[-/.'’]\b", ""))  # noqa: RUF001
        tokens = pl.select(pl.when(readings["is_text"]).then(words(folded)).otherwise(readings["exact"])).to_series()
        bags: list[csr_array] = [count_grams(spelt, (3,)), count_items(tokens)]
        self.grams, self.words = (unit_rows(tf_idf(bag, repeats) if weighted else bag) for bag in bags)
        # In bytes, since two Chinese characters say about as much as six letters.
        fullness = np.minimum(spelt.list.join("").str.len_bytes().to_numpy() / 6, 1)
        rarity = np.log((repeats.sum() + 20) / np.maximum(repeats, 2)) / np.log((repeats.sum() + 20) / 2)
        self.weight = (fullness * np.maximum(rarity, 0.1)).astype(np.float32)
