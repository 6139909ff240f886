"""A run's tables, with entity rows where the ids go."""

import numpy as np
import polars as pl

from geea_pyg.run.stored import Pairs

CANDIDATES_PER_ENTITY = 10
_ROUNDED = pl.col("probability").round(6)


def links(accepted: Pairs) -> pl.DataFrame:
    return accepted.frame().with_columns(_ROUNDED)


def candidates(scored: Pairs) -> pl.DataFrame:
    """Where two tie, the earlier ranks higher."""
    table = scored.frame().sort("left", "probability", descending=[False, True], maintain_order=True)
    place = pl.int_range(pl.len())
    rank = place - pl.when(pl.col("left").is_first_distinct()).then(place).forward_fill() + 1
    return table.select("left", "right", rank.alias("rank"), _ROUNDED).filter(pl.col("rank") <= CANDIDATES_PER_ENTITY)


def unmatched(scored: Pairs, side: int, entities: np.ndarray) -> pl.DataFrame:
    """Each of the ``entities`` with its best candidate."""
    best = pl.DataFrame(
        {"id": scored[side], "best_candidate": scored[1 - side], "probability": scored.score.astype(float)}
    )
    best = best.filter(pl.col("id").is_in(pl.Series(entities).implode())).sort(
        "probability", descending=True, maintain_order=True
    )
    table = pl.DataFrame({"id": entities}).join(
        best.unique("id", keep="first"), on="id", how="left", maintain_order="left"
    )
    return table.with_columns(_ROUNDED.fill_null(0))


def clusters(joined: Pairs, sizes: tuple[int, int]) -> pl.DataFrame:
    """Per linked entity: the first left entity of its ``cluster``, ``source``, ``id``, and its best probability."""
    first = [np.arange(sizes[0]), np.full(sizes[1], sizes[0])]
    while (first[0][joined.left] != first[1][joined.right]).any():
        np.minimum.at(first[1], joined.right, first[0][joined.left])
        np.minimum.at(first[0], joined.left, first[1][joined.right])
    members = (
        pl.DataFrame(
            {"cluster": first[side][joined[side]], "source": side + 1, "id": joined[side], "probability": joined.score},
            schema_overrides={"cluster": pl.Int64, "source": pl.Int64, "id": pl.Int64, "probability": pl.Float64},
        )
        for side in (0, 1)
    )
    return pl.concat(members).group_by("cluster", "source", "id").agg(_ROUNDED.max()).sort("cluster", "source", "id")
