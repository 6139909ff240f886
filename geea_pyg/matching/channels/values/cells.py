"""All that each entity says, as one table."""

import numpy as np
import polars as pl
import torch
from torch_geometric.data import HeteroData

from geea_pyg.data import (
    ATTRIBUTE,
    ATTRIBUTES,
    ENTITY,
    TRIPLES,
    helper_mask,
    local_names,
    name_keys,
    own_names,
    vocabulary_mask,
)
from geea_pyg.data.helpers import is_synonym_key
from geea_pyg.data.text import lexical_forms
from geea_pyg.io import RDF

NAME, STEP = "(name)", " > "
_TYPES = {f"{RDF}type", f"<{RDF}type>", "rdf:type"}
_HELPER_DEPTH, _MOST_PER_HELPER = 2, 200
_SCHEMA = {"entity": pl.Int64, "written_key": pl.String, "text": pl.String}


def collect_cells(graph: HeteroData, names: bool, attributes: bool) -> pl.DataFrame:
    """The columns ``entity``, ``key`` and ``text``, and the ``written_key`` under which the graph has the text.

    An entity also holds its classes, and the values of its helper nodes. Synonyms go under the key of the names.
    """
    ids = pl.Series(list(map(str, graph[ATTRIBUTE].ids)), dtype=pl.String)
    owner, key = graph[ATTRIBUTES].edge_index.cpu().numpy()
    is_name, is_helper = name_keys(graph) >= 0, helper_mask(graph).cpu()
    synonyms = np.array([is_synonym_key(name) for name in ids], bool) & ~is_name
    allowed = np.where(is_name | synonyms, names, attributes)[key]
    parts = [_cells(owner[allowed], ids.gather(key[allowed]), lexical_forms(graph[ATTRIBUTES].literal[allowed]))]
    if names:
        named = np.flatnonzero(~is_helper.numpy())
        parts.append(_cells(named, [NAME] * len(named), pl.Series(own_names(graph), dtype=pl.String).gather(named)))
    (head, tail), relation = graph[TRIPLES].edge_index.cpu(), graph[TRIPLES].edge_type.cpu()
    relations = pl.Series(list(map(str, graph.relation_ids)), dtype=pl.String)
    is_type = torch.from_numpy(relations.is_in(_TYPES).to_numpy(writable=True))[relation]
    if attributes and (is_type := is_type & ~(vocabulary_mask(graph).cpu() | is_helper)[tail]).any():
        classes, which = tail[is_type].unique(return_inverse=True)
        texts = pl.Series(local_names(graph[ENTITY].ids[classes.numpy()])).gather(which.numpy())
        parts.append(_cells(head[is_type].numpy(), relations.gather(relation[is_type].numpy()), texts))
    found, edge = [pl.concat(parts).filter(pl.col("text") != "")], is_helper[tail]
    edges = pl.DataFrame({"owner": head[edge].numpy(), "entity": tail[edge].numpy()})
    edges = edges.with_columns(step=relations.gather(relation[edge].numpy()))
    for _ in range(_HELPER_DEPTH if len(edges) else 0):
        held = found[-1].filter(pl.int_range(pl.len()).over("entity") < _MOST_PER_HELPER)
        path = pl.concat_str("step", "written_key", separator=STEP)
        found.append(
            edges.join(held, on="entity", maintain_order="left_right").select(
                entity="owner", written_key=path, text="text"
            )
        )
    cells, written = pl.concat(found), pl.col("written_key")
    counts = cells.filter(written.is_in([*ids.filter(is_name), NAME])).group_by("written_key").len()
    main = counts.sort("len", written != NAME, "written_key")["written_key"].last() or NAME
    others = [name for name in cells["written_key"].unique() if is_synonym_key(name.partition(STEP)[0])]
    return cells.with_columns(key=pl.when(written.is_in(others)).then(pl.lit(main)).otherwise(written))


def _cells(entity: np.ndarray, key: pl.Series | list[str], text: pl.Series) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(_SCHEMA, (entity, key, text), strict=True)), _SCHEMA)


def key_labels(keys: list[str]) -> dict[str, str]:
    """Each key without the namespaces of its steps."""
    steps = sorted({step for key in keys for step in key.split(STEP)})
    label = dict(zip(steps, local_names(steps), strict=True))
    return {key: STEP.join(label[step] for step in key.split(STEP)) for key in keys}
