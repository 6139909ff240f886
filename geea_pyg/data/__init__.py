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
    graph_counts,
    graph_identity,
    object_array,
)
from geea_pyg.data.hiding import Reduced, dangling_split, delete_entities, synthesis_split
from geea_pyg.data.names import (
    Embedder,
    embed_names,
    entity_labels,
    local_names,
    name_features,
    ngram_features,
    spelling_features,
)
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
    "KGPair",
    "Protocol",
    "Reduced",
    "Split",
    "build_graph",
    "check_links",
    "complement",
    "complete_graph",
    "dangling_split",
    "delete_entities",
    "demo_pair",
    "dense_features",
    "digest",
    "divide_links",
    "embed_names",
    "entity_index",
    "entity_labels",
    "from_networkx",
    "graph_counts",
    "graph_identity",
    "local_names",
    "name_features",
    "ngram_features",
    "object_array",
    "pair_key",
    "spelling_features",
    "split_key",
    "synthesis_split",
    "to_networkx",
]
