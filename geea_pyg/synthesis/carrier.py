"""What an entity's own triples suggest about its missing counterpart, when carried over through the alignment."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg.data import (
    ATTRIBUTE,
    ATTRIBUTES,
    ENTITY,
    TRIPLES,
    Candidates,
    KGPair,
    directed_triples,
    pair_key,
    split_key,
)
from geea_pyg.ops import segment_rank
from geea_pyg.ops.sparse import entries, largest, look_up, matrix, row_sums, scale

# Paths through larger hubs say next to nothing, and would make the products dense.
_HUB = 300
_PEERS, _KEYS_PER_KEY = 20, 12

Clues = dict[str, csr_array]


class Arcs:
    """A graph's directed triples as matrices.

    Attributes:
        edges: entities x entities. relations: entities x their relations. keys: entities x their attribute keys.
        fans: entities x the relations that lead to them, counted.
    """

    def __init__(self, graph: HeteroData, hidden: Tensor | None = None) -> None:
        size, ends = graph[ENTITY].num_nodes, graph[TRIPLES].edge_index
        keep = ends[0] != ends[1] if hidden is None else (ends[0] != ends[1]) & ~torch.isin(ends, hidden).any(0)
        self.head, self.relation, self.tail, count = directed_triples(graph, keep)
        self.edges = matrix(self.head, self.tail, (size, size))
        self.degree = row_sums(self.edges)
        self.relations = matrix(self.head, self.relation, (size, count))
        self.fans = matrix(self.tail, self.relation, (size, count), torch.ones(len(self.tail)))
        owner, key = graph[ATTRIBUTES].edge_index
        self.keys = matrix(owner, key, (size, graph[ATTRIBUTE].num_nodes))
        self.of_head = matrix(self.head, torch.arange(len(self.head)), (size, len(self.head)))
        self.onward = scale(self.edges, (self.degree <= _HUB) / np.sqrt(self.degree + 1))
        self.onward.eliminate_zeros()


class Carried(NamedTuple):
    """Per proposed neighbour: the source's relations that lead to it, with beliefs, and the best such arc or -1."""

    relations: csr_array
    arc: Tensor


class Carrier:
    """Carries entities of one graph over to the graph on ``side``.

    Args:
        beliefs: entity pairs with their probabilities.
        shares: per pair of a source and a target relation, how often the first reappears as the second.
        hidden: target entities to do without, so that their sources fare as if they were dangling.
    """

    def __init__(self, pair: KGPair, beliefs: Candidates, shares: Candidates, side: int, hidden: Tensor) -> None:
        self.source, self.target = source, target = Arcs(pair.graphs[1 - side]), Arcs(pair.graphs[side], hidden)
        beliefs = beliefs[~torch.isin(beliefs.links[side], hidden)]
        self.beliefs = matrix(
            beliefs.links[1 - side], beliefs.links[side], (len(source.degree), len(target.degree)), beliefs.score
        )
        self.shares = matrix(shares.left, shares.right, (source.fans.shape[1], target.fans.shape[1]), shares.score)
        self.survival = torch.from_numpy(row_sums(self.shares).clip(max=1))
        self._surviving = matrix(source.head, source.tail, source.edges.shape, self.survival[source.relation])

        sure = csr_array(self.beliefs > 0.5).astype(np.float32)
        expected = csr_array(sure.T @ source.edges @ sure)
        twins = csr_array(target.edges * expected)
        self._novel = csr_array(target.edges - twins.minimum(1))
        self.about_targets = {
            "degree": np.log1p(target.degree),
            "aligned": row_sums(self.beliefs.T),
            "keeps edges": (row_sums(twins) + 0.5) / (row_sums(expected) + 1),
            "adds edges": np.log1p(row_sums(self._novel)),
        }
        together = csr_array(source.keys.T @ sure @ target.keys)
        chances, frequency = source.keys.T @ row_sums(sure), target.keys.T @ row_sums(sure.T)
        self._key_shares = largest(scale(together, 1 / (chances + 2)), 4 * _KEYS_PER_KEY)
        self._key_twins = largest(scale(together, (chances + 2) ** -0.5, (frequency + 2) ** -0.5), _KEYS_PER_KEY)

    def neighbours(self, sources: Tensor) -> Clues:
        """Sources x target entities: by how much each kind of path leads there."""
        source, target, rows = self.source, self.target, sources.numpy()
        carried = source.edges[rows] @ self.beliefs
        closure = carried @ target.onward
        # Entities that already have the carried neighbours show what else such an entity has.
        peers = largest(scale(closure, columns=(target.degree + 3) ** -0.5), _PEERS).power(2)
        peers = scale(peers, 1 / (row_sums(peers) + 1e-3))
        second = source.edges[rows] @ source.onward
        siblings = largest(scale(second, columns=(source.degree + 3) ** -0.5), _PEERS).power(2) @ self.beliefs
        siblings = scale(siblings, 1 / (row_sums(siblings) + 1e-3))
        return {
            "carried": carried,
            "surviving": self._surviving[rows] @ self.beliefs,
            "closure": closure,
            "second": largest(second, 3 * _PEERS) @ self.beliefs,
            "peers": peers @ target.edges,
            "siblings": siblings @ target.edges,
            "siblings' own": siblings @ self._novel,
        }

    def keys(self, sources: Tensor) -> Clues:
        """Sources x the target's attribute keys."""
        own = self.source.keys[sources.numpy()]
        mean = scale(own, 1 / (row_sums(own) + 1))
        return {
            "mean": mean @ self._key_shares,
            "sure": own @ self._key_shares.power(4),
            "twin": own @ self._key_twins.power(3),
        }

    def arcs_to(self, sources: Tensor, neighbours: Tensor) -> Carried:
        """For each ``(sources[i], neighbours[i])``, the source's arcs whose other end may be that neighbour."""
        # With one-to-many links, a source comes more than once.
        asked, answer = pair_key(sources, neighbours).unique(return_inverse=True)
        sources, neighbours = split_key(asked)
        distinct, slot = sources.unique(return_inverse=True)
        owner, arc, _ = entries(self.source.of_head[distinct.numpy()])
        step, target, belief = entries(self.beliefs[self.source.tail[arc].numpy()])
        number = torch.arange(1, len(sources) + 1)
        place = look_up(matrix(slot, neighbours, (len(distinct), len(self.target.degree)), number), owner[step], target)
        row, arc, belief = (column[place > 0] for column in (place.long() - 1, arc[step], belief))
        relation = self.source.relation[arc]
        best = segment_rank(belief * (self.survival[relation] + 0.1), row) == 0
        relations = matrix(row, relation, (len(sources), self.shares.shape[0]), belief)
        arcs = torch.full_like(sources, -1).index_copy_(0, row[best], arc[best])
        return Carried(relations[answer.numpy()], arcs[answer])
