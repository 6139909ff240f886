"""``review.tsv``: questions out, and a person's answers back in, by way of a spreadsheet."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from geea_pyg.errors import InputError
from geea_pyg.io.links import Indices, resolve_links
from geea_pyg.io.spreadsheet import write_table
from geea_pyg.io.table import read_table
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
        table = read_table(path, ReadOptions(), quoted=True)
        names = [name.lower() for name in table.rows[0]]
        if not {"answer", "left", "right"} <= set(names):
            raise InputError("needs the columns answer, left and right; give the review.tsv of a run", path, 1)
        table = table.leading([names.index(name) for name in ("answer", "left", "right")], False).without_header()
        own: dict[tuple[int, int], bool] = {}
        for number, (answer, *ids) in enumerate(table.rows):
            if answer.lower() not in _YES | _NO | _OPEN:
                raise table.error(number, f"the answer {answer!r} is neither yes nor no; correct it, or leave it empty")
            if answer.lower() in _OPEN:
                continue
            ids = [x[1:] if x.startswith("'") and x[1:] in index else x for x, index in zip(ids, indices, strict=True)]
            for x, y in resolve_links([ids], indices, options, notes, table.only(number)).T.tolist():
                if own.setdefault((x, y), answer.lower() in _YES) != (answer.lower() in _YES):
                    raise table.error(number, "this pair is answered both yes and no; keep one answer")
        notes.append(f"{path.name}: {sum(own.values())} pairs marked yes, {len(own) - sum(own.values())} no")
        marks |= own
    return marks
