"""What ``report.html`` holds: all of a run that a browser opens at once, or else its most doubtful part."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from geea_pyg.io import digest
from geea_pyg.report.excerpt import evidence_tables, surroundings
from geea_pyg.report.records import Records
from geea_pyg.report.standing import Standing, held_back
from geea_pyg.report.synthesized import read_synthesized
from geea_pyg.run import Run
from geea_pyg.run.stored import Pairs
from geea_pyg.run.weights import Weights

# The most entities and triples of a whole page, and the links of one that is not whole.
MOST_ROWS, MOST_LINKS = 1_500_000, 5000
_RIVAL = 0.01
_ENTITY_COSTS = 5


def is_small(run: Run) -> bool:
    """Whether all of a run fits on its page.

    Args:
        run: any run.
    """
    counts = run.record["data"]["left"], run.record["data"]["right"]
    rows = sum(_ENTITY_COSTS * x["entities"] + x["relation_triples"] + x["attribute_triples"] for x in counts)
    return rows <= MOST_ROWS


def pairs_on_page(run: Run) -> Pairs:
    """The pairs whose evidence the page holds: the links, the questions, each entity's best and its serious rivals.

    Args:
        run: of format 2.
    """
    parts = [run.questions[0], *(Pairs.of(run.state[f"answers/{mark}"]) for mark in ("yes", "no"))]
    if is_small(run):
        scored = run.scored
        keep = scored.score >= _RIVAL
        for ends in (scored.left, scored.right):
            table = pl.DataFrame({"end": ends, "score": scored.score}).with_row_index()
            keep[table.group_by("end").agg(pl.col("index").get(pl.col("score").arg_max()))["index"].to_numpy()] = True
        parts += [scored.only(keep), held_back(run)]
    else:
        parts.append(run.accepted.only(slice(-MOST_LINKS, None)))
    pairs = Pairs(*map(np.concatenate, zip(*parts, strict=True)))
    return pairs.only(np.unique(pairs.keys, return_index=True)[1])


def page_content(run: Run, folder: Path | None) -> dict[str, Any]:
    """All that the page needs without a server.

    Args:
        run: with its reasons.
        folder: where its synthesised entities are, if anywhere.
    """
    standing, pairs, whole = Standing(run, Records(run)), pairs_on_page(run), is_small(run)
    made, facts = read_synthesized(folder if whole else None, run)
    entities = np.arange(standing.records.starts[-1]) if whole else standing.numbers(pairs).ravel()
    shown = standing.numbers(pairs)

    def is_rival(left: np.ndarray, right: np.ndarray, probability: np.ndarray) -> np.ndarray:
        return (probability >= _RIVAL) | Pairs.of([left, right]).among(Pairs.of(shown.T))

    tables = surroundings(standing, entities, is_rival)
    explained = Pairs(*map(np.concatenate, zip(pairs, run.seeds.only(slice(None if whole else 0)), strict=True)))
    tables |= evidence_tables(standing, explained, run.reasons(explained), Weights.stored_in(run.state))
    is_held = standing.records.mask(entities)
    lists = {name: standing.listed(name) for name in [*standing.lists, *["clusters"] * whole]}
    return {
        "summary": standing.summary | {"whole": whole, "rival": _RIVAL, "made": len(made)},
        "questions": standing.questions,
        "answers": [[*pair, mark] for pair, mark in standing.marks.items()],
        "lists": {name: items[is_held[items].all(axis=1)] for name, items in lists.items()},
        "ranked": standing.numbers(run.ranked) if whole else [],
        "tables": tables | {"made": made, "facts": facts} | ({"members": standing.members} if whole else {}),
        # The browser keeps answers under this, so that those of another run at the same address stay apart.
        "run": digest(shown, pairs.score, tables["entities"]["id"].to_list())[:24],
    }
