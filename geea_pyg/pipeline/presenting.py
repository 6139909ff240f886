"""An alignment for people: the rows of ``review.tsv``, and the content of ``report.html``."""

from typing import TYPE_CHECKING, Any

import torch

from geea_pyg.data import local_names, pair_key
from geea_pyg.io import Question
from geea_pyg.matching import Explanation, choose_questions
from geea_pyg.report import render

if TYPE_CHECKING:
    from geea_pyg.pipeline.result import Alignment

QUESTIONS, MOST_IN_REPORT = 100, 20_000
_REASONS, _CORRESPONDENCES, _RIVALLING = 5, 100, 0.05


def _questions(result: "Alignment") -> torch.Tensor:
    return choose_questions(result.scored, result.explainer.context.views, QUESTIONS).links


def review_rows(result: "Alignment") -> list[Question]:
    """New questions, then the answers so far, so that the newest file is all that the next run needs."""
    parts = {"": _questions(result), "yes": result.pair.answers.yes, "no": result.pair.answers.no}
    marks = [mark for mark, links in parts.items() for _ in range(links.size(1))]
    explained = result.explainer.explain(torch.cat(list(parts.values()), dim=1), result.accepted, _REASONS)
    return [
        (mark, why.left.label, why.right.label, why.probability, _in_one_line(why), why.left.id, why.right.id)
        for mark, why in zip(marks, explained, strict=True)
    ]


def _in_one_line(why: Explanation) -> str:
    """The two entities themselves are written as ``*``."""
    support, against = (" / ".join(lines[:_REASONS]) or "nothing" for lines in why.reasons())
    line, rival = f"For: {support} . Against: {against} .", why.runner_up
    for label in (why.left.label, why.right.label):
        line = line.replace(f" {label} --", " * --").replace(f"--> {label} ", "--> * ")
    if rival and rival.probability > _RIVALLING:
        line += f" Rival: {rival.left.label} = {rival.right.label} ({rival.probability:.2f})"
    return line


def render_report(result: "Alignment") -> str:
    """Of very many links, the page holds the least certain."""
    accepted = result.accepted[-MOST_IN_REPORT:]
    questions = _questions(result)
    asked = questions[:, ~torch.isin(pair_key(*questions), pair_key(accepted.left, accepted.right))]
    explained = result.explainer.explain(torch.cat([accepted.links, asked], dim=1), result.accepted, _REASONS)
    relations, attributes = result.relations[:_CORRESPONDENCES], result.attributes[:_CORRESPONDENCES]
    return render(
        result.run,
        summary=str(result).splitlines(),
        pairs=[_for_the_page(why) for why in explained],
        links_shown=len(accepted),
        relations=_with_local_names(relations),
        attributes=_with_local_names(attributes),
    )


def _with_local_names(rows: list[Any]) -> list[Any]:
    left, right = (local_names(row[side] for row in rows) for side in (0, 1))
    return [row._replace(left=x, right=y) for row, x, y in zip(rows, left, right, strict=True)]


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
    ]
