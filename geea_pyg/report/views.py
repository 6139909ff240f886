"""The server's replies: for each view, the part of the run that it shows."""

import tempfile
import threading
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io import write_table
from geea_pyg.report.excerpt import Tables, evidence_tables, pairs_table, record_tables, surroundings
from geea_pyg.report.review import Review
from geea_pyg.report.search import Search
from geea_pyg.report.synthesized import read_synthesized
from geea_pyg.run import NotStoredError, Run
from geea_pyg.run.stored import Pairs
from geea_pyg.run.weights import Weights

PAGE = 50


class Views:
    """Answers the page's requests on a review. Entities are the page's numbers.

    Args:
        review: what to show.
    """

    def __init__(self, review: Review) -> None:
        self._review, self._records = review, review.standing.records
        # This one never asks the matcher, which belongs to the review's own thread.
        self._stored: Run = review.standing.run
        self._indexing = threading.Lock()
        self._search: Search | None = None

    def index(self) -> Search:
        """The search, which is built once."""
        with self._indexing:
            self._search = self._search or Search(self._records)
        return self._search

    def summary(self) -> dict[str, Any]:
        progress = self._review.progress()
        return {"summary": self._review.standing.summary | {"whole": True, "made": len(self._made[0])}} | progress

    def search(self, query: str, page: int) -> dict[str, Any]:
        return self._page(self.index()(query)[:, None], page, rivals=False)

    def listing(self, name: str, page: int) -> dict[str, Any]:
        standing = self._review.standing
        if name == "made":
            made = self._made[0].slice(page * PAGE, PAGE)
            tables = self._brief(made["source"].drop_nulls().to_numpy(), False) | {"made": made}
            return {"total": len(self._made[0]), "items": made.select("made").to_numpy(), "tables": tables}
        if name == "answers":
            return self._page(np.array(list(self._review.marks)[::-1], np.int64).reshape(-1, 2), page)
        if name != "clusters" and name not in standing.lists:
            raise InputError(f"there is no list {name!r}")
        reply = self._page(standing.listed(name), page)
        return reply | {"tables": self._clusters(reply["items"])} if name == "clusters" else reply

    def about(self, entities: list[int]) -> dict[str, Any]:
        """One entity, or a left and a right one with their evidence."""
        standing, whole = self._review.standing, self._checked(entities)
        tables = surroundings(standing, whole, lambda left, right, probability: probability >= 0)
        if len(whole) == 2:
            if not whole[0] < self._records.starts[1] <= whole[1]:
                raise InputError("a pair is a left and a right entity")
            tables |= self._evidence(standing.rows(whole))
        return {"tables": tables}

    def cluster(self, entity: int) -> dict[str, Any]:
        return {"tables": self._clusters(self._checked([entity]))}

    def made(self, number: int) -> dict[str, Any]:
        made, facts = (table.filter(pl.col("made") == number) for table in self._made)
        named = pl.concat([made["source"], facts["other"]]).drop_nulls().to_numpy()
        return {"tables": self._brief(named, False) | {"made": made, "facts": facts}}

    def links(self, min_precision: float) -> bytes:
        """The links of ``geea export --min-precision``, in the form of ``links.tsv``."""
        links = self._review.standing.run.links_at(min_precision)
        with tempfile.TemporaryDirectory() as folder:
            write_table(path := Path(folder) / "links.tsv", links.columns, links)
            return path.read_bytes()

    @cached_property
    def _made(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        return read_synthesized(self._review.folder, self._stored)

    @cached_property
    def _weights(self) -> Weights:
        return Weights.stored_in(self._stored.state)

    def _evidence(self, pair: Pairs) -> Tables:
        standing = self._review.standing
        fresh = None if pair.among(self._weights.pairs).all() else self._review.explain(pair)
        try:
            reasons, weights = fresh or (self._stored.reasons(pair), self._weights)
        except NotStoredError:
            reasons, weights = {}, self._weights
        return evidence_tables(standing, pair, {**reasons, **standing.run.look_alikes}, weights)

    def _checked(self, entities: list[int]) -> np.ndarray:
        if not (0 < len(entities) <= 2 and all(0 <= entity < self._records.starts[-1] for entity in entities)):
            raise InputError("this run has no such entity")
        return np.array(entities)

    def _page(self, items: np.ndarray, page: int, rivals: bool = True) -> dict[str, Any]:
        shown = items[page * PAGE : (page + 1) * PAGE]
        return {"total": len(items), "items": shown, "tables": self._brief(shown.ravel(), rivals)}

    def _brief(self, entities: np.ndarray, rivals: bool) -> Tables:
        standing, is_shown = self._review.standing, self._records.mask(entities)
        pairs = pairs_table(standing, lambda left, right, _: is_shown[left] | is_shown[right], rivals)
        return record_tables(standing, entities, pairs)

    def _clusters(self, entities: np.ndarray) -> Tables:
        members = self._review.standing.members
        clusters = members.filter(pl.col("entity").is_in(entities.ravel().tolist()))["cluster"]
        members = members.filter(pl.col("cluster").is_in(clusters.implode()))
        return self._brief(np.append(members["entity"], entities).astype(np.int64), False) | {"members": members}
