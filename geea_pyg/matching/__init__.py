"""From graphs and evidence to links: the matcher with its channels and constraints, and plain assignment."""

from geea_pyg.matching.assignment import greedy_assignment, optimal_assignment, stable_assignment
from geea_pyg.matching.balance import propagate_beliefs, sinkhorn
from geea_pyg.matching.channels import (
    BoundChannel,
    Channel,
    Difference,
    DiffusionChannel,
    EmbeddingChannel,
    Features,
    KnownLinks,
    NeighbourChannel,
    ProfileChannel,
    ValueChannel,
    default_channels,
)
from geea_pyg.matching.channels.defaults import structure_channels
from geea_pyg.matching.channels.neighbours import PairRefiner
from geea_pyg.matching.config import MatcherConfig
from geea_pyg.matching.constraints import Constraint, ManyToOne, OneToOne, select_links
from geea_pyg.matching.matcher import Matcher
from geea_pyg.matching.prediction import Prediction
from geea_pyg.matching.questions import choose_questions
from geea_pyg.matching.roles import SeedRoles, assign_roles
from geea_pyg.matching.search import csls_scores, fine_grained_scores, nearest_candidates

__all__ = [
    "BoundChannel",
    "Channel",
    "Constraint",
    "Difference",
    "DiffusionChannel",
    "EmbeddingChannel",
    "Features",
    "KnownLinks",
    "ManyToOne",
    "Matcher",
    "MatcherConfig",
    "NeighbourChannel",
    "OneToOne",
    "PairRefiner",
    "Prediction",
    "ProfileChannel",
    "SeedRoles",
    "ValueChannel",
    "assign_roles",
    "choose_questions",
    "csls_scores",
    "default_channels",
    "fine_grained_scores",
    "greedy_assignment",
    "nearest_candidates",
    "optimal_assignment",
    "propagate_beliefs",
    "select_links",
    "sinkhorn",
    "stable_assignment",
    "structure_channels",
]
