"""Tensor primitives. Every fast-path trick lives here."""

from geea_pyg.ops.aggregate import edge_dot, sort_edges, weighted_sum
from geea_pyg.ops.contrast import log_partition
from geea_pyg.ops.distance import Metric, pair_l1, pair_similarity, similarity_blocks
from geea_pyg.ops.mlp import LinearPlusMLP
from geea_pyg.ops.parallel import agreed, average_, gathered, own_share, rank, ranks, together
from geea_pyg.ops.precision import has_fast_bfloat16, usable_device
from geea_pyg.ops.search import clustered_top_k, csls, hubness, spherical_kmeans, top_k
from geea_pyg.ops.segment import (
    expand_ranges,
    find,
    pointers,
    random_order,
    segment_logsumexp,
    segment_max,
    segment_rank,
    segment_sum,
    top_rows,
)

__all__ = [
    "LinearPlusMLP",
    "Metric",
    "agreed",
    "average_",
    "clustered_top_k",
    "csls",
    "edge_dot",
    "expand_ranges",
    "find",
    "gathered",
    "has_fast_bfloat16",
    "hubness",
    "log_partition",
    "own_share",
    "pair_l1",
    "pair_similarity",
    "pointers",
    "random_order",
    "rank",
    "ranks",
    "segment_logsumexp",
    "segment_max",
    "segment_rank",
    "segment_sum",
    "similarity_blocks",
    "sort_edges",
    "spherical_kmeans",
    "together",
    "top_k",
    "top_rows",
    "usable_device",
    "weighted_sum",
]
