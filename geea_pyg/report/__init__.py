"""The HTML page of a run, and its plots."""

from geea_pyg.report.content import render_report

__all__ = ["render_report"]
