"""What a channel has to say on pairs, as tables that take little room. A ``pair`` is ``left * 2**32 + right``."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any, Self

import numpy as np
import polars as pl

# Stands in for a channel's name, over the notes on why pairs are held back.
LOOK_ALIKES = "(look-alikes)"


class Level(IntEnum):
    """How two values of one field compare, from the best to the worst."""

    EQUAL = 0
    TYPO = 1
    CLOSE = 2
    EXTENDS = 3
    SLIP = 4
    MOVED = 5
    REWORDED = 6
    REPLACED = 7
    MISSING = 8


@dataclass(frozen=True, eq=False)
class Reasons:
    """One channel's reasons. Each table may be left out.

    Attributes:
        notes: ``pair``, whether the note ``supports`` it, and its ``text``.
        triples: ``pair``, the rows of a ``left_triple`` and a ``right_triple`` that agree, the ``belief`` that their
            other ends are the same, and their ``weight`` in log-odds.
        expected: ``side``, ``entity``, the row of one of its triples, and the ``chance`` that a true partner has it.
        values: ``pair``, a ``left_cell`` and a ``right_cell``, their :class:`Level`, how ``alike`` they are, and
            optionally a ``shared`` code and the ``left_words`` and ``right_words`` that the other lacks.
        cells: ``side``, ``cell``, ``key`` and ``text``.
    """

    notes: pl.DataFrame | None = None
    triples: pl.DataFrame | None = None
    expected: pl.DataFrame | None = None
    values: pl.DataFrame | None = None
    cells: pl.DataFrame | None = None

    @classmethod
    def of_notes(cls, pairs: Any, texts: Sequence[str | None], supports: Sequence[bool] | bool = True) -> Self:
        """A line of text on each pair.

        Args:
            pairs: anything with the entity rows ``left`` and ``right``, such as :class:`Candidates`.
            texts: per pair; None for no line.
            supports: whether the lines speak for their pairs or against, for all or per pair.
        """
        key = pair_keys(*(np.array(ends.tolist(), np.int64) for ends in (pairs.left, pairs.right)))
        columns = {"pair": key, "supports": np.broadcast_to(np.asarray(supports, bool), len(key)), "text": list(texts)}
        return cls(notes=pl.DataFrame(columns, schema_overrides={"text": pl.String}).drop_nulls())

    def packed(self) -> dict[str, np.ndarray]:
        """Each table as the bytes of a Parquet file."""
        packed = {}
        for field in fields(self):
            if (table := getattr(self, field.name)) is not None:
                table.write_parquet(buffer := io.BytesIO(), compression_level=1)
                packed[field.name] = np.frombuffer(buffer.getbuffer(), np.uint8)
        return packed

    @classmethod
    def unpacked(cls, packed: Mapping[str, np.ndarray]) -> Self:
        """The inverse of :meth:`packed`.

        Args:
            packed: what it returned.
        """
        return cls(**{name: pl.read_parquet(data.tobytes()) for name, data in packed.items()})


def pair_keys(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """One integer per pair of rows."""
    return (left.astype(np.int64) << 32) + right
