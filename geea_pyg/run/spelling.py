"""From the channels' reasons to explanations in the user's own labels."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from geea_pyg.run.explanation import Absence, Agreement, Explanation, Triple, ValuePair
from geea_pyg.run.reasons import Level, Reasons
from geea_pyg.run.stored import Pairs, Source

_VERDICTS = {
    Level.EQUAL: "same",
    Level.TYPO: "spelt differently",
    Level.CLOSE: "close",
    Level.EXTENDS: "one says more",
    Level.SLIP: "one digit apart",
    Level.MOVED: "in another column",
    Level.REPLACED: "differ",
}


def add_reasons(
    explanations: Sequence[Explanation], pairs: Pairs, reasons: Reasons, sources: Sequence[Source], most: int
) -> None:
    """Fill in each pair's explanation with the ``most`` telling of one channel's reasons of each kind."""
    asked = pairs.frame().select("left", "right", pair=pl.Series(pairs.keys)).with_row_index("at")
    if reasons.notes is not None:
        for at, supports, text in _of(asked, reasons.notes).select("at", "supports", "text").iter_rows():
            (explanations[at].notes_for if supports else explanations[at].notes_against).append(text)
    if reasons.triples is not None and reasons.expected is not None:
        _add_triples(explanations, asked, _of(asked, reasons.triples), reasons.expected, sources, most)
    if reasons.values is not None and reasons.cells is not None:
        _add_values(explanations, _of(asked, reasons.values), reasons.cells, most)


def _of(asked: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    return table.join(asked, on="pair", maintain_order="left")


def _best(table: pl.DataFrame, most: int, *order: str | pl.Expr) -> pl.DataFrame:
    return table.sort("at", *order, maintain_order=True).filter(pl.int_range(pl.len()).over("at") < most)


def _add_triples(
    explanations: Sequence[Explanation],
    asked: pl.DataFrame,
    agreeing: pl.DataFrame,
    expected: pl.DataFrame,
    sources: Sequence[Source],
    most: int,
) -> None:
    shown = _best(agreeing, most, -pl.col("weight").round(3), "left_triple", "right_triple")
    spelt = (_spell(source, shown[f"{source.name}_triple"]) for source in sources)
    for at, item in zip(shown["at"].to_list(), map(Agreement, *spelt, shown["belief"], shown["weight"]), strict=True):
        explanations[at].support.append(item)
    absent = []
    for side, source in enumerate(sources):

        def far_end(table: pl.DataFrame, column: str, source: Source = source) -> pl.Series:
            return pl.Series("end", source.triples[table[column].to_numpy()][:, ::2].sum(1)) - table[source.name]

        own = expected.filter(pl.col("side") == side).with_columns(pl.col("entity").cast(pl.Int64).alias(source.name))
        own = own.join(asked, on=source.name)
        met = agreeing.select("at", far_end(agreeing, f"{source.name}_triple"))
        own = own.select("at", "side", "triple", "chance", far_end(own, "triple"))
        absent.append(own.join(met, on=["at", "end"], how="anti"))
    shown = _best(pl.concat(absent), most, -pl.col("chance").round(4), "side", "triple")
    triples = [
        iter(_spell(source, shown.filter(pl.col("side") == side)["triple"])) for side, source in enumerate(sources)
    ]
    for at, side, chance in shown.select("at", "side", "chance").iter_rows():
        explanations[at].against.append(Absence(sources[side].name, next(triples[side]), chance))


def _spell(source: Source, rows: pl.Series) -> list[Triple]:
    labels, relations = source.labels, source.relation_labels
    return [(labels[h], relations[r], labels[t]) for h, r, t in source.triples[rows.to_numpy()].tolist()]


def _add_values(explanations: Sequence[Explanation], values: pl.DataFrame, cells: pl.DataFrame, most: int) -> None:
    for side, name in enumerate(("left", "right")):
        own = cells.filter(pl.col("side") == side).select(pl.col("cell", "key", "text").name.prefix(f"{name}_"))
        values = values.join(own, on=f"{name}_cell", maintain_order="left")
    optional = [name for name in ("shared", "left_words", "right_words") if name not in values.columns]
    values = values.with_columns(pl.lit(None, pl.String).alias(name) for name in optional)
    level, shared, left, right = pl.col("level"), pl.col("shared"), pl.col("left_words"), pl.col("right_words")
    common = pl.format("both have “{}”", shared)
    both = pl.when((left != "") & (right != "")).then(pl.format("“{}” against “{}”", left, right))
    extra = both.otherwise(pl.format("only one has “{}”", left + right))
    share = pl.format("{}% alike", (100 * pl.col("alike")).round().cast(pl.Int32))
    verdict = level.replace_strict({int(key): text for key, text in _VERDICTS.items()}, default=share)
    reworded = level == Level.REWORDED
    supporting = values.filter((level < Level.REWORDED) | (reworded & (shared.is_not_null() | (pl.col("alike") > 0.3))))
    supporting = supporting.with_columns(
        verdict=verdict,
        detail=pl.when(reworded)
        .then(common)
        .otherwise(pl.concat_str(common, extra, separator="; ", ignore_nulls=True)),
    )
    opposing = values.filter((level == Level.REPLACED) | (reworded & left.is_not_null()))
    opposing = opposing.with_columns(
        verdict=pl.when(reworded).then(pl.lit("differ in part")).otherwise(verdict), detail=extra
    )
    for name, table in (("values_for", supporting), ("values_against", opposing)):
        for at, item in _value_pairs(_best(table, most, shared.is_null(), level)):
            getattr(explanations[at], name).append(item)


def _value_pairs(table: pl.DataFrame) -> Iterable[tuple[int, ValuePair]]:
    columns: list[Any] = [
        *(
            zip(table[f"{side}_key"].to_list(), table[f"{side}_text"].to_list(), strict=True)
            for side in ("left", "right")
        ),
        np.round(table["alike"].to_numpy().astype(float), 4).tolist(),
        table["verdict"].to_list(),
        table["detail"].fill_null("").to_list(),
    ]
    return zip(table["at"].to_list(), map(ValuePair, *columns), strict=True)
