"""From the scorer's probabilities to ones that hold, and what may be claimed for the accepted links."""

from geea_pyg.matching.calibration.curve import Calibration, Trial
from geea_pyg.matching.calibration.dangling import DanglingShare, estimate_dangling, sureness

__all__ = ["Calibration", "DanglingShare", "Trial", "estimate_dangling", "sureness"]
