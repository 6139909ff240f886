"""``PairRefiner``: message passing on the graph whose nodes are candidate pairs."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch_geometric.nn import MessagePassing

from geea_pyg.data import Candidates
from geea_pyg.matching.channels.neighbours.relations import SMOOTHING, RelationModel
from geea_pyg.matching.channels.neighbours.witnesses import Witnesses, WitnessFinder
from geea_pyg.matching.view import Views
from geea_pyg.ops import segment_max, segment_sum

# How many entities a witness is taken to single one out from. Well below a graph's size, because the
# witnesses of a pair are far from independent.
_CROWD = 2000.0
# The share of a witness's nominal log-likelihood ratio that a round passes on, and so the share to take back.
_ECHO = 0.5
_PAIRS_PER_CHUNK = 1 << 16


class PairGraph:
    """What one round believes: pairs with log-odds as their scores, and what follows from them."""

    def __init__(self, views: Views, log_odds: Candidates, alike: Tensor | None = None) -> None:
        self.views, self.log_odds = views, log_odds.score
        self.beliefs = log_odds.with_score(log_odds.score.sigmoid())
        self.find_witnesses = WitnessFinder(views, self.beliefs)
        self.relations = RelationModel(views, self.beliefs, self.find_witnesses, alike)


class WitnessWeights(NamedTuple):
    """What each witness is worth if it is itself a true pair. Pairs of values are (from left, from right).

    Attributes:
        fit: how often the one edge's relation turns into the other's.
        lift: the chance that following the witness leads to just this partner.
        specificity: the fit, shared out over both ends' rivals.
        hubness: the geometric mean degree of the witness.
        echo: the log-odds that the witness owes to the very pair it speaks for.
        answers: the surprise of the edge that it accounts for.
    """

    fit: tuple[Tensor, Tensor]
    lift: tuple[Tensor, Tensor]
    specificity: Tensor
    hubness: Tensor
    echo: Tensor
    answers: tuple[Tensor, Tensor]


def weigh_witnesses(graph: PairGraph, found: Witnesses, own_belief: Tensor) -> WitnessWeights:
    """``own_belief`` is how far each pair is among the beliefs itself; that part is not counted for it."""
    views, model = graph.views, graph.relations
    own = own_belief[found.pair]
    own_count = (own * graph.beliefs.score[found.belief])[found.of]
    relation, rivals, siblings = (
        [getattr(view, column).index_select(0, arc) for view, arc in zip(views, found.arcs, strict=True)]
        for column in ("relation", "rivals", "siblings")
    )
    together = (model.together(*relation) - own_count).clamp_(min=0)
    chances = [side.chances[r] + SMOOTHING for side, r in zip(model.sides, relation, strict=True)]
    fits = [together / (count - own_count) for count in chances]
    # Relations seen too rarely to judge get the benefit of the doubt.
    doubt = (1 / chances[0] + 1 / chances[1]) / 2 + 0.01
    ends = [view.target[edge] for view, edge in zip(views, found.edges, strict=True)]
    degree = [view.degree[end] for view, end in zip(views, ends, strict=True)]
    fit, best_doubt = torch.maximum(*fits), found.best(doubt)
    lifts = [found.best(fits[side] / rivals[1 - side]) + best_doubt / degree[1 - side] for side in (0, 1)]
    answers = [
        side.surprise[edge] / side.mass[end] for side, edge, end in zip(model.sides, found.edges, ends, strict=True)
    ]
    return WitnessWeights(
        fit=(found.best(fits[0]), found.best(fits[1])),
        lift=(lifts[0], lifts[1]),
        specificity=found.best(fit / (rivals[0] * rivals[1])).sqrt(),
        hubness=(degree[0] * degree[1]).sqrt(),
        echo=_ECHO * (own * _CROWD * found.best((fit + doubt) / (siblings[0] * siblings[1]).sqrt())).log1p(),
        answers=(answers[0], answers[1]),
    )


def log_likelihood_ratio(belief: Tensor, weights: WitnessWeights) -> Tensor:
    """A witness's nominal weight of evidence."""
    return ((_CROWD * belief * weights.lift[0]).log1p() + (_CROWD * belief * weights.lift[1]).log1p()) / 2


