"""All that the graphs say about their entities. The page numbers the entities through, source after source."""

from functools import cached_property

import numpy as np
import polars as pl

from geea_pyg.labels import local_names
from geea_pyg.run import Run
from geea_pyg.run.stored import Source

_TAGGED = r'(?s)^"(.*)"(?:@[A-Za-z][\w-]*|\^\^\S+)?$'
_CODE = r"^[!-~]*[0-9][!-~]*$"
_TITLE_KEY = r"(?i)name|title|label"
_LONGEST_PART, _SAMPLE = 80, 50_000


class Records:
    """The entities, values and edges of a run, each read when it is first needed.

    Args:
        run: of format 2.

    Attributes:
        starts: the number of each source's first entity, and then the number of entities.
    """

    def __init__(self, run: Run) -> None:
        self._run, self._sources = run, run.sources
        self.starts = np.cumsum([0, *(len(source.texts) for source in self._sources)])

    @cached_property
    def keys(self) -> list[list[str]]:
        """The id and the label of each source's attribute keys, one source after the other."""
        return [[str(x), label] for ids in self._key_ids for x, label in zip(ids, local_names(ids), strict=True)]

    @cached_property
    def relations(self) -> list[str]:
        """The labels of each source's relations, likewise."""
        return [label for source in self._sources for label in source.relation_labels]

    @cached_property
    def values(self) -> pl.DataFrame:
        """``entity``, the number of a ``key``, and ``text``, sorted by entity."""
        parts, first_key = [], 0
        for source, start, ids in zip(self._sources, self.starts, self._key_ids, strict=False):
            owner, key = np.asarray(self._run.state[f"{source.name}/attributes/edge_index"])
            text = pl.Series(self._run.state[f"{source.name}/attributes/literal"], dtype=pl.String, strict=False)
            parts.append(pl.DataFrame({"entity": owner + start, "key": key + first_key, "text": _untagged(text)}))
            first_key += len(ids)
        values = pl.concat(parts, rechunk=True)
        return values if values["entity"].is_sorted() else values.sort("entity", maintain_order=True)

    @cached_property
    def edges(self) -> np.ndarray:
        """``[3, n]``: head, the number of a relation, and tail."""
        firsts = np.cumsum([0, *(len(source.relation_labels) for source in self._sources)])
        parts = []
        for source, start, first in zip(self._sources, self.starts, firsts, strict=False):
            ends, kind = (np.asarray(self._run.state[f"{source.name}/triples/edge_{x}"]) for x in ("index", "type"))
            parts.append(np.stack([ends[0], kind, ends[1]], dtype=np.int32))
            parts[-1] += np.array([[start], [first], [start]], np.int32)
        return np.hstack(parts)

    @cached_property
    def entities(self) -> pl.DataFrame:
        """``entity``, ``id``, ``title``, and whether it was ``wanted``: there to be linked."""
        table = pl.concat(map(_entities, self._sources), rechunk=True).with_row_index("entity")
        named_by_id = table.filter(pl.col("id").str.strip_suffix(">").str.ends_with(pl.col("title")))
        coded = named_by_id.filter(pl.col("title").str.contains(_CODE))["entity"].to_numpy()
        if not (len(coded) and len(self.values)):
            return table
        found = _titles(self.values_of(coded), self.keys)
        return table.with_columns(table["title"].clone().scatter(found["entity"], found["text"]))

    def values_of(self, entities: np.ndarray) -> pl.DataFrame:
        """The rows of :attr:`values` of some entities.

        Args:
            entities: their numbers, in rising order.
        """
        first, last = np.searchsorted(self.values["entity"].to_numpy(), [entities, entities + 1])
        counts = last - first
        return self.values[np.repeat(last - counts.cumsum(), counts) + np.arange(counts.sum())]

    def mask(self, entities: np.ndarray) -> np.ndarray:
        """True for these entities, among all.

        Args:
            entities: their numbers.
        """
        mask = np.zeros(self.starts[-1], bool)
        mask[entities] = True
        return mask

    @cached_property
    def _key_ids(self) -> list[list[object]]:
        return [self._run.state[f"{source.name}/attribute/ids"] for source in self._sources]


def _untagged(text: pl.Series) -> pl.Series:
    rows = text.str.starts_with('"').arg_true()
    return text.scatter(rows, text.gather(rows).str.replace(_TAGGED, "$1")) if len(rows) else text


def _entities(source: Source) -> pl.DataFrame:
    wanted = np.bincount(source.pool, minlength=len(source.texts)) > 0
    return pl.DataFrame({"id": source.texts, "title": pl.Series(source.labels, dtype=pl.String), "wanted": wanted})


def _titles(values: pl.DataFrame, keys: list[list[str]]) -> pl.DataFrame:
    """For entities known by a code: their fields that are called a name, or else their most varied short texts."""
    text = pl.col("text")
    is_wordy = text.str.contains(r"\p{L}\p{L}") & ~text.str.contains("://", literal=True)
    sample = values.gather_every(1 + len(values) // _SAMPLE | 1).filter(is_wordy)
    is_prose_or_code = (text.str.len_chars() > _LONGEST_PART) | text.str.contains(_CODE)
    variety = dict(sample.group_by("key").agg(text.filter(~is_prose_or_code).n_unique()).iter_rows())
    is_name = pl.Series([label for _, label in keys], dtype=pl.String).str.contains(_TITLE_KEY).to_numpy()
    # Names keep the order of their keys, which puts given and first names before surnames and last names.
    order = sorted(range(len(keys)), key=lambda key: (0, key) if is_name[key] else (1, -variety.get(key, 0)))
    key = values["key"].to_numpy()
    found = values.with_columns(place=np.argsort(order)[key], is_name=is_name[key])
    found = found.filter(pl.col("is_name") | pl.col("key").is_in(list(variety))).filter(text != "")
    found = found.sort(pl.col("entity") * len(keys) + pl.col("place"))
    entity, is_name_here = pl.col("entity"), pl.col("is_name")
    follows = (entity.shift(-1) == entity) & (is_name_here.shift(-1) == is_name_here)
    part = text.str.head(_LONGEST_PART)
    title = pl.when(follows).then(part + " " + part.shift(-1)).otherwise(part)
    return found.with_columns(title).filter(entity.ne_missing(entity.shift()))
