"""The page of a run, and the local server behind it. Nothing here imports torch."""

from geea_pyg.report.page import render_report, write_report

__all__ = ["render_report", "write_report"]
