"""``load_pair``: whatever the user has, as a ``KGPair``."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import networkx as nx
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg.bulk import without_collection
from geea_pyg.data import (
    ATTRIBUTE,
    ENTITY,
    Embedder,
    KGPair,
    complete_graph,
    embed_names,
    entity_index,
    from_networkx,
)
from geea_pyg.errors import InputError
from geea_pyg.io.benchmark import read_benchmark
from geea_pyg.io.features import attach_names, attach_vectors
from geea_pyg.io.frames import Frame, frame_table
from geea_pyg.io.graphs import GraphRows, graph_files
from geea_pyg.io.links import Indices, orient, read_links, resolve_links, table_links
from geea_pyg.io.mappings import IdPair
from geea_pyg.io.review import read_answers
from geea_pyg.options import ReadOptions

PathLike = str | os.PathLike[str]
Files = PathLike | Sequence[PathLike]
GraphSource: TypeAlias = PathLike | Frame | HeteroData | nx.Graph
LinkSource = PathLike | Frame | Tensor | Iterable[Sequence[object]]


@without_collection()
def load_pair(
    left: GraphSource,
    right: GraphSource | None = None,
    links: LinkSource | None = None,
    *,
    names: Files | None = None,
    images: Files | None = None,
    embedder: Embedder | None = None,
    review: Files | None = None,
    options: ReadOptions | None = None,
) -> KGPair:
    """Load two graphs and their known links, or, given one folder, a benchmark.

    Args:
        left, right: each a file, a folder of files, a data frame, a NetworkX graph or a ``HeteroData``.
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
    if right is not None:
        pair = _load_graphs(left, right, links, options)
    elif isinstance(left, str | os.PathLike) and links is None:
        pair = read_benchmark(Path(left), options)
    else:
        raise InputError("give two graphs with their links, or one benchmark folder, which has its own")
    notes = list(pair.notes)
    if names is not None:
        attach_names(pair.graphs, _paths(names), notes)
    if images is not None:
        attach_vectors(pair.graphs, "images", _paths(images), notes)
    if embedder is not None:
        embed_names(pair.graphs, embedder)
    if review is not None:
        indices = [entity_index(graph, blank=False) for graph in pair.graphs]
        pair = replace(pair, answers=read_answers(_paths(review), indices, options, notes))
        if not pair.is_benchmark:
            _check_answers_against_seeds(pair)
    left_keys, right_keys = (graph[ATTRIBUTE].num_nodes > 0 for graph in pair.graphs)
    if left_keys != right_keys:
        notes.append(f"only the {'left' if left_keys else 'right'} graph has attributes")
    if repeats := sum(len(rows) - len(rows.unique()) for rows in pair.links):
        notes.append(f"the links are not one-to-one: {repeats} name an entity again; all are kept")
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


def _load_graphs(left: GraphSource, right: GraphSource, links: LinkSource | None, options: ReadOptions) -> KGPair:
    notes: list[str] = []
    equalities: list[IdPair] = []
    graphs = [_load_graph(x, side, options, notes, equalities) for side, x in (("left", left), ("right", right))]
    indices = [entity_index(graph, blank=False) for graph in graphs]
    seeds = _load_links(links, indices, options, notes)
    offered: list[IdPair] = []
    if shared := indices[0].keys() & indices[1].keys():
        use = "they are seeds" if options.seed_same_ids else "they stay separate entities unless --seed-same-ids"
        notes.append(f"{len(shared)} ids occur in both graphs; {use}")
        offered += [(entity, entity) for entity in shared if options.seed_same_ids]
    if equalities:
        across = [(x, y) for x, y in orient(equalities, indices) if x in indices[0] and y in indices[1]]
        use = "are seeds" if options.seed_same_as else "become seeds with --seed-same-as"
        notes.append(f"held {len(equalities)} owl:sameAs out of the graphs; {len(across)} join the two, and {use}")
        offered += across if options.seed_same_as else []
    if offered:
        seeds = torch.cat([seeds, resolve_links(offered, indices, options, notes).to(seeds.device)], 1).unique(dim=1)
    return KGPair(graphs[0], graphs[1], seeds, notes=tuple(notes))


def _load_links(links: LinkSource | None, indices: Indices, options: ReadOptions, notes: list[str]) -> Tensor:
    if isinstance(links, Tensor):
        return links
    if isinstance(links, str | os.PathLike):
        return read_links(Path(links), indices, options, notes)
    if isinstance(links, Frame):
        return table_links(frame_table(links, Path("the links' data frame")), indices, options, notes)
    return resolve_links(() if links is None else links, indices, options, notes)


def _load_graph(
    source: GraphSource, side: str, options: ReadOptions, notes: list[str], equalities: list[IdPair]
) -> HeteroData:
    if isinstance(source, HeteroData):
        return complete_graph(source)
    if isinstance(source, nx.Graph):
        return from_networkx(source, options.relation_key)
    rows = GraphRows(options, notes)
    if isinstance(source, str | os.PathLike):
        for file in graph_files(path := Path(source)):
            rows.add_file(file)
    elif isinstance(source, Frame):
        rows.add_table(frame_table(source, path := Path(f"the {side} data frame")))
    else:
        raise InputError(
            f"a graph is a path, a data frame, a NetworkX graph or a HeteroData, got {type(source).__name__}"
        )
    equalities += rows.take_equalities()
    return rows.build(path, merge=True)


def _paths(files: Files) -> list[Path]:
    return [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
