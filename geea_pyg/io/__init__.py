"""Readers and writers."""

from geea_pyg.io.benchmark import is_benchmark_folder
from geea_pyg.io.links import read_links
from geea_pyg.io.load import load_pair
from geea_pyg.io.mappings import NAMESPACES, write_mappings
from geea_pyg.io.ntriples import RDF, iri, literal, write_ntriples
from geea_pyg.io.review import Question, write_review
from geea_pyg.io.storage import pack_graph, unpack_graph
from geea_pyg.io.text_model import SentenceEmbedder
from geea_pyg.io.writers import check_output_folder, new_folder, write_table

__all__ = [
    "NAMESPACES",
    "RDF",
    "Question",
    "SentenceEmbedder",
    "check_output_folder",
    "iri",
    "is_benchmark_folder",
    "literal",
    "load_pair",
    "new_folder",
    "pack_graph",
    "read_links",
    "unpack_graph",
    "write_mappings",
    "write_ntriples",
    "write_review",
    "write_table",
]
