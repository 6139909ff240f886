"""Why a pair is likely or not, and which relations correspond, in the user's own labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from geea_pyg.data import ENTITY, Candidates, KGPair, entity_labels, local_names
from geea_pyg.matching.refiner import Context, log_likelihood_ratio, weigh_witnesses
from geea_pyg.matching.relations import SMOOTHING
from geea_pyg.matching.rounds import ANCHOR_LOG_ODDS
from geea_pyg.matching.view import GraphView

_SHOWN = 8
_WORTH_TELLING = 0.1
Triple = tuple[str, str, str]


class Entity(NamedTuple):
    id: object
    label: str

    def __str__(self) -> str:
        return self.label if self.label == str(self.id) else f"{self.label} [{self.id}]"


class Agreement(NamedTuple):
    """Two triples whose other ends are aligned with probability ``belief``; ``weight`` is in log-odds."""

    left: Triple
    right: Triple
    belief: float
    weight: float


class Absence(NamedTuple):
    """A triple on one ``side`` with no twin, although one is ``expected`` with this probability."""

    side: str
    triple: Triple
    expected: float


class Rival(NamedTuple):
    left: Entity
    right: Entity
    probability: float


class Correspondence(NamedTuple):
    """A left relation that reappears as a right one: how often, and in what share of each one's chances."""

    left: object
    right: object
    inverse: bool
    matches: float
    left_share: float
    right_share: float


@dataclass(frozen=True)
class Explanation:
    """The evidence on one pair. Print it to read it.

    ``status`` is ``seed``, ``accepted``, ``not accepted`` or ``never a candidate``. ``channels`` holds cosines.
    ``runner_up`` is the likeliest other pair that wants either entity.
    """

    left: Entity
    right: Entity
    probability: float
    status: str
    support: list[Agreement]
    against: list[Absence]
    channels: dict[str, float]
    runner_up: Rival | None

    def __str__(self) -> str:
        def triple(parts: Triple) -> str:
            return "{} --{}--> {}".format(*parts)

        def section(title: str, lines: list[str]) -> list[str]:
            more = [f"and {len(lines) - _SHOWN} more"] if len(lines) > _SHOWN else []
            return [f"{title}:", *(f"  {line}" for line in lines[:_SHOWN] + more or ["nothing"])]

        lines = [f"{self.left} = {self.right}", f"Probability {self.probability:.3f} ({self.status})"]
        support = [f"+{a.weight:.1f}  {triple(a.left)}  |  {triple(a.right)}" for a in self.support]
        against = [f"only {a.side}: {triple(a.triple)} (a twin is {a.expected:.0%} likely)" for a in self.against]
        lines += section("For", support) + section("Against", against)
        lines += [f"Similarity of {name}: {value:.2f}" for name, value in self.channels.items()]
        rival = self.runner_up
        lines.append(f"Runner-up: {rival.left} = {rival.right}, {rival.probability:.3f}" if rival else "No runner-up")
        return "\n".join(lines)


class Explainer:
    """Reads the evidence off a finished alignment."""

    def __init__(self, pair: KGPair, seeds: Tensor, candidates: Candidates, similarities: Mapping[str, Tensor]) -> None:
        self.pair, self.candidates, self.similarities = pair, candidates, similarities
        self.seeds = Candidates(seeds[0], seeds[1], candidates.score.new_ones(seeds.size(1)))
        likely = candidates[candidates.score > _WORTH_TELLING]
        log_odds = torch.cat([self.seeds.score, likely.score]).logit().clamp(max=ANCHOR_LOG_ODDS).float()
        left, right = torch.cat([seeds, likely.links], dim=1)
        self.context = Context((GraphView(pair.left), GraphView(pair.right)), Candidates(left, right, log_odds))
        self._labels = [entity_labels(graph) for graph in pair.graphs]
        self._relations = [local_names(graph.relation_ids) for graph in pair.graphs]

    def partner(self, left: int) -> int | None:
        """The seed partner or the likeliest candidate of a left entity."""
        for pairs in (self.seeds, self.candidates):
            if len(row := pairs[pairs.left == left].shuffled()):
                return int(row.right[row.score.argmax()])
        return None

    def explain(self, left: int, right: int, accepted: Candidates) -> Explanation:
        link = self.seeds.left.new_tensor([[left], [right]])
        listed = self.candidates.among(link)
        probability = float(self.candidates.score[listed].sum())
        status = "not accepted" if listed.any() else "never a candidate"
        if accepted.among(link).any():
            status = "accepted"
        elif self.seeds.among(link).any():
            status, probability = "seed", 1.0
        channels = {name: float(values[listed]) for name, values in self.similarities.items() if listed.any()}
        support, against = self._triples(link)
        ends = self._entity(0, left), self._entity(1, right)
        return Explanation(*ends, probability, status, support, against, channels, self._runner_up(left, right))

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

    def _triples(self, link: Tensor) -> tuple[list[Agreement], list[Absence]]:
        context = self.context
        found = context.find_witnesses(link[0], link[1])
        belief = context.beliefs.score[found.belief]
        own = context.beliefs.score[context.beliefs.among(link)].sum().unsqueeze(0)
        weight = log_likelihood_ratio(belief, weigh_witnesses(context, found, own))
        relations = (view.relation[arc] for view, arc in zip(context.views, found.arcs, strict=True))
        agreement = context.relations.agreement(*relations)
        support = []
        for witness in weight.argsort(descending=True).tolist():
            best = agreement.where(found.of == witness, -1).argmax()
            triples = self._triple(0, int(found.arcs[0][best])), self._triple(1, int(found.arcs[1][best]))
            support.append(Agreement(*triples, float(belief[witness]), float(weight[witness])))
        against = []
        for side, view in enumerate(context.views):
            edges = (view.source == link[side]).nonzero()[:, 0]
            edges = edges[~torch.isin(edges, found.edges[side])]
            expected = 1 - (-context.relations.sides[side].surprise[edges]).exp()
            for arc, chance in zip(view.arc_pointer[edges].tolist(), expected.tolist(), strict=True):
                if chance > _WORTH_TELLING:
                    against.append(Absence(("left", "right")[side], self._triple(side, arc), chance))
        return support, sorted(against, key=lambda absence: -absence.expected)

    def _runner_up(self, left: int, right: int) -> Rival | None:
        for pairs in (self.seeds, self.candidates):
            if len(rivals := pairs[(pairs.left == left) != (pairs.right == right)]):
                best = rivals.score.argmax()
                ends = self._entity(0, int(rivals.left[best])), self._entity(1, int(rivals.right[best]))
                return Rival(*ends, float(rivals.score[best]))
        return None

    def _entity(self, side: int, row: int) -> Entity:
        return Entity(self.pair.graphs[side][ENTITY].ids[row], self._labels[side][row])

    def _triple(self, side: int, arc: int) -> Triple:
        view, labels = self.context.views[side], self._labels[side]
        relation, inverse = divmod(int(view.relation[arc]), 2)
        head, tail = labels[int(view.head[arc])], labels[int(view.tail[arc])]
        return (
            (tail, self._relations[side][relation], head) if inverse else (head, self._relations[side][relation], tail)
        )
