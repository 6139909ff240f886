"""From embeddings and graphs to links: candidates, assignment, the pair refiner and its calibration."""

from geea_pyg.matching.assignment import greedy_assignment, optimal_assignment, stable_assignment
from geea_pyg.matching.balance import propagate_beliefs, sinkhorn
from geea_pyg.matching.calibration import MIN_SEEDS_TO_ESTIMATE, estimate_quality, select_links
from geea_pyg.matching.effort import LARGE
from geea_pyg.matching.evidence import AttributeCorrespondence, Correspondence, Explanation
from geea_pyg.matching.explanation import Explainer
from geea_pyg.matching.questions import choose_questions
from geea_pyg.matching.refinement import Refinement, SeedRoles, assign_roles, guess_links, refine_pairs
from geea_pyg.matching.refiner import PairRefiner
from geea_pyg.matching.search import csls_scores, fine_grained_scores, nearest_candidates

__all__ = [
    "LARGE",
    "MIN_SEEDS_TO_ESTIMATE",
    "AttributeCorrespondence",
    "Correspondence",
    "Explainer",
    "Explanation",
    "PairRefiner",
    "Refinement",
    "SeedRoles",
    "assign_roles",
    "choose_questions",
    "csls_scores",
    "estimate_quality",
    "fine_grained_scores",
    "greedy_assignment",
    "guess_links",
    "nearest_candidates",
    "optimal_assignment",
    "propagate_beliefs",
    "refine_pairs",
    "select_links",
    "sinkhorn",
    "stable_assignment",
]
