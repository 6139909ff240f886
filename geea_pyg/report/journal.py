"""``answers.tsv``: the answers of ``geea review``, on disk before the page hears that they are taken."""

import os
from pathlib import Path

import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io import replacing, unprotected, write_table
from geea_pyg.report.standing import Marks
from geea_pyg.run import Run

ANSWERS_FILE = "answers.tsv"
MARKS = "yes", "no", "unsure"
_COLUMNS = "answer", "left", "right"
Entry = tuple[tuple[int, int], str]


class Journal:
    """Answers in the order given, in a file that ``geea align --review`` reads too.

    Args:
        path: the file, which need not exist yet.
        run: whose entities it names.
    """

    def __init__(self, path: Path, run: Run) -> None:
        self.path, self._sources = path, run.sources
        self._on_disk = self._read()
        self.entries: list[Entry] = self._parse(self._on_disk) if self._on_disk else []

    @property
    def marks(self) -> Marks:
        """The last answer on each pair of entity numbers."""
        return _last(self.entries)

    def replace(self, entries: list[Entry]) -> None:
        """Keep these answers instead. If that fails, the earlier ones stay.

        Args:
            entries: pairs of entity numbers, each with its answer.
        """
        if self._read() != self._on_disk:
            raise InputError("was changed by another program; start geea review again to read it", self.path)
        left, right = (source.texts for source in self._sources)
        rows = [(mark, left[x], right[y - len(left)]) for (x, y), mark in _last(entries).items()]
        with replacing(self.path, "make the run folder writable, or review a copy of it") as staged:
            write_table(staged, _COLUMNS, rows, for_editing=True)
            with staged.open("r+b") as file:
                written = file.read()
                os.fsync(file.fileno())
        self.entries, self._on_disk = entries, written

    def _read(self) -> bytes:
        if self.path.is_symlink():
            raise InputError("is a link, and only files inside the run are used; put the file itself here", self.path)
        return self.path.read_bytes() if self.path.exists() else b""

    def _parse(self, content: bytes) -> list[Entry]:
        try:
            rows = pl.read_csv(content, separator="\t", infer_schema=False).select(_COLUMNS).fill_null("").rows()
        except pl.exceptions.PolarsError as error:
            message = "is not a table of answer, left and right, parted by tabs; correct it, or move it away"
            raise InputError(message, self.path) from error
        entries, (left, right) = [], (source.index for source in self._sources)
        for line, (mark, x, y) in enumerate(rows, 2):
            x, y = unprotected(x, left), unprotected(y, right)
            if mark not in MARKS or x not in left or y not in right:
                raise InputError("needs yes, no or unsure and two ids of this run; correct the line", self.path, line)
            entries.append(((left[x], right[y] + len(left)), mark))
        return entries


def _last(entries: list[Entry]) -> Marks:
    marks: Marks = {}
    for pair, mark in entries:
        marks.pop(pair, None)
        marks[pair] = mark
    return marks
