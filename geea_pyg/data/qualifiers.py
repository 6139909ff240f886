"""What is said about an edge, such as its time, role or weight. A graph need have none of these fields.

===========================  ==========================================================================
``graph.qualifier_rows``     ``[3, n]``: the column of ``edge_index``, the statement, and the key
``graph.qualifier_ids``      the user's name of each key
``graph.qualifier_literal``  the ``n`` values as text
===========================  ==========================================================================

One edge may be stated several times, such as for two periods. The qualifiers of one statement belong together.
"""

import polars as pl
import torch
from torch_geometric.data import HeteroData

QUALIFIER_FIELDS = ("qualifier_rows", "qualifier_ids", "qualifier_literal")
_COLUMNS = pl.Schema({"edge": pl.Int64, "statement": pl.Int64, "key": pl.String, "value": pl.String})


def set_qualifiers(graph: HeteroData, qualifiers: pl.DataFrame) -> None:
    """Store the qualifiers of a graph's edges.

    Args:
        graph: The graph, which is changed.
        qualifiers: ``edge``, ``statement``, ``key`` and ``value``.
    """
    rows = qualifiers.select(*_COLUMNS).cast(_COLUMNS).sort(*_COLUMNS)
    numbers = rows.select("edge", "statement", pl.col("key").rank("dense").cast(pl.Int64) - 1)
    graph.qualifier_rows = torch.tensor(numbers.to_numpy().T).contiguous()
    graph.qualifier_ids, graph.qualifier_literal = rows["key"].unique().sort().to_numpy(), rows["value"].to_numpy()


def edge_qualifiers(graph: HeteroData) -> pl.DataFrame:
    """The qualifiers as a table of ``edge`` (a column of ``edge_index``), ``statement``, ``key`` and ``value``.

    Args:
        graph: The graph. The table is empty if it has none.
    """
    if "qualifier_rows" not in graph:
        return _COLUMNS.to_frame()
    edge, statement, key = graph.qualifier_rows.cpu().numpy()
    return pl.DataFrame(
        [edge, statement, graph.qualifier_ids[key].tolist(), graph.qualifier_literal.tolist()], _COLUMNS, orient="col"
    )
