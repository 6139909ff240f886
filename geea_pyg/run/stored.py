"""A run's graphs and pairs as NumPy arrays, each read when it is first needed."""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from geea_pyg.labels import local_names
from geea_pyg.run.reasons import pair_keys
from geea_pyg.run.rows import SIDES


class Pairs(NamedTuple):
    """Entity rows, and a score for each pair."""

    left: np.ndarray
    right: np.ndarray
    score: np.ndarray

    @classmethod
    def of(cls, links: Any, score: Any = None) -> Self:
        left, right = np.asarray(links)
        return cls(left, right, np.ones(len(left)) if score is None else np.asarray(score))

    @property
    def keys(self) -> np.ndarray:
        return pair_keys(self.left, self.right)

    def only(self, rows: np.ndarray | slice) -> "Pairs":
        return Pairs(self.left[rows], self.right[rows], self.score[rows])

    def among(self, other: "Pairs") -> np.ndarray:
        return pl.Series(self.keys).is_in(pl.Series(other.keys).implode()).to_numpy()

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame({"left": self.left, "right": self.right, "probability": self.score.astype(np.float64)})


class Source:
    """One graph of a run."""

    def __init__(self, state: Mapping[str, Any], side: int) -> None:
        self._state, self.name = state, SIDES[side]

    @cached_property
    def ids(self) -> list[object]:
        return self._state[f"{self.name}/entity/ids"]

    @cached_property
    def texts(self) -> pl.Series:
        """The ids as text."""
        return pl.Series(list(map(str, self.ids)), dtype=pl.String)

    @cached_property
    def index(self) -> dict[str, int]:
        return {entity: row for row, entity in enumerate(self.texts.to_list())}

    @cached_property
    def labels(self) -> list[str]:
        name = f"labels/{self.name}"
        return self._state[name] if name in self._state else local_names(self.ids)  # Format 1 stores none.

    @cached_property
    def relation_labels(self) -> list[str]:
        return self._state[f"relation labels/{self.name}"]

    @cached_property
    def triples(self) -> np.ndarray:
        """``[n, 3]``: head, relation, tail."""
        head, tail = np.asarray(self._state[f"{self.name}/triples/edge_index"])
        return np.stack([head, np.asarray(self._state[f"{self.name}/triples/edge_type"]), tail], axis=1)

    @cached_property
    def pool(self) -> np.ndarray:
        return np.asarray(self._state[f"pool/{self.name}"])

    @cached_property
    def dangling(self) -> np.ndarray:
        """The entities that are known to have no counterpart."""
        return np.asarray(self._state.get(f"dangling/{self.name}", np.zeros(0, np.int64)))

    def closest(self, text: str) -> str | None:
        """The id that was probably meant."""
        close = [known for known in self.index if known.endswith(text)] or get_close_matches(text, self.index, 1, 0.85)
        return close[0] if close else None
