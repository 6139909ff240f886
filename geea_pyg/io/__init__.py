"""Readers and writers."""

from geea_pyg.io.benchmark import is_benchmark_folder
from geea_pyg.io.text_model import SentenceEmbedder
from geea_pyg.io.links import read_links
from geea_pyg.io.load import load_pair
from geea_pyg.io.storage import pack_graph, unpack_graph
from geea_pyg.io.writers import check_output_folder, new_folder, write_table

__all__ = [
    "SentenceEmbedder",
    "is_benchmark_folder",
    "check_output_folder",
    "load_pair",
    "new_folder",
    "pack_graph",
    "read_links",
    "unpack_graph",
    "write_table",
]
