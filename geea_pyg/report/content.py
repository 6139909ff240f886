"""What goes on the page."""

from typing import Any

import numpy as np

from geea_pyg.labels import local_names
from geea_pyg.report.page import render
from geea_pyg.run import Explanation, Run
from geea_pyg.run.review import REASONS_SHOWN
from geea_pyg.run.stored import Pairs

MOST_IN_REPORT, _CORRESPONDENCES = 20_000, 100


def render_report(run: Run) -> str:
    """The page of a run. Of very many links, it holds the least certain.

    Args:
        run: with its reasons.
    """
    accepted, (asked, _) = run.accepted.only(slice(-MOST_IN_REPORT, None)), run.questions
    pairs = Pairs(*map(np.concatenate, zip(accepted, asked.only(~asked.among(accepted)), strict=True)))
    return render(
        run.record,
        summary=str(run).splitlines(),
        pairs=[_for_the_page(why) for why in run.explain_rows(pairs, REASONS_SHOWN)],
        links_shown=len(accepted.left),
        relations=_with_local_names(run.table("relations").rows()),
        attributes=_with_local_names(run.table("attributes").rows()),
    )


def _with_local_names(rows: list[Any]) -> list[Any]:
    rows = rows[:_CORRESPONDENCES]
    left, right = (local_names(row[side] for row in rows) for side in (0, 1))
    return [(x, y, *row[2:]) for row, x, y in zip(rows, left, right, strict=True)]


def _for_the_page(why: Explanation) -> list[Any]:
    rival = why.runner_up
    return [
        [str(why.left.id), why.left.label],
        [str(why.right.id), why.right.label],
        why.probability,
        why.status,
        [[a.left, a.right, a.weight] for a in why.support],
        why.against,
        why.values_for,
        why.values_against,
        rival and [rival.left.label, rival.right.label, rival.probability],
        why.notes_for,
        why.notes_against,
    ]
