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
# A belief proposes all pairs of its two ends' neighbours, unless there are more than this.
_MOST_PROPOSALS = 1024
_LOOKUPS_PER_CHUNK = 1 << 23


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


class _Witnesses:
    """Lists the witnesses of given pairs, each as the pair's position, the left arc and the right arc."""

    def __init__(self, left: Arcs, right: Arcs, beliefs: Candidates) -> None:
        self.arcs, self.reach = (left, right), []
        for side, own, other in ((left, beliefs.left, beliefs.right), (right, beliefs.right, beliefs.left)):
            counterpart = segment_max(other, own, side.size, -1)[side.tail]
            believed = (counterpart >= 0).nonzero()[:, 0]
            self.reach.append((pointers(side.head[believed], side.size), believed, counterpart))

    def cost(self, pairs: Candidates) -> tuple[Tensor, Tensor]:
        """The arcs to believed neighbours from each pair's left end, and from its right end."""
        return self.reach[0][0].diff()[pairs.left], self.reach[1][0].diff()[pairs.right]

    def __call__(self, pairs: Candidates) -> tuple[Tensor, Tensor, Tensor]:
        # Walking from the end with fewer arcs keeps a hub from making the join quadratic.
        from_left = torch.le(*self.cost(pairs))
        row_a, left_a, right_a = self._walk(0, from_left.nonzero()[:, 0], pairs.left, pairs.right)
        row_b, right_b, left_b = self._walk(1, (~from_left).nonzero()[:, 0], pairs.right, pairs.left)
        return torch.cat([row_a, row_b]), torch.cat([left_a, left_b]), torch.cat([right_a, right_b])

    def _walk(self, side: int, rows: Tensor, start: Tensor, end: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (pointer, believed, counterpart), far = self.reach[side], self.arcs[1 - side]
        row, position = expand_ranges(pointer, start[rows])
        row, arc = rows[row], believed[position]
        hit, edge = find(far.edge_key, pair_key(end[row], counterpart[arc]))
        which, far_arc = expand_ranges(far.edge_pointer, edge)
        return row[hit[which]], arc[hit[which]], far_arc


def neighbour_similarity(left: Arcs, right: Arcs, beliefs: Candidates, pairs: Candidates) -> Tensor:
    """Per pair, the cosine of its left end's neighbours, carried through the ``beliefs``, and its right end's.

    A *witness* of ``(x, y)`` is a belief ``(x', y')`` with arcs ``x -> x'`` and ``y -> y'``. It counts by its
    probability, and by how often the two relations go together around the beliefs themselves.
    """
    chance = segment_max(beliefs.score, beliefs.left, left.size)
    witnesses = _Witnesses(left, right, beliefs)
    row, arc, other = witnesses(beliefs)
    known, slot = pair_key(left.relation[arc], right.relation[other]).unique(return_inverse=True)
    agreement = _agreement(
        known, segment_sum(beliefs.score[row] * chance[left.tail[arc]], slot, len(known)), left, right
    )

    totals, lookups = [], int(torch.minimum(*witnesses.cost(pairs)).sum())
    for chunk in torch.arange(len(pairs), device=chance.device).tensor_split(lookups // _LOOKUPS_PER_CHUNK + 1):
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
