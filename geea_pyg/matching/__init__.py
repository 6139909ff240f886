"""From embeddings and graphs to links."""

from geea_pyg.matching.assignment import greedy_assignment, optimal_assignment, stable_assignment
from geea_pyg.matching.search import csls_scores, fine_grained_scores, nearest_candidates

__all__ = [
    "csls_scores",
    "fine_grained_scores",
    "greedy_assignment",
    "nearest_candidates",
    "optimal_assignment",
    "stable_assignment",
]
