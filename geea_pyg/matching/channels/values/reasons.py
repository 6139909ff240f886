"""The values of pairs, as the user wrote them, with how they compare."""

from collections.abc import Sequence

import polars as pl
from torch import Tensor

from geea_pyg.data import Candidates, pair_key
from geea_pyg.matching.channels.values.cells import key_labels
from geea_pyg.matching.channels.values.comparison import Comparer
from geea_pyg.matching.channels.values.keys import KeyPairs
from geea_pyg.matching.channels.values.vocabulary import Values
from geea_pyg.run import Level, Reasons

_CORRESPONDING, _TELLING, _LONGEST = 0.05, 0.5, 120
_PAIRS_PER_CHUNK = 1 << 18


def value_reasons(values: Values, keys: KeyPairs, comparers: Sequence[Comparer], pairs: Candidates) -> Reasons:
    """Each field's best two cells, and equal values under other keys."""
    parts = []
    for start in range(0, max(len(pairs), 1), _PAIRS_PER_CHUNK):
        chunk = pairs[start : start + _PAIRS_PER_CHUNK]
        found = [*(_of_field(comparer, chunk) for comparer in comparers), _other_equal_values(values, keys, chunk)]
        rows = pl.concat(found, how="diagonal").sort("pair", maintain_order=True)
        parts.append(rows.filter(pl.struct("pair", "left").is_first_distinct() | (pl.col("level") < Level.EXTENDS)))
    rows = pl.concat(parts).unique(["pair", "left", "right"], keep="first", maintain_order=True)
    cells = []
    for side, name in enumerate(("left", "right")):
        used, text = rows[name].unique().sort(), pl.col("text")
        written = values.sides[side].written[used]
        labels = key_labels(values.sides[side].written["written_key"].unique().to_list())
        short = pl.when(text.str.len_chars() > _LONGEST).then(text.str.head(_LONGEST - 1) + "…").otherwise(text)
        cells.append(
            written.select(
                side=pl.lit(side, pl.Int32), cell=used, key=pl.col("written_key").replace(labels), text=short
            )
        )
    return Reasons(values=rows.rename({"left": "left_cell", "right": "right_cell"}), cells=pl.concat(cells))


def _of_field(comparer: Comparer, pairs: Candidates) -> pl.DataFrame:
    found, field = comparer(pairs), comparer.field
    rows = _frame(pair_key(pairs.left, pairs.right)[found.pair], *found.cells).with_columns(
        level=pl.Series(found.level.numpy()).cast(pl.Int8), alike=pl.Series(found.alike.numpy())
    )
    if field.form == "text":
        words = comparer.telling_words(found).rename({"left": "left_words", "right": "right_words"})
        rows = (
            rows.with_row_index("row").cast({"row": pl.Int64}).join(words, on="row", how="left", maintain_order="left")
        )
        rows = rows.drop("row")
    if field.form == "prose":
        level = pl.when(pl.col("level") == Level.EQUAL).then("level").otherwise(pl.lit(Level.REWORDED.value, pl.Int8))
        return rows.filter(pl.col("alike") > 0.3).with_columns(level=level)
    return rows if field.is_main else rows.filter(pl.col("level") <= Level.EXTENDS)


def _other_equal_values(values: Values, keys: KeyPairs, pairs: Candidates) -> pl.DataFrame:
    """Equal numbers under unrelated keys are chance, and a rare text is not."""
    sides = []
    for name, cells, entities in zip(("left", "right"), values.sides, pairs.links, strict=True):
        row, _ = cells.of(entities.unique())
        columns = {
            f"{name}_entity": cells.entity[row],
            f"{name}_key": cells.key[row],
            "exact": values.exact[cells.value[row]],
        }
        is_telling = (values.is_text & (values.weight > _TELLING))[cells.value[row].numpy()]
        table = pl.DataFrame({column: x.numpy() for column, x in columns.items()})
        sides.append(table.with_columns(pl.Series(name, row.int().numpy()), is_telling=is_telling))
    asked = pl.DataFrame({"left_entity": pairs.left.numpy(), "right_entity": pairs.right.numpy()})
    found = asked.join(sides[0], on="left_entity").join(sides[1], on=["right_entity", "exact"])
    corresponding = pl.Series(pair_key(keys.left, keys.right)[keys.alike >= _CORRESPONDING].numpy()).implode()
    found = found.filter(pl.col("is_telling") | (pl.col("left_key") * 2**32 + pl.col("right_key")).is_in(corresponding))
    return found.sort("left", "right").select(
        pair=pl.col("left_entity") * 2**32 + pl.col("right_entity"),
        left="left",
        right="right",
        level=pl.lit(Level.EQUAL.value, pl.Int8),
        alike=pl.lit(1, pl.Float32),
    )


def _frame(pair: Tensor, left: Tensor, right: Tensor) -> pl.DataFrame:
    return pl.DataFrame({"pair": pair.numpy(), "left": left.int().numpy(), "right": right.int().numpy()})
