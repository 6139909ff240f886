"""What ``align`` and ``refine`` return."""

import os
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl
import torch
from torch import Tensor

from geea_pyg.bulk import without_collection
from geea_pyg.data import Candidates, KGPair, Task, split_key
from geea_pyg.errors import InputError
from geea_pyg.io import new_folder
from geea_pyg.matching import Channel, Matcher, ValueChannel
from geea_pyg.matching.attribution import attribute
from geea_pyg.matching.channels.neighbours import BoundNeighbours
from geea_pyg.matching.rounds import CERTAIN
from geea_pyg.ops import segment_sum
from geea_pyg.options import ReadOptions
from geea_pyg.pipeline.migration import from_format_1
from geea_pyg.pipeline.state import State, pack_reasons, unpack_pair, unpack_pairs
from geea_pyg.report import render_report
from geea_pyg.report.content import pairs_on_page
from geea_pyg.run import (
    MATCHER_FILE,
    SIDES,
    SYNTHESIZER_FILE,
    AttributeCorrespondence,
    Candidate,
    Correspondence,
    Explanation,
    Link,
    Reasons,
    Record,
    Run,
    Unmatched,
    tables,
)
from geea_pyg.run.folder import StoredState, read_record
from geea_pyg.run.stored import Pairs
from geea_pyg.run.weights import Weights

_WORTH_TELLING = 0.1


