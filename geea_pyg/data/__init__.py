"""Graphs, pairs of graphs, splits, name features and the demo data."""

from geea_pyg.data.candidates import Candidates, pair_key, split_key
from geea_pyg.data.demo import demo_pair
from geea_pyg.data.graph import (
    ATTRIBUTE,
    ATTRIBUTES,
    ENTITY,
    TRIPLES,
    build_graph,
    complete_graph,
    dense_features,
    digest,
    entity_index,
    graph_identity,
    graph_counts,
    object_array,
)
from geea_pyg.data.names import Embedder, embed_names, entity_labels, local_names, name_features, ngram_features, spelling_features
from geea_pyg.data.nx import from_networkx, to_networkx
from geea_pyg.data.pair import Dangling, KGPair, Protocol, Split, check_links, complement, divide_links

__all__ = [
    "ATTRIBUTE",
    "ATTRIBUTES",
    "ENTITY",
    "TRIPLES",
    "Candidates",
    "Dangling",
    "Embedder",
    "embed_names",
    "KGPair",
    "Protocol",
    "Split",
    "build_graph",
    "check_links",
    "complement",
    "complete_graph",
    "demo_pair",
    "dense_features",
    "divide_links",
    "digest",
    "entity_index",
    "graph_identity",
    "entity_labels",
    "from_networkx",
    "graph_counts",
    "local_names",
    "name_features",
    "ngram_features",
    "object_array",
    "pair_key",
    "spelling_features",
    "split_key",
    "to_networkx",
]
