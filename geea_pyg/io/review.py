"""``review.tsv``: questions out, and a person's answers back in, by way of a spreadsheet."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from geea_pyg.errors import InputError
from geea_pyg.io.links import Indices, read_columns, resolve_links
from geea_pyg.io.spreadsheet import write_table
from geea_pyg.options import ReadOptions

_COLUMNS = ("answer", "left_label", "right_label", "probability", "evidence", "left", "right", "asked_as")
_YES, _NO, _OPEN = {"yes", "y", "true", "1"}, {"no", "n", "false", "0"}, {"", "?", "maybe", "unsure", "skip"}
_BREAKS = re.compile(r"[\t\r\n]+")

Question = tuple[str, str, str, float, str, object, object, str]


def write_review(path: Path, questions: Iterable[Question]) -> None:
    """Text that a spreadsheet would not leave alone gets an apostrophe in front."""

    def prose(text: str) -> str:
        # A spreadsheet may split at semicolons and commas too, which must not start a formula either.
        return re.sub(r"(?<=[;,])(?=\s*[=+\-@])", "'", _BREAKS.sub(" ", text))

    rows = ((a, prose(x), prose(y), round(p, 3), prose(why), *rest) for a, x, y, p, why, *rest in questions)
    write_table(path, _COLUMNS, rows, for_editing=True)


def read_answers(
    paths: Sequence[Path], indices: Indices, options: ReadOptions, notes: list[str]
) -> dict[tuple[int, int], bool]:
    """Whether each pair of rows is marked yes or no. Where files disagree, the later one holds."""
    marks: dict[tuple[int, int], bool] = {}
    for path in paths:
        rows = read_columns(path, ("answer", "left", "right"), "give the review.tsv of a run")
        own: dict[tuple[int, int], bool] = {}
        for line, (written, *ids) in rows:
            answer = written.strip()
            if answer.lower() not in _YES | _NO | _OPEN:
                raise InputError(
                    f"the answer {answer!r} is neither yes nor no; correct it, or leave it empty", path, line
                )
            if answer.lower() in _OPEN:
                continue
            ids = [x[1:] if x.startswith("'") and x[1:] in index else x for x, index in zip(ids, indices, strict=True)]
            for x, y in resolve_links([ids], indices, options, notes, (f"{path}, line ", [line])).T.tolist():
                if own.setdefault((x, y), answer.lower() in _YES) != (answer.lower() in _YES):
                    raise InputError("this pair is answered both yes and no; keep one answer", path, line)
        notes.append(f"{path.name}: {sum(own.values())} pairs marked yes, {len(own) - sum(own.values())} no")
        marks |= own
    return marks
