"""Readable names of entities, and features made from them."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from urllib.parse import unquote

import numpy as np
import torch
import torch.nn.functional as F
from scipy.sparse import csr_array
from torch import Tensor
from torch_geometric.data import HeteroData

from geea_pyg.data.graph import ATTRIBUTE, ATTRIBUTES, ENTITY
from geea_pyg.errors import InputError

# Any function from texts to one vector each.
Embedder = Callable[[list[str]], Tensor | np.ndarray]

_HOST = re.compile(r"\w+://[^/]*/")
_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_NAME_KEYS = ("label", "preflabel", "name", "title")


def local_names(ids: Iterable[object]) -> list[str]:
    """URIs without their namespace; other ids as they are.

    The namespace is the folder that all URIs of one host share, so ``.../resource/AC/DC`` gives ``AC/DC``.
    """
    names = [str(item) for item in ids]
    by_host: dict[str, dict[int, str]] = defaultdict(dict)
    for row, name in enumerate(names):
        uri = name.removeprefix("<").removesuffix(">")
        if host := _HOST.match(uri):
            by_host[host.group()][row] = uri
    for uris in by_host.values():
        start = os.path.commonprefix(list(uris.values())).rfind("/") + 1  # noqa: RUF071
        for row, uri in uris.items():
            names[row] = unquote(uri[start:].rpartition("#")[2]).replace("_", " ") or uri
    return names


def entity_labels(graph: HeteroData) -> list[str]:
    """Each entity's name: its given label, else a label, name or title attribute, else its id's local name."""
    if "labels" in graph[ENTITY]:
        return list(graph[ENTITY].labels)
    labels = local_names(graph[ENTITY].ids)
    keys = np.array([re.split("[/#:]", str(key))[-1].rstrip(">").lower() for key in graph[ATTRIBUTE].ids], str)
    owner, key = graph[ATTRIBUTES].edge_index.cpu().numpy()
    for name_key in reversed(_NAME_KEYS):
        rows = (keys == name_key)[key]
        for entity, literal in zip(owner[rows], graph[ATTRIBUTES].literal[rows], strict=True):
            labels[entity] = literal or labels[entity]
    return labels


def ngram_weights(texts: Sequence[str]) -> csr_array:
    """TF-IDF weights of the character 2- and 3-grams in each text's words, blind to case and accents."""
    words: dict[str, int] = {}
    grams: dict[str, int] = {}

    def counts(rows: Iterable[Iterable[str]], vocabulary: dict[str, int]) -> csr_array:
        columns, ends = [], [0]
        for row in rows:
            columns += [vocabulary.setdefault(item, len(vocabulary)) for item in row]
            ends.append(len(columns))
        return csr_array((np.ones(len(columns), np.float32), columns, ends), (len(ends) - 1, len(vocabulary)))

    folded = (_ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold())) for text in texts)
    text_words = counts(map(_WORD.findall, folded), words)
    padded = (f" {word} " for word in words)
    word_grams = counts(([w[i : i + n] for n in (2, 3) for i in range(len(w) - n + 1)] for w in padded), grams)
    # Alphabetical columns make the result independent of the order of the texts.
    weights = (text_words @ word_grams)[:, [grams[gram] for gram in sorted(grams)]]
    rarity = 1 + np.log((1 + len(texts)) / (1 + np.bincount(weights.indices, minlength=len(grams))))
    weights.data = ((1 + np.log(weights.data)) * rarity[weights.indices]).astype(np.float32)
    return weights


def ngram_features(texts: Sequence[str], channels: int = 300, seed: int = 0) -> Tensor:
    """Unit vectors whose cosines approximate those of :func:`ngram_weights`; zero for an empty text."""
    weights = ngram_weights(texts)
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
    """Both graphs' ``names`` vectors if they have them, else character n-grams of their labels."""
    if "names" in left[ENTITY] and "names" in right[ENTITY]:
        return left[ENTITY].names, right[ENTITY].names
    return spelling_features(left, right, channels)


def spelling_features(left: HeteroData, right: HeteroData, channels: int = 300) -> tuple[Tensor, Tensor]:
    """Character n-grams of both graphs' labels."""
    features = ngram_features(entity_labels(left) + entity_labels(right), channels)
    features = features.to(left[ATTRIBUTES].edge_index.device)
    return features[: left[ENTITY].num_nodes], features[left[ENTITY].num_nodes :]
