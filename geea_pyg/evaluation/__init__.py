"""Ranking and link metrics."""

from geea_pyg.evaluation.links import Reliability, link_metrics, reliability
from geea_pyg.evaluation.ranking import candidate_metrics, embedding_metrics

__all__ = ["Reliability", "candidate_metrics", "embedding_metrics", "link_metrics", "reliability"]