class PairRefiner(MessagePassing):
    """Gathers the structural evidence for and against candidate pairs.

    Believed pairs ``(x', y')`` send messages to candidates ``(x, y)`` along edges that both graphs have. A
    message is weighted by how well the two relations agree and by how few entities share them. It carries the
    sender's *cavity* belief, what it would be without the receiver, so that a pair cannot vouch for itself.
    Against a pair speak the edges that should have brought a message and did not.

    The result is named features, for the scorer of a :class:`Matcher`.
    """

    def __init__(self) -> None:
        super().__init__(aggr=None, node_dim=0)

    def forward(self, graph: PairGraph, pairs: Candidates) -> tuple[dict[str, Tensor], Tensor]:
        """Features of each pair, and its log-odds before any learning.

        The scores of ``pairs`` say how far each is among the graph's beliefs.
        """
        chunks = []
        for start in range(0, max(len(pairs), 1), _PAIRS_PER_CHUNK):
            chunk = pairs[start : start + _PAIRS_PER_CHUNK]
            found = graph.find_witnesses(chunk.left, chunk.right)
            weights = weigh_witnesses(graph, found, chunk.score)
            edge_index, size = torch.stack([found.belief, found.pair]), (len(graph.beliefs), len(chunk))
            chunks.append(self.propagate(edge_index, x=(graph.log_odds, None), weights=weights, size=size))
        totals = {name: torch.cat([chunk[name] for chunk in chunks]) for name in chunks[0]}
        missing = torch.zeros_like(pairs.score)
        for name, view, side, entity in zip(
            ("left", "right"), graph.views, graph.relations.sides, pairs.links, strict=True
        ):
            mass = side.mass[view.target]
            surprise, expected, aligned = (
                segment_sum(value, view.source, view.size)[entity] for value in (side.surprise, side.rate * mass, mass)
            )
            answered = totals.pop(f"{name} answered")
            unanswered = (surprise - answered).clamp_(min=0)
            missing += unanswered
            totals |= {
                f"{name} missing": unanswered,
                f"{name} coverage": 2 * answered / (answered + unanswered + 0.3),
                f"{name} expected": expected,
                f"{name} aligned": aligned,
                f"{name} degree": view.degree[entity],
            }
        features = {name: total.log1p_() for name, total in totals.items()}
        return features, 4 * features["log ratio"] - 1.5 * missing.log1p()

    def message(self, x_j: Tensor, weights: WitnessWeights) -> dict[str, Tensor]:
        full, cavity = x_j.sigmoid(), (x_j - weights.echo).sigmoid()
        fit = torch.maximum(*weights.fit)
        terms = {
            "belief": full,
            "cavity belief": cavity,
            "log ratio": log_likelihood_ratio(cavity, weights),
            "fit": cavity * fit,
            "misfit": cavity * (fit < 0.03),
            "rarity": cavity / weights.hubness,
            "root rarity": cavity * weights.hubness.rsqrt(),
            "specificity": cavity * weights.specificity,
            "root specificity": cavity * weights.specificity.sqrt(),
        }
        for side, name in enumerate(("left", "right")):
            terms[f"{name} fit"] = cavity * weights.fit[side]
            terms[f"{name} lift"] = cavity * weights.lift[side]
            terms[f"{name} log lift"] = (20 * terms[f"{name} lift"]).log1p()
            terms[f"{name} answered"] = full * weights.answers[side]
        return terms

    def aggregate(self, inputs: dict[str, Tensor], index: Tensor, dim_size: int) -> dict[str, Tensor]:
        totals = {name: segment_sum(term, index, dim_size) for name, term in inputs.items()}
        peaks = {f"peak {name}": segment_max(inputs[name], index, dim_size) for name in ("log ratio", "specificity")}
        return totals | peaks
