"""Why a pair is likely or not, and which relations correspond."""

from collections.abc import Mapping

import torch
from torch import Tensor

from geea_pyg.data import ENTITY, Candidates, KGPair, entity_labels, local_names, pair_key
from geea_pyg.matching.evidence import Absence, Agreement, Correspondence, Entity, Explanation, Rival, Triple
from geea_pyg.matching.refiner import Context, log_likelihood_ratio, weigh_witnesses
from geea_pyg.matching.relations import SMOOTHING
from geea_pyg.matching.rounds import ANCHOR_LOG_ODDS
from geea_pyg.matching.value_explanation import ValueExplainer
from geea_pyg.matching.view import GraphView
from geea_pyg.ops import expand_ranges, find, pointers, segment_rank, top_rows

_WORTH_TELLING = 0.1


class Explainer:
    """Reads the evidence off a finished alignment, which may have used ``names`` and ``attributes``."""

    def __init__(
        self,
        pair: KGPair,
        seeds: Tensor,
        candidates: Candidates,
        similarities: Mapping[str, Tensor],
        *,
        names: bool = True,
        attributes: bool = True,
    ) -> None:
        self.pair, self.candidates, self.similarities = pair, candidates, similarities
        self.seeds = Candidates(seeds[0], seeds[1], candidates.score.new_ones(seeds.size(1)))
        likely = candidates[candidates.score > _WORTH_TELLING]
        log_odds = torch.cat([self.seeds.score, likely.score]).logit().clamp(max=ANCHOR_LOG_ODDS).float()
        left, right = torch.cat([seeds, likely.links], dim=1)
        self.context = Context((GraphView(pair.left), GraphView(pair.right)), Candidates(left, right, log_odds))
        self.values = ValueExplainer(
            pair, torch.cat([seeds, likely[likely.score > 0.5].links], dim=1), names, attributes
        )
        self._ids = [graph[ENTITY].ids for graph in pair.graphs]
        self._labels = [entity_labels(graph) for graph in pair.graphs]
        self._relations = [local_names(graph.relation_ids) for graph in pair.graphs]

    def partner(self, left: int) -> int | None:
        """The seed partner or the likeliest candidate of a left entity."""
        for pairs in (self.seeds, self.candidates):
            if len(row := pairs[pairs.left == left].shuffled()):
                return int(row.right[row.score.argmax()])
        return None

    def explain(self, links: Tensor, accepted: Candidates, most: int = 1000) -> list[Explanation]:
        """The evidence on each of ``links``, with the ``most`` telling items of each kind."""
        probability, status = torch.zeros_like(links[0], dtype=torch.double), torch.zeros_like(links[0])
        for code, pairs in enumerate((self.candidates, accepted, self.seeds), 1):
            hit, row = _locate(pairs, links)
            probability[hit], status[hit] = pairs.score[row].double(), code
        channels: list[dict[str, float]] = [{} for _ in links[0]]
        hit, row = _locate(self.candidates, links)
        for name, cosines in self.similarities.items():
            for at, value in zip(hit.tolist(), cosines[row].tolist(), strict=True):
                channels[at][name] = value
        ends = ([self._entity(side, entity) for entity in links[side].tolist()] for side in (0, 1))
        statuses = [("never a candidate", "not accepted", "accepted", "seed")[code] for code in status.tolist()]
        triples, values = self._triples(links, most), self.values.compare(links, most)
        return list(
            map(Explanation, *ends, probability.tolist(), statuses, *triples, channels, self._rivals(links), *values)
        )

    def correspondences(self) -> list[Correspondence]:
        """Pairs of relations that met at least twice and in 5% of the rarer one's chances, commonest first."""
        model = self.context.relations
        left, right = model.cells()
        count = model.together(left, right)
        keep = (left % 2 == 0) & (count >= 1.5) & (model.agreement(left, right) >= 0.05)
        columns = (
            left,
            right,
            count,
            count / model.sides[0].chances[left],
            count / model.sides[1].chances[right],
        )
        ids = [graph.relation_ids for graph in self.pair.graphs]
        rows = [
            Correspondence(ids[0][a // 2], ids[1][b // 2], b % 2 == 1, round(n, 1), round(p, 3), round(q, 3))
            for a, b, n, p, q in zip(*(column[keep].tolist() for column in columns), strict=True)
        ]
        return sorted(rows, key=lambda row: -row.matches)

    def relation_shares(self) -> list[Candidates]:
        """Per side: (its directed relation, the other side's, how often the first reappears as the second)."""
        model = self.context.relations
        cells = model.cells()
        shares = [
            model.together(*cells) / (side.chances[own] + SMOOTHING)
            for side, own in zip(model.sides, cells, strict=True)
        ]
        return [Candidates(cells[side], cells[1 - side], shares[side]) for side in (0, 1)]

    def _triples(self, links: Tensor, most: int) -> tuple[list[list[Agreement]], list[list[Absence]]]:
        context = self.context
        found = context.find_witnesses(links[0], links[1])
        belief, (hit, row) = context.beliefs.score[found.belief], _locate(context.beliefs, links)
        own = belief.new_zeros(links.size(1)).index_copy_(0, hit, context.beliefs.score[row])
        weight = log_likelihood_ratio(belief, weigh_witnesses(context, found, own))
        relations = (view.relation[arc] for view, arc in zip(context.views, found.arcs, strict=True))
        best = (segment_rank(context.relations.agreement(*relations), found.of) == 0).nonzero()[:, 0]
        shown = top_rows(weight, found.pair, most)
        spelt = (self._spell(side, found.arcs[side][best[shown]]) for side in (0, 1))
        support: list[list[Agreement]] = [[] for _ in own]
        items = map(Agreement, *spelt, belief[shown].tolist(), weight[shown].tolist())
        for at, item in zip(found.pair[shown].tolist(), items, strict=True):
            support[at].append(item)
        against: list[list[Absence]] = [[] for _ in own]
        for side, view in enumerate(context.views):
            pair, edge = expand_ranges(pointers(view.source, view.size), links[side])
            expected = 1 - (-context.relations.sides[side].surprise[edge]).exp()
            expected *= ~torch.isin(pair_key(pair, edge), pair_key(found.pair, found.edges[side]))
            shown = top_rows(expected, pair, most)
            shown = shown[expected[shown] > _WORTH_TELLING]
            columns = pair[shown].tolist(), self._spell(side, view.arc_pointer[edge[shown]]), expected[shown].tolist()
            for at, triple, chance in zip(*columns, strict=True):
                against[at].append(Absence(("left", "right")[side], triple, chance))
        return support, [sorted(items, key=lambda absence: -absence.expected)[:most] for items in against]

    def _rivals(self, links: Tensor) -> list[Rival | None]:
        rivals: list[Rival | None] = [None] * links.size(1)
        for pairs in (self.seeds, self.candidates):
            for side, size in enumerate(self.pair.sizes):
                near = pairs[torch.bincount(links[side], minlength=size)[pairs.links[side]] > 0]
                near = near[near.links[side].argsort(stable=True)]
                at, row = expand_ranges(pointers(near.links[side], size), links[side])
                other = near.links[1 - side][row] != links[1 - side][at]
                at, near = at[other], near[row[other]]
                best = top_rows(near.score, at, 1)
                for place, x, y, p in zip(*(c[best].tolist() for c in (at, *near.links, near.score)), strict=True):
                    if (known := rivals[place]) is None or p > known.probability:
                        rivals[place] = Rival(self._entity(0, x), self._entity(1, y), p)
        return rivals

    def _entity(self, side: int, row: int) -> Entity:
        return Entity(self._ids[side][row], self._labels[side][row])

    def _spell(self, side: int, arcs: Tensor) -> list[Triple]:
        view, labels, relations = self.context.views[side], self._labels[side], self._relations[side]
        inverse, head, tail = view.relation[arcs] % 2 == 1, view.head[arcs], view.tail[arcs]
        columns = torch.stack([tail.where(inverse, head), view.relation[arcs] // 2, head.where(inverse, tail)], dim=1)
        return [(labels[h], relations[r], labels[t]) for h, r, t in columns.tolist()]


def _locate(pairs: Candidates, links: Tensor) -> tuple[Tensor, Tensor]:
    """Which of the links are among the pairs, and where."""
    rows = torch.isin(pairs.left, links[0]).nonzero()[:, 0]
    keys, order = pair_key(pairs.left[rows], pairs.right[rows]).sort()
    hit, place = find(keys, pair_key(links[0], links[1]))
    return hit, rows[order[place]]
