"""Graphs, pairs of graphs, splits, name features and the demo data."""

from geea_pyg.data.answers import Answers
from geea_pyg.data.candidates import Candidates, pair_key, split_key
from geea_pyg.data.checking import as_graph
from geea_pyg.data.demo import demo_pair
from geea_pyg.data.directed import base_relation, directed_triples, is_inverse
from geea_pyg.data.graph import (
    ATTRIBUTE,
    ATTRIBUTES,
    ENTITY,
    TRIPLES,
    blank_mask,
    build_graph,
    complete_graph,
    dense_features,
    digest,
    entity_index,
    graph_counts,
    graph_identity,
    object_array,
)
from geea_pyg.data.helpers import helper_mask, vocabulary_mask
from geea_pyg.data.hiding import Reduced, dangling_split, delete_entities, synthesis_split
from geea_pyg.data.link_loader import LinkBatch, LinkLoader
from geea_pyg.data.load import load_pair
from geea_pyg.data.names import (
    Embedder,
    embed_names,
    entity_labels,
    name_features,
    name_keys,
    ngram_features,
    own_names,
)
from geea_pyg.data.nx import from_networkx, to_networkx
from geea_pyg.data.pair import Dangling, KGPair, Protocol, Split, check_links, complement, divide_links
from geea_pyg.data.pyg import from_pyg, typed_links
from geea_pyg.data.qualifiers import edge_qualifiers
from geea_pyg.data.storage import pack_graph, unpack_graph
from geea_pyg.data.tables import graph_from_tables, pair_from_tables
from geea_pyg.data.task import EXCLUSIVE, Cardinality, Task
from geea_pyg.data.text_model import SentenceEmbedder
from geea_pyg.data.typed import type_counts, type_rows
from geea_pyg.labels import local_names

__all__ = [
    "ATTRIBUTE",
    "ATTRIBUTES",
    "ENTITY",
    "EXCLUSIVE",
    "TRIPLES",
    "Answers",
    "Candidates",
    "Cardinality",
    "Dangling",
    "Embedder",
    "KGPair",
    "LinkBatch",
    "LinkLoader",
    "Protocol",
    "Reduced",
    "SentenceEmbedder",
    "Split",
    "Task",
    "as_graph",
    "base_relation",
    "blank_mask",
    "build_graph",
    "check_links",
    "complement",
    "complete_graph",
    "dangling_split",
    "delete_entities",
    "demo_pair",
    "dense_features",
    "digest",
    "directed_triples",
    "divide_links",
    "edge_qualifiers",
    "embed_names",
    "entity_index",
    "entity_labels",
    "from_networkx",
    "from_pyg",
    "graph_counts",
    "graph_from_tables",
    "graph_identity",
    "helper_mask",
    "is_inverse",
    "load_pair",
    "local_names",
    "name_features",
    "name_keys",
    "ngram_features",
    "object_array",
    "own_names",
    "pack_graph",
    "pair_from_tables",
    "pair_key",
    "split_key",
    "synthesis_split",
    "to_networkx",
    "type_counts",
    "type_rows",
    "typed_links",
    "unpack_graph",
    "vocabulary_mask",
]
