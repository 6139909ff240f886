"""Where a run's pairs and entities stand: the page's lists, its counts and its precision curve."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from geea_pyg.report.records import Records
from geea_pyg.run import Run
from geea_pyg.run.stored import Pairs
from geea_pyg.run.threshold import count_at

SURE, POSSIBLE = 0.95, 0.1
_PRECISIONS = np.arange(500, 1001) / 1000
Marks = dict[tuple[int, int], str]


def held_back(run: Run) -> Pairs:
    """The pairs that are marked as possible look-alikes, likeliest first.

    Args:
        run: of format 2.
    """
    notes = [own.notes for own in run.look_alikes.values() if own.notes is not None and len(own.notes)]
    if not notes:
        return run.accepted.only(slice(0))
    marked = Pairs.of(np.divmod(pl.concat(notes)["pair"].to_numpy(), 1 << 32))
    found = run.scored.only(np.isin(run.scored.left, marked.left))
    found = found.only(found.among(marked))
    return found.only(np.argsort(-found.score, kind="stable"))


class Standing:
    """One state of a run. Each answer that is scored in gives another, over the same records.

    Args:
        run: of format 2.
        records: of its graphs.
    """

    def __init__(self, run: Run, records: Records) -> None:
        self.run, self.records = run, records

    def numbers(self, pairs: Pairs) -> np.ndarray:
        """``[n, 2]``: pairs of rows as the page's entity numbers.

        Args:
            pairs: entity rows.
        """
        return np.stack([pairs.left, pairs.right + self.records.starts[1]], axis=1)

    def rows(self, numbers: Any) -> Pairs:
        """The inverse of :meth:`numbers`.

        Args:
            numbers: ``[n, 2]``.
        """
        return Pairs.of((np.array(numbers, np.int64).reshape(-1, 2) - self.records.starts[:2]).T)

    @cached_property
    def marks(self) -> Marks:
        """The answers that the run was made with, by entity numbers."""
        given = ((mark, self.numbers(Pairs.of(self.run.state[f"answers/{mark}"]))) for mark in ("yes", "no"))
        return {(left, right): mark for mark, pairs in given for left, right in pairs.tolist()}

    @cached_property
    def exclusive(self) -> list[bool]:
        """Per side, whether an entity of this run has at most one partner."""
        cardinality: str = self.run.record["settings"]["cardinality"]
        return [cardinality.endswith("-one"), cardinality.startswith("one-")]

    @cached_property
    def allows_duplicates(self) -> bool:
        """Whether a second yes for one entity is taken to reveal a duplicate, and so is no contradiction."""
        return self.run.state.get("constraint") == "auto"

    @cached_property
    def questions(self) -> list[list[Any]]:
        """The queue of ``review.tsv``: two entity numbers, and why they are asked about."""
        pairs, reasons = self.run.questions
        return [[*pair, reason] for pair, reason in zip(self.numbers(pairs).tolist(), reasons, strict=True)]

    @cached_property
    def lists(self) -> dict[str, np.ndarray]:
        """By name, pairs ``[n, 2]`` or entities ``[n, 1]``, those that most need a look first."""
        run, starts = self.run, self.records.starts
        accepted, likely = run.accepted.only(slice(None, None, -1)), run.scored.only(run.scored.score >= POSSIBLE)
        linked = self.records.mask(np.vstack([self.numbers(x) for x in (run.seeds, accepted, run.identical)]))
        likely, held = (x.only(~linked[self.numbers(x)].all(axis=1)) for x in (likely, held_back(run)))
        pairs = {
            "sure": accepted.only(accepted.score >= SURE),
            "look": accepted.only(accepted.score < SURE),
            "possible": likely.only(np.argsort(-likely.score, kind="stable")),
            "held": held,
            "seeds": run.seeds,
            "identical": run.identical,
        }
        pools = {source.name: source.pool + start for source, start in zip(run.sources, starts, strict=False)}
        unlinked = {f"unlinked-{name}": pool[~linked[pool], None] for name, pool in pools.items()}
        return {name: self.numbers(own) for name, own in pairs.items()} | unlinked

    @cached_property
    def members(self) -> pl.DataFrame:
        """``entity``, its ``probability``, and the first entity of its ``cluster``; the largest clusters first."""
        entities = self.records.entities
        source = np.searchsorted(self.records.starts, entities["entity"].to_numpy(), side="right")
        members = self.run.clusters().cast({"source": pl.Int64})
        members = members.join(entities.select("entity", "id", source=source), on=["source", "id"])
        members = members.select("entity", "probability", cluster=pl.col("entity").min().over("cluster"))
        size, least = pl.len().over("cluster"), pl.col("probability").min().over("cluster")
        return members.sort(size, least, "cluster", "entity", descending=[True, False, False, False])

    def listed(self, name: str) -> np.ndarray:
        """One of :attr:`lists`, or the first entities of the ``clusters``.

        Args:
            name: which.
        """
        if name == "clusters":
            return self.members["cluster"].unique(maintain_order=True).to_numpy().astype(np.int64)[:, None]
        return self.lists[name]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What every view needs."""
        run, record = self.run, self.run.record
        ranked = run.ranked.score
        counts = count_at(ranked, _PRECISIONS)
        return {
            "files": record["data"].get("files", [None] * len(run.sources)),
            "starts": self.records.starts.tolist(),
            "counts": {name: len(items) for name, items in self.lists.items()},
            "exclusive": self.exclusive,
            "duplicates": self.allows_duplicates,
            "sure": SURE,
            "possible": POSSIBLE,
            "least": run.least_probability,
            "cut": float(run.accepted.score.min()) if len(run.accepted.score) else None,
            "errors": float((1 - run.accepted.score).sum()),
            "curve": {
                "precision": _PRECISIONS.tolist(),
                "links": counts.tolist(),
                "errors": np.append(0, (1 - ranked).cumsum())[counts].round(2).tolist(),
                "lowest": np.append(1, ranked)[counts].round(4).tolist(),
            },
            "fields": [[str(left), str(right)] for left, right, *_ in run.state["attributes"]],
            "record": {key: x for key, x in record.items() if key not in ("training", "curves")},
        }
