"""What a value means, however it was typed: one spelling for each date, number, place and text."""

from geea_pyg.data.readings.cells import read_cells
from geea_pyg.data.readings.kinds import Kind, header_words

__all__ = ["Kind", "header_words", "read_cells"]
