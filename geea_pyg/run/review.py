"""The rows of ``review.tsv``."""

from geea_pyg.io import Question
from geea_pyg.run.explanation import Explanation

REASONS_SHOWN, _RIVALLING = 5, 0.05


def review_row(answer: str, why: Explanation, asked_because: str) -> Question:
    return (
        answer,
        why.left.label,
        why.right.label,
        why.probability,
        _in_one_line(why),
        why.left.id,
        why.right.id,
        asked_because,
    )


def _in_one_line(why: Explanation) -> str:
    """The two entities themselves are written as ``*``."""
    support, against = (" / ".join(lines[:REASONS_SHOWN]) or "nothing" for lines in why.reasons())
    line, rival = f"For: {support} . Against: {against} .", why.runner_up
    for label in (why.left.label, why.right.label):
        line = line.replace(f" {label} --", " * --").replace(f"--> {label} ", "--> * ")
    if rival and rival.probability > _RIVALLING:
        line += f" Rival: {rival.left.label} = {rival.right.label} ({rival.probability:.2f})"
    return line
