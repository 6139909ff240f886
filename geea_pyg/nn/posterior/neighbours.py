"""What an entity's neighbours say about its counterpart."""

import torch
from torch import Tensor
from torch.nn import Module
from torch_geometric.data import HeteroData

from geea_pyg.data import ENTITY, TRIPLES, Candidates, directed_triples, pair_key, split_key
from geea_pyg.ops import expand_ranges, find, pointers, segment_max, segment_sum

# What a witness counts if its two relations never go together, and a neighbour that has no believed counterpart.
_OTHER_RELATION, _UNMATCHED_NEIGHBOUR = 0.2, 0.3
_FAN_DISCOUNT = 0.3
# A believed pair proposes the pairs of its neighbours unless there are more, and a pair is scored by at most so many.
_MOST_PROPOSALS, _LOOKUPS_PER_CHUNK = 1024, 1 << 23


class Arcs(Module):
    """A graph's triples in both directions and without self-loops, sorted by head and then by tail.

    An *edge* is all the arcs from one entity to another. An arc weighs less when many entities have the same one.

    Args:
        graph: a knowledge graph.
    """

    head: Tensor
    tail: Tensor
    relation: Tensor
    weight: Tensor
    share: Tensor
    pointer: Tensor
    edge_key: Tensor
    edge_pointer: Tensor

    def __init__(self, graph: HeteroData) -> None:
        super().__init__()
        ends, self.size = graph[TRIPLES].edge_index, graph[ENTITY].num_nodes
        head, relation, tail, self.num_relations = directed_triples(graph, ends[0] != ends[1])
        key, order = pair_key(head, tail).sort(stable=True)
        head, relation, tail = head[order], relation[order], tail[order]
        edge_key, edge, parallel = key.unique_consecutive(return_inverse=True, return_counts=True)
        _, fan, fan_size = pair_key(tail, relation).unique(return_inverse=True, return_counts=True)
        columns = {
            "head": head,
            "tail": tail,
            "relation": relation,
            "weight": 1 / (1 + _FAN_DISCOUNT * fan_size[fan].log()),
            "share": 1 / parallel[edge],
            "pointer": pointers(head, self.size),
            "edge_key": edge_key,
            "edge_pointer": pointers(edge, len(edge_key)),
        }
        for name, column in columns.items():
            self.register_buffer(name, column, persistent=False)

    def length(self, matched: Tensor) -> Tensor:
        """The norm of each entity's weighted neighbours, given each entity's chance of being ``matched``."""
        counts = _UNMATCHED_NEIGHBOUR + (1 - _UNMATCHED_NEIGHBOUR) * matched[self.tail]
        return (segment_sum(self.weight.square() * self.share * counts, self.head, self.size) + 0.01).sqrt()


def neighbour_proposals(left: Arcs, right: Arcs, beliefs: Candidates, free: tuple[Tensor, Tensor]) -> Tensor:
    """The keys of the pairs of ``free`` entities that are neighbours of the two ends of a belief, with repeats."""
    beliefs = beliefs[left.pointer.diff()[beliefs.left] * right.pointer.diff()[beliefs.right] <= _MOST_PROPOSALS]
    belief, arc = expand_ranges(left.pointer, beliefs.left)
    kept = free[0][left.tail[arc]].nonzero()[:, 0]
    row, other = expand_ranges(right.pointer, beliefs.right[belief[kept]])
    return pair_key(left.tail[arc[kept]][row], right.tail[other])[free[1][right.tail[other]]]


def neighbour_similarity(left: Arcs, right: Arcs, beliefs: Candidates, pairs: Candidates) -> Tensor:
    """Per pair, the cosine of its left end's neighbours, carried through the ``beliefs``, and its right end's.

    A *witness* of ``(x, y)`` is a belief ``(x', y')`` with arcs ``x -> x'`` and ``y -> y'``. It counts by its
    probability, and by how often the two relations go together around the beliefs themselves.
    """
    partner = beliefs.left.new_full((left.size,), -1).index_copy_(0, beliefs.left, beliefs.right)
    chance = segment_max(beliefs.score, beliefs.left, left.size)
    matched = (partner[left.tail] >= 0).nonzero()[:, 0]
    pointer = pointers(left.head[matched], left.size)

    def witnesses(of: Candidates) -> tuple[Tensor, Tensor, Tensor]:
        row, position = expand_ranges(pointer, of.left)
        arc = matched[position]
        hit, edge = find(right.edge_key, pair_key(of.right[row], partner[left.tail[arc]]))
        which, other = expand_ranges(right.edge_pointer, edge)
        return row[hit[which]], arc[hit[which]], other

    row, arc, other = witnesses(beliefs)
    known, slot = pair_key(left.relation[arc], right.relation[other]).unique(return_inverse=True)
    agreement = _agreement(known, segment_sum(beliefs.score[row] * chance[left.tail[arc]], slot, len(known)), left, right)

    totals, lookups = [], int(pointer.diff()[pairs.left].sum())
    for chunk in torch.arange(len(pairs), device=partner.device).tensor_split(lookups // _LOOKUPS_PER_CHUNK + 1):
        row, arc, other = witnesses(pairs[chunk])
        hit, place = find(known, pair_key(left.relation[arc], right.relation[other]))
        agrees = chance.new_zeros(len(arc)).index_copy_(0, hit, agreement[place])
        weight = (left.weight * left.share * chance[left.tail])[arc] * (right.weight * right.share)[other]
        totals.append(segment_sum(weight * (_OTHER_RELATION + (1 - _OTHER_RELATION) * agrees), row, len(chunk)))
    right_chance = segment_max(beliefs.score, beliefs.right, right.size)
    return torch.cat(totals) / (left.length(chance)[pairs.left] * right.length(right_chance)[pairs.right])


def _agreement(relation_pairs: Tensor, count: Tensor, left: Arcs, right: Arcs) -> Tensor:
    """From 0 to 1: each pair's ``count`` against that of either relation's best pair, and less if it is small."""
    best = [
        segment_max(count, relation, side.num_relations)[relation]
        for relation, side in zip(split_key(relation_pairs), (left, right), strict=True)
    ]
    return (count / (best[0] * best[1]).sqrt().clamp(min=1e-12)).sqrt() * count / (count + 1)
