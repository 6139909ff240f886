"""The tables that the page draws from. The server sends those of one view, and ``report.html`` holds them all."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl

from geea_pyg.report.standing import Standing
from geea_pyg.run import Reasons
from geea_pyg.run.stored import Pairs
from geea_pyg.run.weights import Weights

Tables = dict[str, Any]
# Whether to keep each of some pairs, from their left and right entity numbers and their probabilities.
Choice = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def pairs_table(standing: Standing, keep: Choice, rivals: bool = True) -> pl.DataFrame:
    """``left``, ``right``, ``probability`` and ``status`` of the chosen pairs; without ``rivals``, only of links."""
    run, start, parts = standing.run, int(standing.records.starts[1]), []
    kinds = {"open": run.scored} if rivals else {}
    for status, pairs in (kinds | {"accepted": run.accepted, "identical": run.identical, "seed": run.seeds}).items():
        kept = pairs.only(keep(pairs.left, pairs.right + start, pairs.score))
        parts.append(kept.frame().with_columns(status=pl.lit(status)))
    table = pl.concat(parts).unique(["left", "right"], keep="last", maintain_order=True)
    return table.with_columns(pl.col("right") + start, pl.col("probability").round(6))


def record_tables(
    standing: Standing, whole: np.ndarray, pairs: pl.DataFrame, edges: np.ndarray | None = None
) -> Tables:
    """The values of the ``whole`` entities, and the titles of all that these, the pairs or the edges name."""
    records, whole = standing.records, np.unique(whole)
    head, relation, tail = np.zeros((3, 0), np.int64) if edges is None else edges
    named = np.unique(np.concatenate([whole, pairs["left"], pairs["right"], head, tail]))
    return {
        "entities": records.entities[named].with_columns(whole=np.isin(named, whole)),
        "values": records.values_of(whole),
        "edges": pl.DataFrame({"head": head, "relation": relation, "tail": tail}),
        "pairs": pairs,
        "keys": records.keys,
        "relations": records.relations,
    }


def surroundings(standing: Standing, whole: np.ndarray, rival: Choice) -> Tables:
    """The ``whole`` entities with their edges, their links, the chosen rivals, and the links among their neighbours."""
    records = standing.records
    is_whole, (head, _, tail) = records.mask(whole), records.edges
    edges = records.edges[:, is_whole[head] | is_whole[tail]]
    is_near = records.mask(edges[::2])

    def keep(left: np.ndarray, right: np.ndarray, probability: np.ndarray) -> np.ndarray:
        is_likely = probability > 0.5
        own = (is_whole[left] | is_whole[right]) & (is_likely | rival(left, right, probability))
        return own | (is_likely & is_near[left] & is_near[right])

    return record_tables(standing, whole, pairs_table(standing, keep), edges)


def evidence_tables(standing: Standing, pairs: Pairs, reasons: Mapping[str, Reasons], weights: Weights) -> Tables:
    """How the fields of these pairs compare, the notes on them, and the weights of their evidence."""
    asked = pl.DataFrame(standing.numbers(pairs), ["left", "right"], orient="row").with_columns(pair=pairs.keys)
    asked = asked.unique("pair", maintain_order=True)
    verdicts, notes = [], []
    for own in reasons.values():
        if own.notes is not None:
            notes.append(own.notes.join(asked, on="pair").select("left", "right", "supports", "text"))
        if own.values is not None and own.cells is not None:
            found = own.values.select("pair", "left_cell", "right_cell", "level").join(asked, on="pair")
            for side, name in enumerate(("left", "right")):
                cells = own.cells.filter(pl.col("side") == side).select(pl.col("cell", "key").name.prefix(f"{name}_"))
                found = found.join(cells, on=f"{name}_cell")
            verdicts.append(found.group_by("left", "right", "left_key", "right_key").agg(pl.col("level").min()))
    tables: Tables = {"pieces": weights.pieces}
    for name, parts in (("verdicts", verdicts), ("notes", notes)):
        tables[name] = pl.concat(parts).sort(pl.all()) if parts else pl.DataFrame()
    if (rows := weights.pairs.among(pairs)).any():
        left, right = standing.numbers(weights.pairs.only(rows)).T
        tenths = (10 * weights.log_odds[rows].astype(np.float32)).round().astype(np.int32)
        tables["weights"] = pl.DataFrame({"left": left, "right": right, "tenths": tenths})
    return tables


def as_json(content: Any) -> str:
    """Data frames become their columns. No ``<`` is left, so that the text cannot end a script element."""

    def dump(item: Any) -> str:
        if isinstance(item, pl.DataFrame):
            return item.select(pl.all().implode()).write_json()[1:-1] if item.width else "{}"
        if isinstance(item, np.ndarray):
            return dump(item.tolist())
        if isinstance(item, dict):
            return "{" + ",".join(f"{json.dumps(key)}:{dump(value)}" for key, value in item.items()) + "}"
        return json.dumps(item, ensure_ascii=False, separators=(",", ":"))

    return dump(content).replace("<", "\\u003c")
