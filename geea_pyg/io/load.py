"""``load_pair``: whatever the user has, as a ``KGPair``."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import networkx as nx
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg.data import ATTRIBUTE, Embedder, KGPair, complete_graph, embed_names, entity_index, from_networkx
from geea_pyg.errors import InputError
from geea_pyg.io.benchmark import read_benchmark
from geea_pyg.io.features import FeatureFiles, PathLike, attach_names, attach_vectors
from geea_pyg.io.graphs import read_graph
from geea_pyg.io.links import read_links, resolve_links
from geea_pyg.options import ReadOptions

GraphSource: TypeAlias = PathLike | HeteroData | nx.Graph
LinkSource = PathLike | Tensor | Iterable[Sequence[object]]


def load_pair(
    left: GraphSource,
    right: GraphSource | None = None,
    links: LinkSource | None = None,
    *,
    names: FeatureFiles | None = None,
    images: FeatureFiles | None = None,
    embedder: Embedder | None = None,
    options: ReadOptions | None = None,
) -> KGPair:
    """Load two graphs and their known links, or, given one folder, a benchmark.

    Args:
        left, right: each a TSV or CSV file, a folder of them, a NetworkX graph or a ``HeteroData``.
        links: a two-column table, (left id, right id) pairs, or a ``[2, n]`` tensor of rows.
        names: names or name vectors by id, in one file or in a (left, right) pair of files.
        images: image vectors by id, likewise: npz, safetensors, JSON, or a pickle of NumPy arrays.
        embedder: any function from texts to vectors, such as ``SentenceEmbedder()``, to embed the names with.
        options: overrides for the table rules.

    Raises:
        InputError: with the file, line, cause and remedy.
    """
    options = options or ReadOptions()
    if right is not None:
        pair = _load_graphs(left, right, links, options)
    elif isinstance(left, str | os.PathLike) and links is None:
        pair = read_benchmark(Path(left), options)
    else:
        raise InputError("give two graphs with their links, or one benchmark folder, which has its own")
    notes = list(pair.notes)
    if names is not None:
        attach_names(pair.graphs, names, notes)
    if images is not None:
        attach_vectors(pair.graphs, "images", images, notes)
    if embedder is not None:
        embed_names(pair.graphs, embedder)
    left_keys, right_keys = (graph[ATTRIBUTE].num_nodes > 0 for graph in pair.graphs)
    if left_keys != right_keys:
        notes.append(f"only the {'left' if left_keys else 'right'} graph has attributes")
    if repeats := sum(len(rows) - len(rows.unique()) for rows in pair.links):
        notes.append(f"the links are not one-to-one: {repeats} name an entity again; all are kept")
    return replace(pair, notes=tuple(notes))


def _load_graphs(left: GraphSource, right: GraphSource, links: LinkSource | None, options: ReadOptions) -> KGPair:
    notes: list[str] = []
    graphs = [_load_graph(source, options, notes) for source in (left, right)]
    indices = [entity_index(graph) for graph in graphs]
    if shared := len(indices[0].keys() & indices[1].keys()):
        notes.append(f"{shared} ids occur in both graphs; they stay separate entities unless linked")
    if isinstance(links, str | os.PathLike):
        links = read_links(Path(links), indices, options, notes)
    elif not isinstance(links, Tensor):
        links = resolve_links(() if links is None else links, indices, options, notes)
    return KGPair(graphs[0], graphs[1], links, notes=tuple(notes))


def _load_graph(source: GraphSource, options: ReadOptions, notes: list[str]) -> HeteroData:
    if isinstance(source, HeteroData):
        return complete_graph(source)
    if isinstance(source, nx.Graph):
        return from_networkx(source)
    if isinstance(source, str | os.PathLike):
        return read_graph(Path(source), options, notes)
    raise InputError(f"a graph is a path, a NetworkX graph or a HeteroData, got {type(source).__name__}")
