"""Texts as bags of words and of character n-grams, blind to case, accents and markup escapes."""

import html
import re
from collections.abc import Sequence

import numpy as np
import polars as pl
import torch
from scipy.sparse import csr_array

_TAGGED = re.compile(r'"(.*)"(?:@[A-Za-z][\w-]*|\^\^\S+)?', re.DOTALL)
_WORD = r"[\p{L}\p{N}\p{M}]+"
_LONGEST = 2000


def lexical_form(literal: object) -> str:
    """``"131"^^<...decimal>`` and ``"131"@en`` give ``131``."""
    text = str(literal)
    return tagged[1] if text[:1] == '"' and (tagged := _TAGGED.fullmatch(text)) else text


def lexical_forms(literals: Sequence[object] | np.ndarray) -> pl.Series:
    """:func:`lexical_form` of a whole column."""
    texts = pl.Series(list(map(str, literals)), dtype=pl.String)
    return texts.str.replace(f"(?s)^{_TAGGED.pattern}$", "$1")


def fold(texts: Sequence[str]) -> pl.Series:
    """The start of each text, in lower case and without accents."""
    plain = pl.Series([html.unescape(text) if "&" in text else text for text in texts], dtype=pl.String)
    plain = plain.str.slice(0, _LONGEST).str.normalize("NFKD").str.to_lowercase()
    return plain.str.replace_all("[\u0300-\u036f]", "").str.replace_all("ß", "ss").str.strip_chars()


def words(folded: pl.Series) -> pl.Series:
    return folded.str.extract_all(_WORD)


def count_items(lists: pl.Series) -> csr_array:
    """Rows of texts as counts over their vocabulary."""
    items = lists.filter(lists.list.len() > 0).explode().drop_nulls()
    codes = (items.hash().to_numpy() >> 1).astype(np.int64)
    return _count(codes, lists.list.drop_nulls().list.len().to_numpy())


def count_grams(word_lists: pl.Series, sizes: Sequence[int]) -> csr_array:
    """Counts of the character n-grams (up to 3) in each row's words, which are padded with a space."""
    padded = " " + word_lists.list.join("  ") + " "
    points = np.frombuffer("\n".join([*padded, "\n\n"]).encode("utf-32-le"), np.int32)
    ends = np.cumsum(padded.str.len_chars().to_numpy().astype(np.int64) + 1)
    # A gram may start wherever it does not reach into the next word or text.
    joined = (points[:-1] != 10) & (points[1:] != 10) & ((points[:-1] != 32) | (points[1:] != 32))
    codes, valid = np.zeros((len(points) - 2, len(sizes)), np.int64), np.ones((len(points) - 2, len(sizes)), bool)
    for column, size in enumerate(sizes):
        for offset in range(size):
            codes[:, column] |= points[offset : offset + len(codes)].astype(np.int64) << (21 * (2 - offset))
            valid[:, column] &= joined[offset : offset + len(codes)] if offset + 1 < size else True
    return _count(codes[valid], np.diff(np.cumsum(valid.sum(1, dtype=np.int8), dtype=np.int64)[ends - 1], prepend=0))


def _count(codes: np.ndarray, lengths: np.ndarray) -> csr_array:
    """Columns are in the order of the codes, so that the order of the rows never matters."""
    vocabulary = pl.Series(codes).unique().sort()
    columns = torch.searchsorted(vocabulary.to_torch(), torch.from_numpy(codes), out_int32=True).numpy()
    pointer = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]).astype(np.int32)
    counts = csr_array((np.ones(len(codes), np.float32), columns, pointer), (len(lengths), len(vocabulary)))
    counts.sum_duplicates()
    return counts


def tf_idf(counts: csr_array, repeats: np.ndarray | None = None) -> csr_array:
    """Damped counts times rarity. ``repeats`` says how many documents each row stands for."""
    repeats = np.ones(counts.shape[0]) if repeats is None else repeats
    frequency = np.bincount(counts.indices, np.repeat(repeats, np.diff(counts.indptr)), counts.shape[1])
    rarity = (1 + np.log((1 + repeats.sum()) / (1 + frequency))).astype(np.float32)
    return csr_array(((1 + np.log(counts.data)) * rarity[counts.indices], counts.indices, counts.indptr), counts.shape)
