"""The HTML page of a run, and its plots."""

from geea_pyg.report.page import render

__all__ = ["render"]