class Alignment:
    """Links with probabilities, the evidence behind them, and the matcher that found them. Print it for a summary.

    ``links``, ``candidates``, ``unmatched``, ``relations`` and ``attributes`` are lists of named tuples in the
    user's ids, ready for a data frame. :func:`align`, :func:`refine` and :meth:`load` make one.

    Attributes:
        pair: the two graphs on the CPU, with the seeds as its links.
        task: what the matcher was asked, on the run's device.
        matcher: the fitted model.
        pools: the entities that were there to be linked.
        scored: the candidates, as entity rows. Where two tie, the earlier ranks higher.
        accepted: the new links, as entity rows, likeliest first.
        similarities: per channel, the similarity of each of ``scored``.
        run: settings, versions, timings, estimates, metrics and messages, as in ``run.json``.
        data: the same result as a :class:`Run`, with its tables as data frames.

    Args:
        state: the entries of ``state.safetensors``.
    """

    def __init__(self, pair: KGPair, task: Task, matcher: Matcher, run: Record, state: State) -> None:
        self.pair, self.task, self.matcher, self.run, self._state = pair, task, matcher, run, state
        self.pools = state["pool/left"], state["pool/right"]
        self.scored, self.accepted = unpack_pairs(state, "scored"), unpack_pairs(state, "accepted")
        self.similarities = {key.partition("/")[2]: x for key, x in state.items() if key.startswith("similarity/")}
        self.data = Run(run, state, self._reasons)
        self._folder: Path | None = None
        if "relations" not in state:
            values = (channel for channel in matcher.channels.values() if isinstance(channel, ValueChannel))
            state["attributes"] = [row for channel in values for row in channel.correspondences()]
            rows = self._neighbours().correspondences()
            state["relations"] = [[x if type(x) in (int, float, bool) else str(x) for x in row] for row in rows]

    @property
    def metrics(self) -> dict[str, float]:
        """Metrics on the test links; empty when there were none."""
        return self.run["metrics"]

    @cached_property
    def links(self) -> list[Link]:
        """The accepted links, likeliest first."""
        return list(map(Link, *self._in_own_ids(tables.links(self.data.accepted), (0, 1))))

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Up to ten for each left entity that is no seed."""
        return list(map(Candidate, *self._in_own_ids(tables.candidates(self.data.scored), (0, 1))))

    @cached_property
    def unmatched(self) -> list[Unmatched]:
        """The entities of both sides without a seed or a link."""
        columns = (self._in_own_ids(self.data.unmatched(side), (side, 1 - side)) for side in (0, 1))
        return [
            Unmatched(name, *row) for name, own in zip(SIDES, columns, strict=True) for row in zip(*own, strict=True)
        ]

    @property
    def relations(self) -> list[Correspondence]:
        """The learned correspondences between the two graphs' relations."""
        return [Correspondence(*row) for row in self._state["relations"]]

    @property
    def attributes(self) -> list[AttributeCorrespondence]:
        """The learned correspondences between the two graphs' attribute keys."""
        return [AttributeCorrespondence(*row) for row in self._state["attributes"]]

    def relation_shares(self) -> list[Candidates]:
        """Per side: (its directed relation, the other side's, how often the first reappears as the second)."""
        return [shares.to("cpu") for shares in self._neighbours().relation_shares()]

    def dangling_probability(self, side: int) -> Tensor:
        """For each of ``pools[side]``, the probability that none of its candidates is its counterpart.

        Args:
            side: 0 for left, 1 for right.
        """
        claimed = segment_sum(self.scored.score, self.scored.links[side], self.pair.sizes[side])
        return (1 - claimed[self.pools[side]]).clamp(min=0)

    def explain(self, left_id: object, right_id: object | None = None) -> Explanation:
        """What speaks for and against a pair.

        Args:
            left_id: an entity of the left graph.
            right_id: any entity of the right graph; by default the likeliest partner.
        """
        return self.data.explain(left_id, right_id)

    def weigh(self, pairs: Pairs) -> Weights:
        """What each piece of evidence adds to the log-odds of some pairs, by the fitted scorer.

        Args:
            pairs: any pairs, as entity rows.
        """
        asked = self._sorted(pairs)
        if not (parts := attribute(self.matcher, self.task, asked, self._beliefs)):
            return Weights.stored_in({})
        log_odds = torch.stack(list(parts.values()), dim=1).half().cpu().numpy()
        return Weights(Pairs.of(asked.links.cpu()), list(map(list, parts)), log_odds)

    def evaluate(self, gold: Tensor | str | os.PathLike[str], options: ReadOptions | None = None) -> dict[str, float]:
        """Metrics against true links, as :meth:`Run.evaluate` gives them.

        Args:
            gold: a file in any format that seeds may have, or entity rows ``[2, n]``.
            options: how to read the file.
        """
        return self.data.evaluate(gold.cpu() if isinstance(gold, Tensor) else gold, options)

    def export(self, path: str | os.PathLike[str], min_precision: float | None = None) -> None:
        """Write the links for other tools, as :meth:`Run.export` does.

        Args:
            path: a new file, whose name ends in the format.
            min_precision: cut at this precision instead of the run's own.
        """
        self.data.export(path, min_precision)

    @without_collection()
    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the run folder, whole or not at all.

        Args:
            folder: a new or empty one.
        """
        with new_folder(Path(folder)) as staging:
            if "explained" not in self._state:
                given = (self._state[name] for name in ("seeds", "answers/yes", "answers/no"))
                links = torch.cat([self.scored.links, *given], dim=1)
                for name, reasons in self._reasons(Pairs.of(links)).items():
                    self._state |= pack_reasons(name, reasons)
                self._state["explained"] = links.int()
            if "weights/links" not in self._state:
                self._state |= self.weigh(pairs_on_page(self.data)).packed()
            self.data.write(staging)
            (staging / "report.html").write_text(render_report(self.data), encoding="utf-8")
            self.matcher.save(staging / MATCHER_FILE)
            if self._folder is not None and (self._folder / SYNTHESIZER_FILE).exists():
                shutil.copyfile(self._folder / SYNTHESIZER_FILE, staging / SYNTHESIZER_FILE)

    @classmethod
    @without_collection()
    def load(cls, folder: str | os.PathLike[str], channels: Sequence[Channel] = ()) -> Self:
        """Open a run folder of any released format.

        Args:
            folder: the ``--out`` of ``geea align``.
            channels: fresh instances of any channels of your own that the run used. Only ``matcher`` needs them.
        """
        folder = Path(folder)
        record, stored = read_record(folder), StoredState(folder, "torch")
        state = stored.read_all()
        try:
            pair, cardinality = unpack_pair(state), state.get("constraint", "one-to-one")
            pools = state["pool/left"], state["pool/right"]
            task = Task(*pair.graphs, pair.links, pair.answers.no, pair.answers.yes, pools, cardinality)
            matcher = (
                from_format_1(pair, task, record, state) if stored.version == 1 else Matcher.load(folder, channels)
            )
            result = cls(pair, task, matcher, record, state)
        except (LookupError, TypeError) as error:
            message = f"this run folder is damaged ({error!r}); restore it from a copy, or run geea align again"
            raise InputError(message, folder) from error
        result._folder = folder.resolve()
        return result

    def __str__(self) -> str:
        return str(self.data)

    def __repr__(self) -> str:
        return f"Alignment(links={len(self.accepted)}, metrics={self.metrics})"

    @cached_property
    def _beliefs(self) -> Candidates:
        likely = Candidates.of(self.pair.links) + self.scored[self.scored.score > _WORTH_TELLING]
        return likely.with_score(likely.score.logit().clamp(max=CERTAIN).float()).to(self.task.same.device)

    def _neighbours(self) -> BoundNeighbours:
        neighbours = BoundNeighbours(self.task)
        neighbours.observe(self._beliefs)
        return neighbours

    @torch.no_grad()
    def _reasons(self, pairs: Pairs) -> dict[str, Reasons]:
        asked = self._sorted(pairs)
        found = {name: channel.explain(asked, self._beliefs) for name, channel in self.matcher.bound(self.task).items()}
        return dict(sorted((found | self.data.look_alikes).items()))

    def _sorted(self, pairs: Pairs) -> Candidates:
        keys = torch.from_numpy(pairs.keys).unique().to(self.task.same.device)
        return Candidates.of(torch.stack(split_key(keys)))

    def _in_own_ids(self, table: pl.DataFrame, sides: tuple[int, int]) -> list[list[Any]]:
        """The table's columns, of which the first two hold rows of these sides."""
        columns = [column.to_list() for column in table]
        for at, side in enumerate(sides):
            ids = self.pair.graphs[side]["entity"].ids
            columns[at] = [None if row is None else ids[row] for row in columns[at]]
        return columns
