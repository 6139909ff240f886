"""From a pair of graphs to links and a run folder."""

from geea_pyg.pipeline.aligning import align, refine
from geea_pyg.pipeline.result import Alignment

__all__ = ["Alignment", "align", "refine"]
