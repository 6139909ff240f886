"""``load_pair``: whatever the user has, as a ``KGPair``."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import networkx as nx
import torch
from torch import Tensor
from torch_geometric.data import Data, HeteroData

from geea_pyg.bulk import without_collection
from geea_pyg.data.answers import Answers
from geea_pyg.data.checking import as_graph
from geea_pyg.data.features import attach_names, attach_vectors
from geea_pyg.data.graph import ATTRIBUTE, ENTITY, entity_index
from geea_pyg.data.names import Embedder, embed_names
from geea_pyg.data.nx import read_networkx
from geea_pyg.data.pair import KGPair
from geea_pyg.data.tables import graph_from_tables, pair_from_tables
from geea_pyg.errors import InputError
from geea_pyg.io import Frame, Reading, check_wishes, pair_notes, read_answers, read_graph, read_pair, read_seeds
from geea_pyg.io.pair import LinkSource, PathLike
from geea_pyg.options import ReadOptions

Files = PathLike | Sequence[PathLike]
GraphSource: TypeAlias = PathLike | Frame | HeteroData | Data | nx.Graph


@without_collection()
def load_pair(
    left: GraphSource,
    right: GraphSource | None = None,
    links: LinkSource | Tensor | None = None,
    *,
    names: Files | None = None,
    images: Files | None = None,
    embedder: Embedder | None = None,
    review: Files | None = None,
    options: ReadOptions | None = None,
) -> KGPair:
    """Load two graphs and their known links, or, given one folder, a benchmark.

    Args:
        left: a file, a folder or zip file of files, a data frame, a NetworkX graph, a ``HeteroData`` or a ``Data``.
        right: the other graph, likewise.
        links: a file, a two-column data frame, (left id, right id) pairs, or a ``[2, n]`` tensor of rows.
        names: names or name vectors by id, in one file or in a (left, right) pair of files.
        images: image vectors by id, likewise: npz, safetensors, JSON, or a pickle of NumPy arrays.
        embedder: any function from texts to vectors, such as ``SentenceEmbedder()``, to embed the names with.
        review: one ``review.tsv`` or several, with yes or no in the column ``answer``.
        options: overrides for the readers' rules.

    Raises:
        InputError: with the file, line, cause and remedy.
    """
    options = options or ReadOptions()
    if right is None:
        pair = pair_from_tables(read_pair(left, None, links, options))
    else:
        pair = _load_graphs((left, right), links, options)
    notes = list(pair.notes)
    if names is not None:
        attach_names(pair.graphs, _paths(names), notes)
    if images is not None:
        attach_vectors(pair.graphs, "images", _paths(images), notes)
    if embedder is not None:
        embed_names(pair.graphs, embedder)
    if review is not None:
        indices = [entity_index(graph, blank=False) for graph in pair.graphs]
        pair = replace(pair, answers=Answers.from_marks(read_answers(_paths(review), indices, options, notes)))
        if not pair.is_benchmark:
            _check_answers_against_seeds(pair)
    return replace(pair, notes=tuple(notes))


def _check_answers_against_seeds(pair: KGPair) -> None:
    (left, right), ids = pair.links, [graph[ENTITY].ids for graph in pair.graphs]
    for answer, links in (("yes", pair.answers.yes), ("no", pair.answers.no)):
        for x, y in links.T.tolist():
            is_seed, is_taken = ((left == x) & (right == y)).any(), ((left == x) | (right == y)).any()
            if (is_taken and not is_seed) if answer == "yes" else is_seed:
                raise InputError(
                    f"the review answers {answer} to {ids[0][x]!r} = {ids[1][y]!r}, which contradicts the seeds; "
                    "correct one of the two"
                )


def _load_graphs(sources: Sequence[GraphSource], links: LinkSource | Tensor | None, options: ReadOptions) -> KGPair:
    notes: list[str] = []
    graphs, indices, read, readings = [], [], [], [Reading(options, notes, side) for side in (0, 1)]
    for source, reading, side in zip(sources, readings, ("left", "right"), strict=True):
        if not isinstance(source, HeteroData | Data | nx.Graph):
            read.append(read_graph(source, reading))
            graphs.append(graph_from_tables(read[-1]))
            indices.append(read[-1].index())
            continue
        if reading.wishes("ignore") or reading.wishes("only_type"):
            raise InputError("ignore and only_type apply to files and data frames; filter a graph object yourself")
        is_networkx = isinstance(source, nx.Graph)
        graphs.append(read_networkx(source, reading) if is_networkx else as_graph(source, side))
        indices.append(entity_index(graphs[-1], blank=False))
    check_wishes(readings)
    seeds = torch.from_numpy(read_seeds(None if isinstance(links, Tensor) else links, indices, read, options, notes))
    if isinstance(links, Tensor):
        seeds = torch.cat([links, seeds.to(links.device)], dim=1).unique(dim=1) if seeds.numel() else links
    pair = KGPair(graphs[0], graphs[1], seeds)
    notes += pair_notes([graph[ATTRIBUTE].num_nodes > 0 for graph in graphs], seeds.cpu().numpy())
    return replace(pair, notes=tuple(notes))


def _paths(files: Files) -> list[Path]:
    return [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
