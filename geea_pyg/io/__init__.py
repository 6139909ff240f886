"""Files to polars tables and back. Nothing here imports torch."""

from geea_pyg.io.benchmark import is_benchmark_folder
from geea_pyg.io.container import Container, digest, open_container, write_container
from geea_pyg.io.frames import Frame
from geea_pyg.io.graphs import read_graph
from geea_pyg.io.links import read_links
from geea_pyg.io.mappings import NAMESPACES, write_mappings
from geea_pyg.io.ntriples import RDF, iri, write_ntriples
from geea_pyg.io.pair import pair_notes, read_pair, read_seeds
from geea_pyg.io.review import Question, read_answers, write_review
from geea_pyg.io.spreadsheet import unprotected, write_table
from geea_pyg.io.staging import check_output_folder, new_file, new_folder, replacing
from geea_pyg.io.tables import GraphTables, PairTables

__all__ = [
    "NAMESPACES",
    "RDF",
    "Container",
    "Frame",
    "GraphTables",
    "PairTables",
    "Question",
    "check_output_folder",
    "digest",
    "iri",
    "is_benchmark_folder",
    "new_file",
    "new_folder",
    "open_container",
    "pair_notes",
    "read_answers",
    "read_graph",
    "read_links",
    "read_pair",
    "read_seeds",
    "replacing",
    "unprotected",
    "write_container",
    "write_mappings",
    "write_ntriples",
    "write_review",
    "write_table",
]
