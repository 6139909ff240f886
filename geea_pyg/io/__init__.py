"""Readers and writers."""

from geea_pyg.io.links import read_links
from geea_pyg.io.load import load_pair
from geea_pyg.io.options import ReadOptions

__all__ = ["ReadOptions", "load_pair", "read_links"]
