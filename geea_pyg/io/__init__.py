"""Files to polars tables and back. Nothing here imports torch."""

from geea_pyg.io.benchmark import is_benchmark_folder, list_folder
from geea_pyg.io.columns import TYPE
from geea_pyg.io.container import Container, digest, open_container, write_container
from geea_pyg.io.frames import Frame
from geea_pyg.io.graphs import read_graph
from geea_pyg.io.links import read_columns, read_links
from geea_pyg.io.mappings import NAMESPACES, write_mappings
from geea_pyg.io.ntriples import RDF, iri, write_ntriples
from geea_pyg.io.pair import pair_notes, read_pair, read_seeds
from geea_pyg.io.reading import Reading, check_wishes
from geea_pyg.io.review import Question, read_answers, write_review
from geea_pyg.io.spreadsheet import unprotected, write_table
from geea_pyg.io.staging import check_output_folder, new_file, new_folder, replacing, save_or_keep
from geea_pyg.io.tables import GraphTables, PairTables

__all__ = [
    "NAMESPACES",
    "RDF",
    "TYPE",
    "Container",
    "Frame",
    "GraphTables",
    "PairTables",
    "Question",
    "Reading",
    "check_output_folder",
    "check_wishes",
    "digest",
    "iri",
    "is_benchmark_folder",
    "list_folder",
    "new_file",
    "new_folder",
    "open_container",
    "pair_notes",
    "read_answers",
    "read_columns",
    "read_graph",
    "read_links",
    "read_pair",
    "read_seeds",
    "replacing",
    "save_or_keep",
    "unprotected",
    "write_container",
    "write_mappings",
    "write_ntriples",
    "write_review",
    "write_table",
]
