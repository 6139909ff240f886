"""Ranking, link, detection and synthesis metrics."""

from geea_pyg.evaluation.detection import best_threshold, detection_metrics, two_step_metrics
from geea_pyg.evaluation.generation import (
    fact_metrics,
    frechet_distance,
    prior_reconstruction_error,
    reconstruction_error,
    sample_metrics,
)
from geea_pyg.evaluation.links import Reliability, link_metrics, precision_curves, reliability, weighted_reliability
from geea_pyg.evaluation.ranking import candidate_metrics, embedding_metrics

__all__ = [
    "Reliability",
    "best_threshold",
    "candidate_metrics",
    "detection_metrics",
    "embedding_metrics",
    "fact_metrics",
    "frechet_distance",
    "link_metrics",
    "precision_curves",
    "prior_reconstruction_error",
    "reconstruction_error",
    "reliability",
    "sample_metrics",
    "two_step_metrics",
    "weighted_reliability",
]
