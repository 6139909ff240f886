"""Posterior matching: the head's term that learns from guessed links."""

from geea_pyg.nn.posterior.config import PosteriorConfig
from geea_pyg.nn.posterior.term import PosteriorMatching

__all__ = ["PosteriorConfig", "PosteriorMatching"]
