"""What the readers give: graphs and pairs of graphs as polars tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

# The rows of the left and of the right entities that are known to have no counterpart.
DanglingRows = tuple[np.ndarray, np.ndarray] | None


@dataclass(frozen=True)
class GraphTables:
    """One graph. Ids and values are text, and no row repeats.

    Args:
        entities: ``id`` and ``blank``, sorted by id; for the DBP15K id layout, also ``file_id``.
        triples: ``head``, ``relation`` and ``tail``.
        attributes: ``entity``, ``key`` and ``value``.
        equalities: The ends of the ``owl:sameAs`` statements, which are held out of ``triples``.
    """

    entities: pl.DataFrame
    triples: pl.DataFrame
    attributes: pl.DataFrame
    equalities: list[tuple[str, str]] = field(default_factory=list)

    def index(self) -> dict[str, int]:
        """The row of each entity that is no blank node, by its id."""
        named = self.entities.with_row_index().filter(~pl.col("blank"))
        return dict(zip(named["id"].to_list(), named["index"].to_list(), strict=True))

    def counts(self) -> dict[str, int]:
        """How many distinct things of each kind the graph holds."""
        return {
            "entities": len(self.entities),
            "relation_triples": len(self.triples),
            "relations": self.triples["relation"].n_unique(),
            "attribute_triples": len(self.attributes),
            "attributes": self.attributes["key"].n_unique(),
        }


class Fold(NamedTuple):
    """A benchmark's official split: links ``[2, n]``, and the entities without a counterpart."""

    train: np.ndarray
    val: np.ndarray
    test: np.ndarray
    dangling: DanglingRows
    labelled_dangling: DanglingRows


@dataclass(frozen=True)
class PairTables:
    """Two graphs and their known links, before they become a ``KGPair``.

    Args:
        left: The left graph.
        right: The right graph.
        links: ``[2, n]`` rows of the two graphs' entities.
        notes: What the readers found and decided, in words.
        is_benchmark: The links are gold answers.
        folds: A benchmark's official splits, by number.
        dangling: The entities known to have no counterpart.
    """

    left: GraphTables
    right: GraphTables
    links: np.ndarray
    notes: tuple[str, ...]
    is_benchmark: bool = False
    folds: Mapping[int, Fold] = field(default_factory=dict)
    dangling: DanglingRows = None

    def counts(self) -> dict[str, Any]:
        """Each graph's counts, and the number of links."""
        return {"left": self.left.counts(), "right": self.right.counts(), "links": self.links.shape[1]}
