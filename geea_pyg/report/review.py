"""A review in progress: the answers so far, the run as they leave it, and the next questions."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Protocol

from geea_pyg.errors import InputError
from geea_pyg.report.journal import ANSWERS_FILE, MARKS, Journal
from geea_pyg.report.records import Records
from geea_pyg.report.standing import Marks, Standing
from geea_pyg.run import Reasons, Run
from geea_pyg.run.record import Audit
from geea_pyg.run.stored import Pairs
from geea_pyg.run.weights import Weights

# A person waits this many seconds for new scores. Where they take longer, the questions go on meanwhile.
_PATIENCE = 2.0
_AUDIT_EVERY = 5


class Rescorer(Protocol):
    """The fitted matcher, as far as a review needs it."""

    def rescore(self, yes: Pairs, no: Pairs, more_questions: int) -> tuple[Run, Audit | None]: ...

    def explain(self, pairs: Pairs) -> tuple[Mapping[str, Reasons], Weights]: ...

    def save(self, folder: Path) -> None: ...


class Review:
    """Takes answers, and scores them in on a thread of its own.

    Args:
        folder: a run folder. Only its ``answers.tsv`` is written.
        load: gives the rescorer. It is slow, so it is called when first needed.
        out: where the new run goes; by default, or once that is used, the next free name beside it.

    Attributes:
        standing: the run with all answers that are scored in so far.
    """

    def __init__(self, folder: Path, load: Callable[[], Rescorer], out: Path | None = None) -> None:
        run = Run.open(folder)
        if "questions/links" not in run.state:
            raise InputError("a run folder of format 1 cannot be reviewed; write a new one with geea upgrade", folder)
        self.folder, self._load, self._out = folder, load, out
        self._first = self.standing = Standing(run, Records(run))
        self._given = self._first.marks
        self.journal = Journal(folder / ANSWERS_FILE, run)
        self._rescorer: Rescorer | None = None
        self._worker, self._answering = ThreadPoolExecutor(1), threading.Lock()
        self._scoring: Future[None] = self._worker.submit(lambda: None)
        self._scored_with, self._seconds = self._given, 0.0
        self._audits: list[Audit] = [audit] if (audit := run.record["estimates"]["audit"]) else []
        self._problem: str | None = None
        self._written: tuple[Marks, Path] | None = None
        if self.journal.entries:
            self._scoring = self._worker.submit(self._rescore)

    @property
    def marks(self) -> Marks:
        """The run's own answers, and over them those of the journal."""
        return self._given | self.journal.marks

    def warm_up(self) -> None:
        """Load the matcher in the background, so that the first answer is as quick as the others."""
        self._worker.submit(self._score, self.marks)

    def answer(self, pair: tuple[int, int], mark: str) -> None:
        """Save an answer, and score it in.

        Args:
            pair: a left and a right entity number.
            mark: ``yes``, ``no`` or ``unsure``.
        """
        with self._changing():
            self._check(pair, mark)
            self.journal.replace([*self.journal.entries, (pair, mark)])

    def undo(self) -> tuple[int, int]:
        """Take back the last answer, and return its pair."""
        with self._changing():
            if not self.journal.entries:
                raise InputError("there is no answer to undo")
            *rest, (pair, _) = self.journal.entries
            self.journal.replace(rest)
        return pair

    def wait(self, seconds: float | None = None) -> None:
        """Wait until the answers so far are scored in.

        Args:
            seconds: at most this long.
        """
        wait([self._scoring], seconds)

    def questions(self) -> list[list[Any]]:
        """The open questions in order. Each new queue starts afresh, so the audit's turn is kept here."""
        marks, turn = self.marks, len(self.journal.marks)
        open_ = [question for question in self.standing.questions if tuple(question[:2]) not in marks]
        if self.standing is self._first:
            return open_
        audits, queue = [x for x in open_ if x[2] == "audit"], [x for x in open_ if x[2] != "audit"]
        for number, audit in enumerate(audits):
            queue.insert((number + 1) * _AUDIT_EVERY - 1 - turn % _AUDIT_EVERY, audit)
        return queue

    def progress(self) -> dict[str, Any]:
        """What the page shows of the review."""
        # Read first, as scores that arrive meanwhile must not pass for shown.
        is_scoring, marks = not self._scoring.done(), self.marks
        return {
            "scoring": is_scoring,
            "questions": self.questions(),
            "answers": [[*pair, mark] for pair, mark in marks.items()],
            "undoable": len(self.journal.entries),
            "audits": self._audits,
            "problem": self._problem,
            "journal": str(self.journal.path),
            "written": str(self._written[1]) if self._written and self._written[0] == marks else None,
        }

    def explain(self, pairs: Pairs) -> tuple[Mapping[str, Reasons], Weights] | None:
        """The evidence on pairs for which none is stored; None while the matcher is busy or cannot be loaded.

        Args:
            pairs: entity rows.
        """
        task = self._worker.submit(lambda: self._matcher().explain(pairs))
        try:
            return task.result(5 * _PATIENCE)
        except (TimeoutError, InputError):
            task.cancel()
            return None

    def finish(self) -> Path:
        """Write a new run with all answers, and return its folder."""

        def write() -> Path:
            marks, folder = self.marks, self._next_folder()
            self._score(marks)
            self._matcher().save(folder)
            self._written = marks, folder
            return folder

        return self._worker.submit(write).result()

    def close(self) -> None:
        """Drop the work that has not begun."""
        self._worker.shutdown(wait=False, cancel_futures=True)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._answering:
            yield
            self._scoring = self._worker.submit(self._rescore)
        self.wait(_PATIENCE if self._seconds < _PATIENCE else 0)

    def _check(self, pair: tuple[int, int], mark: str) -> None:
        starts, run = self._first.records.starts, self._first.run
        if mark not in MARKS or not 0 <= pair[0] < starts[1] <= pair[1] < starts[2]:
            raise InputError("an answer is yes, no or unsure, on a left and a right entity of this run")
        seeds = self._first.numbers(run.seeds)
        if (seeds == pair).all(axis=1).any():
            raise InputError("this is one of your known links; to change it, correct that file and align again")
        for side in (side for side in (0, 1) if mark == "yes" and self._first.exclusive[side]):
            if (seeds[:, side] == pair[side]).any():
                raise InputError("one of these two is in a known link already, and may have only one partner")
            is_taken = any(x != pair and x[side] == pair[side] and said == "yes" for x, said in self.marks.items())
            if is_taken and not self._first.allows_duplicates:
                raise InputError("you said yes to another partner for one of these two; change that answer first")

    def _matcher(self) -> Rescorer:
        self._rescorer = self._rescorer or self._load()
        return self._rescorer

    def _score(self, marks: Marks) -> tuple[Run, Audit | None]:
        yes, no, unsure = ([pair for pair, said in marks.items() if said == mark] for mark in MARKS)
        return self._matcher().rescore(self._first.rows(yes), self._first.rows(no), len(unsure))

    def _rescore(self) -> None:
        marks = self.marks
        if marks == self._scored_with:
            return
        try:
            self._matcher()
            started = time.perf_counter()
            run, audit = self._score(marks)
        except Exception as error:  # Nobody waits on this thread, so the page must tell.
            self._problem = str(error) or repr(error)
            return
        self.standing = self._first if marks == self._given else Standing(run, self._first.records)
        self._scored_with, self._seconds, self._problem = marks, time.perf_counter() - started, None
        self._audits = [*(x for x in self._audits if x["answered"] < audit["answered"]), audit] if audit else []

    def _next_folder(self) -> Path:
        if self._out is not None and self._written is None:
            return self._out
        first = self._out or (own := self.folder.resolve()).with_name(f"{own.name}-reviewed")
        names = (first.with_name(f"{first.name}-{number}") if number > 1 else first for number in count(1))
        return next(name for name in names if not name.exists())
