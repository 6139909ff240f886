"""Readable names of entities, and features made from them."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg.data.graph import ATTRIBUTE, ATTRIBUTES, ENTITY, blank_mask
from geea_pyg.data.text import count_grams, fold, lexical_form, tf_idf, words
from geea_pyg.errors import InputError
from geea_pyg.labels import local_names

# Any function from texts to one vector each.
Embedder = Callable[[list[str]], Tensor | np.ndarray]

_RANDOM = r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-|[0-9a-f]{24}"
_NAME_KEYS = ("label", "preflabel", "name", "title")


def name_keys(graph: HeteroData) -> np.ndarray:
    """For each attribute key, its place among label, prefLabel, name and title, or -1."""
    ends = (re.split("[/#:]", str(key))[-1].rstrip(">").lower() for key in graph[ATTRIBUTE].ids)
    return np.array([_NAME_KEYS.index(end) if end in _NAME_KEYS else -1 for end in ends], int)


def entity_labels(graph: HeteroData) -> list[str]:
    """Each entity's name: its given label, else a label, name or title attribute, else its id's local name.

    Args:
        graph: one side's graph.
    """
    if "labels" in graph[ENTITY]:
        return list(map(str, graph[ENTITY].labels))
    labels = local_names(graph[ENTITY].ids)
    owner, key = graph[ATTRIBUTES].edge_index.cpu().numpy()
    place = name_keys(graph)[key]
    for rows in (place == number for number in reversed(range(len(_NAME_KEYS)))):
        found = zip(owner[rows].tolist(), graph[ATTRIBUTES].literal[rows], strict=True)
        for entity, literal in sorted(found, key=lambda item: str(item[1]).endswith('"@en')):
            labels[entity] = lexical_form(literal) or labels[entity]
    return labels


def own_names(graph: HeteroData) -> list[str]:
    """Each entity's given label or its id's local name; empty where that is a code, such as ``Q42`` or a UUID.

    Codes say nothing across graphs, or give the order of an export away. Where most ids hold no digit, none is a code.
    """
    names = local_names(graph[ENTITY].ids)
    stems = pl.Series(names, dtype=pl.String).str.replace_all(r"\d+", "0")
    has_digit = stems.str.contains("0", literal=True)
    is_code = has_digit & (stems.is_duplicated() | ~stems.str.contains(r"\p{L}{3}.* .*\p{L}{3}"))
    hidden = is_code.to_numpy() & (2 * has_digit.sum() >= len(names)) | blank_mask(graph).cpu().numpy()
    hidden |= pl.Series(names, dtype=pl.String).str.contains(_RANDOM).to_numpy()
    given = graph[ENTITY].get("labels", names)
    return ["" if hide and label == name else label for label, name, hide in zip(given, names, hidden, strict=True)]


def ngram_features(texts: Sequence[str], channels: int = 300, seed: int = 0) -> Tensor:
    """Unit vectors that sketch the TF-IDF weights of character 2- and 3-grams; zero for an empty text."""
    weights = tf_idf(count_grams(words(fold(texts)), (2, 3)))
    projection = np.random.default_rng(seed).standard_normal((weights.shape[1], channels), dtype=np.float32)
    return F.normalize(torch.from_numpy(weights @ projection))


def embed_names(graphs: Sequence[HeteroData], embedder: Embedder) -> None:
    """Set the graphs' ``names`` vectors from their labels. Each distinct label is embedded once."""
    labels = [entity_labels(graph) for graph in graphs]
    texts = sorted({label for side in labels for label in side})
    vectors = torch.as_tensor(embedder(texts)).detach().float()
    if vectors.dim() != 2 or len(vectors) != len(texts):
        raise InputError(f"an embedder must give one vector per text, and gave {list(vectors.shape)} for {len(texts)}")
    # Text models put all vectors in a narrow cone, so that even unrelated names would look alike.
    vectors, row = vectors - vectors.mean(0), {text: number for number, text in enumerate(texts)}
    for graph, side in zip(graphs, labels, strict=True):
        graph[ENTITY].names = vectors[[row[label] for label in side]].to(graph[ATTRIBUTES].edge_index.device)
        graph[ENTITY].names_mask = graph[ENTITY].names.any(dim=1)


def name_features(left: HeteroData, right: HeteroData, channels: int = 300) -> tuple[Tensor, Tensor]:
    """Both graphs' ``names`` vectors if they have them, else character n-grams of their labels.

    Args:
        left, right: the graphs.
        channels: the width of the n-gram vectors.
    """
    if "names" in left[ENTITY] and "names" in right[ENTITY]:
        return left[ENTITY].names, right[ENTITY].names
    features = ngram_features(entity_labels(left) + entity_labels(right), channels)
    features = features.to(left[ATTRIBUTES].edge_index.device)
    return features[: left[ENTITY].num_nodes], features[left[ENTITY].num_nodes :]
