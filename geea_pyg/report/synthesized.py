"""The entities that ``geea synthesize`` has written into a run folder."""

from pathlib import Path

import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io import unprotected
from geea_pyg.run import SIDES, Run

_MADE = {"made": pl.UInt32, "side": pl.Int8, "id": pl.String, "source": pl.Int64, "folder": pl.String}
_FACTS = {
    "made": pl.UInt32,
    "key": pl.String,
    "other": pl.Int64,
    "inverse": pl.Boolean,
    "probability": pl.Float64,
    "provenance": pl.String,
}


def read_synthesized(folder: Path | None, run: Run) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The invented entities, and their facts. An attribute is a fact without an ``other`` end.

    Args:
        folder: the run folder, if there is one yet.
        run: what it holds.
    """
    made: list[tuple] = []
    facts: list[tuple] = []

    def number(side: int, cell: str | None) -> int | None:
        index = run.sources[side].index
        row = index.get(unprotected(cell or "", index))
        return None if row is None else row + side * len(run.sources[0].index)

    for path in sorted(folder.glob("*/entities.tsv")) if folder else ():
        paths = [path.with_name(f"{name}.tsv") for name in ("entities", "triples", "attributes")]
        if folder is None or not all(x.is_file() and x.resolve().is_relative_to(folder.resolve()) for x in paths):
            continue
        try:
            entities, triples, attributes = (
                pl.read_csv(x.read_bytes(), separator="\t", infer_schema=False) for x in paths
            )
            own = {}
            for name, graph, source in entities.select("id", "graph", "source").iter_rows():
                own[name], side = len(made), SIDES.index(graph)
                made.append((len(made), side, name, number(1 - side, source), path.parent.name))
            columns = "graph", "head", "relation", "tail", "probability", "provenance"
            for graph, head, relation, tail, probability, why in triples.select(columns).iter_rows():
                name, other = (head, tail) if head in own else (tail, head)
                end = number(SIDES.index(graph), other)
                facts.append((own[name], relation, end, name != head, float(probability), why))
            columns_of_keys = "entity", "key", "probability", "provenance"
            for name, key, probability, why in attributes.select(columns_of_keys).iter_rows():
                facts.append((own[name], key, None, False, float(probability), why))
        except (pl.exceptions.PolarsError, ValueError, LookupError, TypeError) as error:
            message = f"is not as geea synthesize wrote it ({error!r:.100}); move it out of the run folder"
            raise InputError(message, path.parent) from error
    return pl.DataFrame(made, _MADE, orient="row"), pl.DataFrame(facts, _FACTS, orient="row")
