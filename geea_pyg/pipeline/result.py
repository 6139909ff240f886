"""What ``align`` and ``refine`` return."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor

from geea_pyg.bulk import without_collection
from geea_pyg.data import ENTITY, Answers, Candidates, KGPair, entity_index, pack_graph, unpack_graph
from geea_pyg.errors import InputError
from geea_pyg.evaluation import candidate_metrics, link_metrics
from geea_pyg.io import new_folder, read_links, unprotected, write_mappings, write_review, write_table
from geea_pyg.matching import AttributeCorrespondence, Correspondence, Explainer, Explanation
from geea_pyg.ops import segment_rank, segment_sum, top_rows
from geea_pyg.options import ReadOptions
from geea_pyg.pipeline.presenting import render_report, review_rows
from geea_pyg.pipeline.run_folder import FORMAT, read_run, write_state

SIDES = ("left", "right")
CANDIDATES_PER_ENTITY = 10


class Link(NamedTuple):
    left: object
    right: object
    probability: float


class Candidate(NamedTuple):
    left: object
    right: object
    rank: int
    probability: float


class Unmatched(NamedTuple):
    """An entity without a seed or an accepted link, with its likeliest partner if it has any."""

    side: str
    id: object
    best_candidate: object | None
    probability: float


@dataclass(frozen=True, repr=False, eq=False)
class Alignment:
    """Links with probabilities, and the evidence behind them. Print it for a summary.

    ``links``, ``candidates``, ``unmatched``, ``relations`` and ``attributes`` are lists of named tuples in the
    user's ids, ready for a data frame. The fields below hold the same as tensors of entity rows.

    Attributes:
        pair: the two graphs, with the seeds as its links.
        pools: the entities that were there to be linked.
        scored: the candidates. Where two tie, the earlier ranks higher.
        accepted: the new one-to-one links, likeliest first.
        similarities: per channel, the cosine of each of ``scored``.
        run: settings, versions, timings, estimates, metrics and messages, as in ``run.json``.
    """

    pair: KGPair
    pools: tuple[Tensor, Tensor]
    scored: Candidates
    accepted: Candidates
    similarities: dict[str, Tensor]
    run: dict[str, Any]

    @property
    def metrics(self) -> dict[str, float]:
        """Metrics on the test links; empty when there were none."""
        return self.run["metrics"]

    @cached_property
    def links(self) -> list[Link]:
        return list(map(Link, *self._ids(self.accepted), _rounded(self.accepted.score)))

    @cached_property
    def candidates(self) -> list[Candidate]:
        return list(self._candidates())

    def _candidates(self) -> Iterator[Candidate]:
        top = self.scored[top_rows(self.scored.score, self.scored.left, CANDIDATES_PER_ENTITY)]
        rank = torch.arange(1, len(top) + 1) - torch.searchsorted(top.left, top.left)
        for rows in torch.arange(len(top)).split(1 << 16):
            yield from map(Candidate, *self._ids(top[rows]), rank[rows].tolist(), _rounded(top.score[rows]))

    @cached_property
    def unmatched(self) -> list[Unmatched]:
        rows = []
        for side, pool in enumerate(self.pools):
            top = self.scored[segment_rank(self.scored.score, self.scored.links[side]) == 0]
            partners = zip(self._ids(top)[1 - side], _rounded(top.score), strict=True)
            best = dict(zip(top.links[side].tolist(), partners, strict=True))
            ids = self.pair.graphs[side][ENTITY].ids
            for row in pool[~torch.isin(pool, self.accepted.links[side])].tolist():
                rows.append(Unmatched(SIDES[side], ids[row], *best.get(row, (None, 0.0))))
        return rows

    @cached_property
    def relations(self) -> list[Correspondence]:
        """The learned correspondences between the two graphs' relations."""
        return self.explainer.correspondences()

    @property
    def attributes(self) -> list[AttributeCorrespondence]:
        """The learned correspondences between the two graphs' attribute keys."""
        return self.explainer.values.correspondences()

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the links to a new file: ``.nt`` for owl:sameAs, ``.sssom.tsv``, or ``.rdf`` for Alignment RDF/XML."""
        write_mappings(Path(path), self.links)

    def dangling_probability(self, side: int) -> Tensor:
        """For each of ``pools[side]``, the probability that none of its candidates is its counterpart."""
        claimed = segment_sum(self.scored.score, self.scored.links[side], self.pair.sizes[side])
        return (1 - claimed[self.pools[side]]).clamp(min=0)

    def explain(self, left_id: object, right_id: object | None = None) -> Explanation:
        """What speaks for and against a pair; by default, the left entity and its likeliest partner."""
        left = self.row(0, left_id)
        right = self.explainer.partner(left) if right_id is None else self.row(1, right_id)
        if right is None:
            raise InputError(f"nothing suggested a partner for {str(left_id)!r}; name a right id to compare")
        return self.explainer.explain(torch.tensor([[left], [right]]), self.accepted)[0]

    def evaluate(self, gold: Tensor | str | os.PathLike[str], options: ReadOptions | None = None) -> dict[str, float]:
        """Metrics against true links, given as a table or as rows ``[2, n]``. Links of seeds are left out."""
        if not isinstance(gold, Tensor):
            gold = torch.from_numpy(read_links(Path(gold), self._indices, options or ReadOptions(), []))
        gold = gold.cpu()
        gold = gold[:, ~(torch.isin(gold[0], self.pair.links[0]) | torch.isin(gold[1], self.pair.links[1]))]
        if not gold.size(1):
            raise InputError("there are no true links beyond this run's seeds; give links that it has not seen")
        return candidate_metrics(self.scored, gold) | link_metrics(self.accepted, gold, self.pair.dangling)

    @without_collection()
    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the run folder. It must be new or empty, and is written whole or not at all."""
        state: dict[str, Tensor | list[Any]] = {"seeds": self.pair.links}
        state |= {"answers/yes": self.pair.answers.yes, "answers/no": self.pair.answers.no}
        for side, name in enumerate(SIDES):
            state |= pack_graph(self.pair.graphs[side], name) | {f"pool/{name}": self.pools[side]}
            state |= {f"dangling/{name}": self.pair.dangling[side]} if self.pair.dangling else {}
        for name, pairs in (("scored", self.scored), ("accepted", self.accepted)):
            state |= {f"{name}/links": pairs.links, f"{name}/probability": pairs.score}
        state |= {f"similarity/{name}": values for name, values in self.similarities.items()}
        with new_folder(Path(folder)) as staging:
            write_table(staging / "links.tsv", Link._fields, self.links)
            write_table(staging / "candidates.tsv", Candidate._fields, self._candidates())
            write_table(staging / "unmatched.tsv", Unmatched._fields, self.unmatched)
            write_table(staging / "relations.tsv", Correspondence._fields, self.relations)
            write_table(staging / "attributes.tsv", AttributeCorrespondence._fields, self.attributes)
            write_review(staging / "review.tsv", review_rows(self))
            (staging / "report.html").write_text(render_report(self), encoding="utf-8")
            write_state(staging, state)
            run = json.dumps({"format": FORMAT} | self.run, indent=2, ensure_ascii=False)
            (staging / "run.json").write_text(run + "\n", encoding="utf-8")

    @classmethod
    @without_collection()
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """Open a run folder."""
        with read_run(Path(folder)) as (run, state):
            left, right = (unpack_graph(state, name) for name in SIDES)
            dangling = (state["dangling/left"], state["dangling/right"]) if "dangling/left" in state else None
            scored, accepted = (
                Candidates(state[f"{name}/links"][0], state[f"{name}/links"][1], state[f"{name}/probability"])
                for name in ("scored", "accepted")
            )
            similarities = {name: state[f"similarity/{name}"] for name in run["inputs"]["channels"]}
            answers = Answers(*(state.get(f"answers/{mark}", state["seeds"][:, :0]) for mark in ("yes", "no")))
            pair, pools = (
                KGPair(left, right, state["seeds"], dangling=dangling, answers=answers),
                (state["pool/left"], state["pool/right"]),
            )
            return cls(pair, pools, scored, accepted, similarities, run)

    def __str__(self) -> str:
        run, inputs = self.run, self.run["inputs"]
        used = [
            *["structure"] * bool(run["data"]["left"]["relation_triples"]),
            *["attribute keys"] * inputs["attribute_keys"],
            *inputs["channels"],
        ]
        lines = [
            f"{len(self.accepted)} new links from {run['seeds']['total']} seeds; unmatched: "
            f"{len(self.pools[0]) - len(self.accepted)} left, {len(self.pools[1]) - len(self.accepted)} right",
            f"Inputs: {', '.join(used)}. Decoder: refiner, iterative. Protocol: {run['settings']['protocol']}.",
        ]
        for name in ("precision", "recall"):
            if estimate := run["estimates"][name]:
                lines.append(
                    "Estimated {}: {value:.3f} (95% interval {low:.3f} to {high:.3f})".format(name, **estimate)
                )
        if self.metrics:
            lines.append("Test: " + "  ".join(f"{name} {value:.3f}" for name, value in self.metrics.items()))
        return "\n".join(lines + run["messages"])

    def __repr__(self) -> str:
        return f"Alignment(links={len(self.accepted)}, metrics={self.metrics})"

    @cached_property
    def explainer(self) -> Explainer:
        inputs = {name: self.run["settings"][name] for name in ("names", "attributes")}
        return Explainer(self.pair, self.pair.links, self.scored, self.similarities, **inputs)

    @cached_property
    def _indices(self) -> list[dict[str, int]]:
        return [entity_index(graph) for graph in self.pair.graphs]

    def _ids(self, pairs: Candidates) -> tuple[list[object], list[object]]:
        left, right = (graph[ENTITY].ids for graph in self.pair.graphs)
        return left[pairs.left.numpy()].tolist(), right[pairs.right.numpy()].tolist()

    def row(self, side: int, entity: object) -> int:
        """The row of an id in the left (0) or right (1) graph."""
        index = self._indices[side]
        text = unprotected(str(entity), index)
        if text in index:
            return index[text]
        remedy = "copy the id from candidates.tsv"
        if text in self._indices[1 - side]:
            remedy = f"it is in the {SIDES[1 - side]} one, and a {SIDES[side]} id is needed here"
        elif close := [known for known in index if known.endswith(text)] or get_close_matches(text, index, 1, 0.85):
            remedy = f"did you mean {close[0]!r}?"
        raise InputError(f"unknown id: {text!r} is not in the {SIDES[side]} graph; {remedy}")


def _rounded(probability: Tensor) -> list[float]:
    return probability.double().round(decimals=6).tolist()
