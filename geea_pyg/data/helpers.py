"""Nodes that stand for nothing in the world: helper nodes, and the terms of RDF and OWL themselves."""

import re
from collections.abc import Sequence

import polars as pl
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg.data.directed import both_ways
from geea_pyg.data.graph import ENTITY, TRIPLES, blank_mask
from geea_pyg.data.readings import header_words

_VOCABULARY = (
    r"^<?(?:http://www\.w3\.org/(?:1999/02/22-rdf-syntax-ns|2000/01/rdf-schema|2002/07/owl|2001/XMLSchema|"
    r"2004/02/skos/core|2008/05/skos-xl)#|http://www\.geneontology\.org/formats/oboInOwl#|(?:rdfs?|owl|xsd|skos):\w+$)"
)
# What tools call a blank node once they have had to name it.
_NAMED_BLANK = r"[#/]genid[-/]?[0-9a-f]"
_IRI = re.compile(r"<?(\w+://|urn:)")
_SYNONYM = re.compile(r"synonyms?|alias(es)?|aka|(alt|alternat(iv)?e|other|hidden|pref) (label|name|title)s?")
_ANNOTATION = re.compile(r"label|definition|xref")


def is_synonym_key(key: str) -> bool:
    """Whether a relation or an attribute key holds other names of its entity."""
    return bool(_SYNONYM.search(" ".join(header_words(key))))


def vocabulary_mask(graph: HeteroData) -> Tensor:
    """Which entities are terms such as ``owl:Class``. Every graph has them, so they say nothing about a pair."""
    return _ids_like(graph, _VOCABULARY)


def helper_mask(graph: HeteroData) -> Tensor:
    """Which entities only hold values for another: blank nodes, and leaves that hold a label or a definition."""
    (head, tail), relation = graph[TRIPLES].edge_index, graph[TRIPLES].edge_type
    keys = map(str, graph.relation_ids)
    annotates = [":" in key and (is_synonym_key(key) or bool(_ANNOTATION.search(key[-12:].lower()))) for key in keys]
    is_leaf = torch.bincount(head[~vocabulary_mask(graph)[tail]], minlength=graph[ENTITY].num_nodes) == 0
    uses = torch.bincount(tail, minlength=len(is_leaf))
    # A record label has several records, so that relation holds no annotation.
    shared = torch.bincount(relation[uses[tail] > 1], minlength=len(annotates))
    private = head.new_tensor(annotates, dtype=torch.bool) & (20 * shared <= relation.bincount(minlength=len(shared)))
    annotations = torch.bincount(tail[private[relation]], minlength=len(is_leaf))
    return blank_mask(graph) | _ids_like(graph, _NAMED_BLANK) | (is_leaf & (uses > 0) & (annotations == uses))


def have_one_iri(graphs: Sequence[HeteroData], links: Tensor) -> Tensor:
    """Which of the links join an IRI to itself."""
    left, right = (graph[ENTITY].ids[ends] for graph, ends in zip(graphs, links.cpu().numpy(), strict=True))
    same = [x == y and bool(_IRI.match(str(x))) for x, y in zip(left, right, strict=True)]
    return torch.tensor(same, dtype=torch.bool, device=links.device)


def shared_relations(graphs: Sequence[HeteroData]) -> Tensor:
    """The pairs ``[2, n]`` of directed relations that have the same IRI."""
    left, right = ({str(x): at for at, x in enumerate(graph.relation_ids)} for graph in graphs)
    rows = [(left[x], right[x]) for x in left if x in right and _IRI.match(x)]
    return both_ways(torch.tensor(rows, dtype=torch.long, device=graphs[0][TRIPLES].edge_index.device).view(-1, 2).T)


def _ids_like(graph: HeteroData, pattern: str) -> Tensor:
    ids = pl.Series(list(map(str, graph[ENTITY].ids)), dtype=pl.String)
    return torch.from_numpy(ids.str.contains(pattern).to_numpy(writable=True)).to(graph[TRIPLES].edge_index.device)
