"""What the readers give: graphs and pairs of graphs as polars tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

# The rows of the left and of the right entities that are known to have no counterpart.
DanglingRows = tuple[np.ndarray, np.ndarray] | None

TRIPLES = pl.Schema(dict.fromkeys(("head", "relation", "tail"), pl.String))
ATTRIBUTES = pl.Schema(dict.fromkeys(("entity", "key", "value"), pl.String))
QUALIFIERS = pl.Schema({"statement": pl.Int64, "key": pl.String, "value": pl.String})


class TableSchema(NamedTuple):
    """How a table of records was read.

    Args:
        name: The table's name.
        rows: Its number of rows.
        id: Where the ids are from; empty where the rows are edges between two other tables.
        columns: The columns that became attributes, or qualifiers of those edges.
        references: For each foreign key, the table that it points to.
    """

    name: str
    rows: int
    id: str
    columns: tuple[str, ...]
    references: dict[str, str]


@dataclass(frozen=True)
class GraphTables:
    """One graph. Ids and values are text, and no row repeats.

    Args:
        entities: ``id``, ``blank`` and ``wanted`` (of a type to link), sorted by id; perhaps ``file_id``.
        triples: ``head``, ``relation`` and ``tail``.
        attributes: ``entity``, ``key`` and ``value``.
        qualifiers: A triple's columns, and ``statement``, ``key`` and ``value``. One triple may be stated several
            times, such as for two periods, and the qualifiers of one statement belong together.
        equalities: The ends of the ``owl:sameAs`` statements, which are held out of ``triples``.
        schema: How the tables of records were read.
        has_row_numbers: Some ids are row numbers, for want of a key.
    """

    entities: pl.DataFrame
    triples: pl.DataFrame
    attributes: pl.DataFrame
    qualifiers: pl.DataFrame
    equalities: list[tuple[str, str]]
    schema: tuple[TableSchema, ...]
    has_row_numbers: bool

    @cached_property
    def ids(self) -> np.ndarray:
        """The entities' ids as Python's own strings."""
        return self.entities["id"].to_numpy()

    def index(self) -> dict[str, int]:
        """The row of each entity that is no blank node, by its id."""
        rows = (~self.entities["blank"]).arg_true().to_numpy()
        return dict(zip(self.ids[rows].tolist(), rows.tolist(), strict=True))

    def counts(self) -> dict[str, int]:
        """How many distinct things of each kind the graph holds."""
        return {
            "entities": len(self.entities),
            "relation_triples": len(self.triples),
            "relations": self.triples["relation"].n_unique(),
            "attribute_triples": len(self.attributes),
            "attributes": self.attributes["key"].n_unique(),
        }

    def samples(self, count: int = 3) -> dict[str, list[tuple[str, str, bool]]]:
        """A few entities from all over the graph, each with its (key, value, whether it is an edge).

        Args:
            count: How many.
        """
        named = self.entities.filter(~pl.col("blank") & pl.col("wanted"))["id"]
        described = named.filter(named.is_in(pl.concat([self.attributes["entity"], self.triples["head"]]).implode()))
        named = described if len(described) >= count else named
        found = {}
        for entity in named.gather(np.unique(np.linspace(0, len(named) - 1, min(count, len(named))).astype(int))):
            values = self.attributes.filter(pl.col("entity") == entity).sort("key", "value")
            edges = self.triples.filter(pl.col("head") == entity).sort("relation", "tail")
            found[entity] = [(k, v, part is edges) for part in (values, edges) for _, k, v in part.head(8).iter_rows()]
        return found


class Fold(NamedTuple):
    """A benchmark's official split: links ``[2, n]``, and the entities without a counterpart.

    Args:
        train: The training links.
        val: The validation links.
        test: The test links.
        dangling: Those without a counterpart that only score.
        labelled_dangling: Those that a model may learn from.
    """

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
