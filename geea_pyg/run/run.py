"""``Run``: a finished run as plain data."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io import read_links, unprotected, write_mappings, write_review, write_table
from geea_pyg.options import ReadOptions
from geea_pyg.run import tables
from geea_pyg.run.explanation import Entity, Explanation, Rival
from geea_pyg.run.folder import StoredState, read_record, write_record
from geea_pyg.run.metrics import can_be_judged, precision_and_recall, ranking_metrics
from geea_pyg.run.reasons import LOOK_ALIKES, Reasons
from geea_pyg.run.record import Record
from geea_pyg.run.review import REASONS_SHOWN, review_row
from geea_pyg.run.rows import SIDES, AttributeCorrespondence, Correspondence
from geea_pyg.run.spelling import add_reasons
from geea_pyg.run.stored import Pairs, Source
from geea_pyg.run.summary import summarise
from geea_pyg.run.threshold import count_at

TABLES = ("links", "candidates", "unmatched", "clusters", "relations", "attributes")
_STATUSES = ("not accepted", "accepted", "same IRI", "seed")
Asker = Callable[[Pairs], Mapping[str, Reasons]]


class NotStoredError(InputError):
    """The run folder does not hold this. :class:`Alignment` can work it out."""


class Run:
    """A finished run, without torch: its record, tables and reasons. Print it for a summary.

    Args:
        record: the content of ``run.json``.
        state: the entries of ``state.safetensors``.
        ask: gives each channel's reasons on pairs for which none are stored.

    Attributes:
        sources: the left and the right graph.
    """

    def __init__(self, record: Record, state: Mapping[str, Any], ask: Asker | None = None) -> None:
        self.record, self.state, self._ask = record, state, ask
        self.sources = Source(state, 0), Source(state, 1)

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Self:
        """Open a run folder. Its parts are read when they are needed.

        Args:
            folder: the ``--out`` of ``geea align``, in any released format.
        """
        return cls(read_record(Path(folder)), StoredState(Path(folder)))

    @cached_property
    def scored(self) -> Pairs:
        """The stored candidates, as entity rows."""
        return self._pairs("scored")

    @cached_property
    def accepted(self) -> Pairs:
        """The new links, as entity rows, likeliest first."""
        return self._pairs("accepted")

    @cached_property
    def seeds(self) -> Pairs:
        """The links that were given, as entity rows."""
        return Pairs.of(self.state["seeds"])

    @cached_property
    def identical(self) -> Pairs:
        """The links whose two ends have the same IRI, which are no news."""
        return self._pairs("identical") if "identical/links" in self.state else self.accepted.only(slice(0))

    @property
    def least_probability(self) -> float:
        """No link is accepted at or below this, whatever the precision."""
        return self.state.get("least probability", 0.5)

    @cached_property
    def ranked(self) -> Pairs:
        """The new links and then the pairs that a lower precision would add, as entity rows, likeliest first."""
        # An entity's probabilities add up to at most 1, so these cannot be each other's rivals.
        more = self.scored.only(self.scored.score > self.least_probability)
        more = more.only(~more.among(self._joined))
        return _chain(self.accepted, more.only(np.argsort(-more.score, kind="stable")))

    def links_at(self, min_precision: float | None) -> pl.DataFrame:
        """The table ``links`` as a run with another minimum precision would have it.

        Args:
            min_precision: from 0 to 1; None for the run's own.
        """
        if min_precision is None:
            return self.table("links")
        return self._with_ids(tables.links(self.ranked.only(slice(count_at(self.ranked.score, min_precision)))))

    def table(self, name: str) -> pl.DataFrame:
        """One of the folder's tables, with the ids as text.

        Args:
            name: ``links``, ``candidates``, ``unmatched``, ``clusters``, ``relations`` or ``attributes``.
        """
        left, right = (source.texts for source in self.sources)
        if name in ("links", "candidates"):
            return self._with_ids(tables.links(self.accepted) if name == "links" else tables.candidates(self.scored))
        if name == "unmatched":
            return pl.concat(
                self.unmatched(side).select(
                    side=pl.lit(SIDES[side]),
                    id=pl.lit(own).gather("id"),
                    best_candidate=pl.lit(other).gather("best_candidate"),
                    probability="probability",
                )
                for side, (own, other) in enumerate(((left, right), (right, left)))
            )
        if name == "clusters":
            return self.clusters()
        if name not in TABLES:
            raise InputError(f"there is no table {name!r}; choose from {', '.join(TABLES)}")
        rows = [[str(left), str(right), *rest] for left, right, *rest in self._needed(name)]
        return pl.DataFrame(
            rows, (Correspondence if name == "relations" else AttributeCorrespondence)._fields, orient="row"
        )

    def unmatched(self, side: int) -> pl.DataFrame:
        """One side's entities without a seed or a link, and their best candidates, as entity rows.

        Args:
            side: 0 for left, 1 for right.
        """
        return tables.unmatched(self.scored, side, self._without_link(side))

    def clusters(self) -> pl.DataFrame:
        """The entities that seeds and links join: ``cluster``, ``source`` (1 is left), ``id`` and ``probability``.

        A cluster is named after its first left entity, so the name stays the same while the cluster does.
        """
        left, right = (source.texts for source in self.sources)
        table = tables.clusters(self._joined, (len(left), len(right)))
        ids = pl.concat([left, right]).gather(table["id"] + (table["source"].cast(pl.Int64) - 1) * len(left))
        return table.with_columns(cluster="1:" + left.gather(table["cluster"]), id=ids)

    def export(self, path: str | os.PathLike[str], min_precision: float | None = None) -> None:
        """Write the links for other tools.

        Args:
            path: a new file, whose name ends in the format: ``.xlsx``, ``.nt``, ``.sssom.tsv`` or ``.rdf``.
            min_precision: cut at this precision instead of the run's own.
        """
        labels = [dict(zip(source.texts.to_list(), source.labels, strict=True)) for source in self.sources]
        write_mappings(Path(path), self.links_at(min_precision).iter_rows(), labels)

    def evaluate(self, gold: Any, options: ReadOptions | None = None) -> dict[str, float]:
        """Metrics against true links. Links of seeds are left out.

        ``unjudged`` counts the accepted links of which the gold knows neither end. They are not in the precision.

        Args:
            gold: a file in any format that seeds may have, or entity rows ``[2, n]``.
            options: how to read the file.
        """
        if isinstance(gold, str | os.PathLike):
            gold = read_links(Path(gold), [source.index for source in self.sources], options or ReadOptions(), [])
        true = Pairs.of(gold)
        is_open = [~np.isin(true[side], np.setdiff1d(self.seeds[side], self.sources[side].pool)) for side in (0, 1)]
        true = true.only(is_open[0] & is_open[1] & ~true.among(self.seeds))
        if not len(true.left):
            raise InputError("there are no true links beyond this run's seeds; give links that it has not seen")
        links, dangling = _chain(self.accepted, self.identical), [source.dangling for source in self.sources]
        unjudged = int((~can_be_judged(self.accepted, true, dangling)).sum())
        return ranking_metrics(self.scored, true) | precision_and_recall(links, true, dangling) | {"unjudged": unjudged}

    def explain(self, left_id: object, right_id: object | None = None) -> Explanation:
        """What speaks for and against a pair.

        Args:
            left_id: an entity of the left graph.
            right_id: one of the right graph; by default the seed partner or the likeliest candidate.

        Raises:
            NotStoredError: for a pair that is no stored candidate, or a folder of format 1.
        """
        left = self.row(0, left_id)
        options = _chain(*(pairs.only(pairs.left == left) for pairs in (self.seeds, self.accepted, self.scored)))
        if right_id is None and not len(options.left):
            raise InputError(f"nothing suggested a partner for {str(left_id)!r}; name a right id to compare")
        right = options.right[options.score.argmax()] if right_id is None else self.row(1, right_id)
        return self.explain_rows(Pairs.of([[left], [right]]))[0]

    def explain_rows(self, pairs: Pairs, most: int = 1000) -> list[Explanation]:
        """The same for many pairs at once.

        Args:
            pairs: entity rows.
            most: how many reasons of each kind to keep.
        """
        reasons = self.reasons(pairs)
        asked = pairs.frame().select("left", "right").with_row_index("at")
        parts = enumerate((self.scored, self.accepted, self.identical, self.seeds))
        known = pl.concat(part.frame().with_row_index("row").with_columns(status=code) for code, part in parts)
        found = known.join(asked, on=["left", "right"], maintain_order="left")
        standing = {at: rest for at, *rest in found.select("at", "probability", "status").iter_rows()}
        channels: list[dict[str, float]] = [{} for _ in pairs.left]
        scored = found.filter(pl.col("status") == 0)
        for name in self.record["inputs"]["channels"]:
            if f"similarity/{name}" in self.state:
                similarity = np.asarray(self.state[f"similarity/{name}"])[scored["row"].to_numpy()].tolist()
                for at, value in zip(scored["at"].to_list(), similarity, strict=True):
                    channels[at][name] = value
        explanations, rivals = [], self._rivals(asked, known)
        for at, (left, right) in enumerate(zip(pairs.left.tolist(), pairs.right.tolist(), strict=True)):
            probability, code = standing.get(at, (0.0, None))
            status = "never a candidate" if code is None else _STATUSES[code]
            ends = self._entity(0, left), self._entity(1, right)
            explanations.append(
                Explanation(*ends, probability, status, [], [], channels[at], rivals.get(at), [], [], [], [])
            )
        for own in reasons.values():
            add_reasons(explanations, pairs, own, self.sources, most)
        for why in explanations:
            if why.status == "accepted" and not (why.support or why.values_for or why.notes_for):
                alike = [f"{name} {value:.2f}" for name, value in why.channels.items()]
                why.notes_for.append(f"similarity of {', '.join(alike)}" if alike else "the same links lie around both")
        return explanations

    def reasons(self, pairs: Pairs) -> Mapping[str, Reasons]:
        """By channel, the tables that explanations are made from. They may hold other pairs too.

        Args:
            pairs: entity rows.
        """
        if "explained" in self.state and pairs.among(Pairs.of(self.state["explained"])).all():
            return self._stored_reasons
        if self._ask is None:
            raise NotStoredError("the run folder holds no reasons for this pair; Alignment.load(folder) can explain it")
        return self._ask(pairs)

    @cached_property
    def look_alikes(self) -> dict[str, Reasons]:
        """Of those tables, the notes on why pairs are held back."""
        key = f"reasons/{LOOK_ALIKES}/notes"
        return {LOOK_ALIKES: Reasons.unpacked({"notes": np.asarray(self.state[key])})} if key in self.state else {}

    def row(self, side: int, entity: object) -> int:
        """The row of an id.

        Args:
            side: 0 for left, 1 for right.
            entity: the id.
        """
        own, other = self.sources[side], self.sources[1 - side]
        text = unprotected(str(entity), own.index)
        if text in own.index:
            return own.index[text]
        remedy = "copy the id from candidates.tsv"
        if text in other.index:
            remedy = f"it is in the {other.name} one, and a {own.name} id is needed here"
        elif close := own.closest(text):
            remedy = f"did you mean {close!r}?"
        raise InputError(f"unknown id: {text!r} is not in the {own.name} graph; {remedy}")

    @cached_property
    def questions(self) -> tuple[Pairs, list[str]]:
        """The pairs to review in order, as entity rows, and why each is asked."""
        return Pairs.of(self._needed("questions/links")), self.state["questions/reasons"]

    def write(self, folder: Path) -> None:
        """Write the record, the state and the tables.

        Args:
            folder: an existing folder.
        """
        for name in TABLES:
            table = self.table(name)
            write_table(folder / f"{name}.tsv", table.columns, table)
        # The answers so far follow the new questions, so that the newest file is all that the next run needs.
        (asked, why), (yes, no) = self.questions, (Pairs.of(self.state[f"answers/{mark}"]) for mark in ("yes", "no"))
        marks = [""] * len(why) + ["yes"] * len(yes.left) + ["no"] * len(no.left)
        explained = self.explain_rows(_chain(asked, yes, no), REASONS_SHOWN)
        write_review(folder / "review.tsv", map(review_row, marks, explained, why + [""] * len(marks)))
        write_record(folder, self.record, self.state)

    def __str__(self) -> str:
        return "\n".join(summarise(self.record, (len(self._without_link(0)), len(self._without_link(1)))))

    @cached_property
    def _joined(self) -> Pairs:
        return _chain(self.seeds, self.accepted, self.identical)

    @cached_property
    def _stored_reasons(self) -> Mapping[str, Reasons]:
        packed: dict[str, dict[str, np.ndarray]] = {}
        for key in (key for key in self.state if key.startswith("reasons/")):
            channel, _, table = key.removeprefix("reasons/").rpartition("/")
            packed.setdefault(channel, {})[table] = np.asarray(self.state[key])
        return {channel: Reasons.unpacked(packed[channel]) for channel in sorted(packed)}

    def _with_ids(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.with_columns(source.texts.gather(table[source.name]).alias(source.name) for source in self.sources)

    def _pairs(self, name: str) -> Pairs:
        return Pairs.of(self.state[f"{name}/links"], self.state[f"{name}/probability"])

    def _needed(self, name: str) -> Any:
        if name not in self.state:
            raise NotStoredError("a run folder of format 1 does not hold this; write a new one with geea upgrade")
        return self.state[name]

    def _without_link(self, side: int) -> np.ndarray:
        pool = self.sources[side].pool
        return pool[~np.isin(pool, self._joined[side])]

    def _entity(self, side: int, row: int) -> Entity:
        return Entity(self.sources[side].ids[row], self.sources[side].labels[row])

    def _rivals(self, asked: pl.DataFrame, known: pl.DataFrame) -> dict[int, Rival]:
        near = pl.concat(
            known.join(asked.select("at", own, asked=other), on=own, maintain_order="left").filter(
                pl.col(other) != pl.col("asked")
            )
            for own, other in (SIDES, SIDES[::-1])
        )
        best = near.sort("probability", descending=True, maintain_order=True).unique("at", keep="first")
        rows = best.select("at", "left", "right", "probability").iter_rows()
        return {at: Rival(self._entity(0, left), self._entity(1, right), p) for at, left, right, p in rows}


def _chain(*parts: Pairs) -> Pairs:
    return Pairs(*map(np.concatenate, zip(*parts, strict=True)))
