"""One search over all entities and all their values. ``assets/search.js`` is its twin for the page without a server."""

import re

import numpy as np
import polars as pl

from geea_pyg.report.records import Records

_URL_PREFIX = r"^<?\w+://(?:.*[/#])?([^/#>]+)[/#>]*$"
# These part the values of one entity, and the entities, so that no match runs from one into the next.
_VALUE, _ENTITY = "\x1f", "\x1e"
_PUNCTUATION = bytes(x for x in range(128) if not chr(x).isalnum() and chr(x) not in (_VALUE, _ENTITY))
_LOWER_CASE = bytes(range(256)).lower()


class Search:
    """Finds the entities that hold every word of a query, blind to case, accents, punctuation and URL prefixes.

    Args:
        records: what to search.
    """

    def __init__(self, records: Records) -> None:
        self._ids, values = records.entities["id"], records.values
        self._titles = _squashed(records.entities["title"])
        self._names = _squashed(self._ids.str.replace(_URL_PREFIX, "$1"))
        is_last = np.diff(values["entity"].to_numpy(), append=-1) != 0
        texts = pl.repeat("", len(self._ids), eager=True)
        texts.scatter(values["entity"].filter(is_last), _squashed(values["text"], is_last))
        self._texts = pl.select(pl.concat_str(self._titles, self._names, texts, separator=_VALUE)).to_series()

    def __call__(self, query: str) -> np.ndarray:
        """The entities' numbers: the one with that id, equal titles, titles that hold the words, and then the rest."""
        typed = pl.Series([re.sub(_URL_PREFIX, r"\1", word) for word in query.split()], dtype=pl.String)
        words, rows = [word for word in _squashed(typed) if word], None
        for word in sorted(words, key=len, reverse=True):
            hit = _holds(self._texts if rows is None else self._texts.gather(rows), word)
            rows = np.flatnonzero(hit) if rows is None else rows[hit]
        exact = (self._ids == query.strip()).arg_true().to_numpy().astype(np.int64)
        if rows is None:
            return exact
        rows = rows[~np.isin(rows, exact)]
        titles, whole = self._titles.gather(rows), "".join(words)
        rank = np.where(np.all([_holds(titles, word) for word in words], axis=0), 1, 2).astype(np.int8)
        rank[((titles == whole) | (self._names.gather(rows) == whole)).to_numpy()] = 0
        return np.concatenate([exact, rows[rank.argsort(kind="stable")]])


def _holds(texts: pl.Series, word: str) -> np.ndarray:
    return texts.str.contains(word, literal=True).to_numpy()


def _squashed(texts: pl.Series, is_last: np.ndarray | None = None) -> pl.Series:
    """Only the letters and digits, in lower case and without accents. Texts are joined up to each that is last."""
    if not len(texts):
        return texts
    if len(rows := texts.str.contains(r"[^ -~]").arg_true()):
        plain = texts.gather(rows).str.normalize("NFKD").str.to_lowercase().str.replace_all(r"[^\p{L}\p{N}]+", "")
        texts = texts.clone().scatter(rows, plain)
    # The rest is done on one string of bytes, which is many times faster than a pattern.
    joined = bytearray(texts.str.join(_ENTITY).cast(pl.Binary).item().translate(_LOWER_CASE, _PUNCTUATION))
    if is_last is not None:
        codes = np.frombuffer(joined, np.uint8)
        codes[np.flatnonzero(codes == ord(_ENTITY))[~is_last[:-1]]] = ord(_VALUE)
    return pl.Series([bytes(joined)]).cast(pl.String).str.split(_ENTITY).item()
