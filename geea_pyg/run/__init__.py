"""A finished run as plain data. Nothing here imports torch."""

from geea_pyg.run.explanation import Explanation
from geea_pyg.run.folder import MATCHER_FILE, SYNTHESIZER_FILE
from geea_pyg.run.reasons import Level, Reasons
from geea_pyg.run.record import Interval, Record, Settings
from geea_pyg.run.rows import SIDES, AttributeCorrespondence, Candidate, Correspondence, Link, Unmatched
from geea_pyg.run.run import NotStoredError, Run

__all__ = [
    "MATCHER_FILE",
    "SIDES",
    "SYNTHESIZER_FILE",
    "AttributeCorrespondence",
    "Candidate",
    "Correspondence",
    "Explanation",
    "Interval",
    "Level",
    "Link",
    "NotStoredError",
    "Reasons",
    "Record",
    "Run",
    "Settings",
    "Unmatched",
]
