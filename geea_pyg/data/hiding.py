"""Benchmarks with true dangling entities, made by deleting counterparts."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg.data.graph import ATTRIBUTE, ATTRIBUTES, ENTITY, TRIPLES
from geea_pyg.data.pair import KGPair, Split


class Reduced(NamedTuple):
    """A pair and its split after a deletion, and for each side the new row of every old entity, or -1."""

    pair: KGPair
    split: Split
    rows: tuple[Tensor, Tensor]


def subgraph(graph: HeteroData, keep: Tensor) -> HeteroData:
    """The masked entities alone. Nothing of the others stays, not even a relation or key that only they had."""
    new_row, size = keep.cumsum(0) - 1, len(keep)
    out = HeteroData()
    for name, column in graph[ENTITY].items():
        is_column = getattr(column, "shape", ())[:1] == (size,)
        out[ENTITY][name] = (
            column[keep if isinstance(column, Tensor) else keep.cpu().numpy()] if is_column else copy.copy(column)
        )
    out[ENTITY].num_nodes = int(keep.sum())

    whole = keep[graph[TRIPLES].edge_index].all(0)
    relations, out[TRIPLES].edge_type = graph[TRIPLES].edge_type[whole].unique(return_inverse=True)
    out[TRIPLES].edge_index = new_row[graph[TRIPLES].edge_index[:, whole]]
    out.relation_ids = graph.relation_ids[relations.cpu().numpy()]

    owner, key = graph[ATTRIBUTES].edge_index
    keys, key = key[keep[owner]].unique(return_inverse=True)
    out[ATTRIBUTE].ids, out[ATTRIBUTE].num_nodes = graph[ATTRIBUTE].ids[keys.cpu().numpy()], len(keys)
    out[ATTRIBUTES].edge_index = torch.stack([new_row[owner[keep[owner]]], key])
    out[ATTRIBUTES].literal = graph[ATTRIBUTES].literal[keep[owner].cpu().numpy()]
    return out


def delete_entities(pair: KGPair, split: Split, deleted: Sequence[Tensor], *, prune: bool = False) -> Reduced:
    """Remove the given left and right entities. Those that lose their only counterpart become dangling.

    Args:
        pair, split: the graphs and their links.
        deleted: the left and the right rows to remove.
        prune: also remove entities that are left without a triple, as a file of triples would.
    """
    graphs, rows = [], []
    for graph, gone in zip(pair.graphs, deleted, strict=True):
        keep, edges = torch.bincount(gone, minlength=graph[ENTITY].num_nodes) == 0, graph[TRIPLES].edge_index
        if prune:
            keep &= torch.bincount(edges[:, keep[edges].all(0)].flatten(), minlength=len(keep)) > 0
        graphs.append(subgraph(graph, keep))
        rows.append((keep.cumsum(0) - 1).where(keep, -1))

    def moved(links: Tensor) -> Tensor:
        return torch.stack([rows[0][links[0]], rows[1][links[1]]])

    train, val, test = (moved(links)[:, moved(links).ge(0).all(0)] for links in (split.train, split.val, split.test))
    links = torch.cat([train, val, test], dim=1)

    def dangling(old: Tensor, known: tuple[Tensor, Tensor] | None) -> tuple[Tensor, Tensor]:
        ends = [rows[side][torch.cat([old[side], known[side]]) if known else old[side]] for side in (0, 1)]
        left, right = (e[(e >= 0) & ~torch.isin(e, linked)].unique() for e, linked in zip(ends, links, strict=True))
        return left, right

    split = Split(
        train, val, test, dangling(split.test, split.dangling), dangling(split.seeds, split.labelled_dangling)
    )
    reduced = KGPair(graphs[0], graphs[1], links, pair.is_benchmark, dangling=split.dangling, notes=pair.notes)
    return Reduced(reduced, split, (rows[0], rows[1]))


def _draw_links(links: Tensor, share: float, seed: int) -> Tensor:
    order = torch.randperm(links.size(1), generator=torch.Generator().manual_seed(seed), device="cpu")
    return links[:, order[: round(share * links.size(1))]]


def synthesis_split(pair: KGPair, split: Split, share: float = 0.3, seed: int = 0) -> tuple[Reduced, Tensor]:
    """The GEEA paper's split (appendix C.1): the targets of a share of the test links go, with all their information.

    Also returns those links, as rows of ``pair``. The left rows do not change.

    Args:
        pair, split: the graphs and their links.
        share: of the test links, whose right ends are hidden.
        seed: the random seed.
    """
    hidden = _draw_links(split.test, share, seed)
    return delete_entities(pair, split, (hidden[0, :0], hidden[1])), hidden


def dangling_split(pair: KGPair, split: Split, share: float = 0.3, seed: int = 0, *, labelled: bool = False) -> Reduced:
    """Make dangling entities by deleting one end, left and right in turn, of some test links.

    Args:
        pair, split: the graphs and their links.
        share: of the links, which lose an end.
        seed: the random seed.
        labelled: break seeds too, which gives a detector dangling entities to learn from.
    """
    parts = (split.test, split.train, split.val) if labelled else (split.test,)
    broken = torch.cat([_draw_links(links, share, seed) for links in parts], dim=1)
    return delete_entities(pair, split, (broken[0, ::2], broken[1, 1::2]), prune=True)
