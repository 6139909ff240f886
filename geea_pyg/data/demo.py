"""Two noisy, partly overlapping views of one invented world: the built-in data."""

from typing import NamedTuple

import numpy as np
import torch
from torch_geometric.data import HeteroData

from geea_pyg.data.graph import ENTITY, build_graph, entity_index
from geea_pyg.data.pair import KGPair
from geea_pyg.errors import InputError

_PERSON, _PLACE, _COMPANY, _WORK = range(4)
_KIND_SHARES = (0.45, 0.15, 0.12, 0.28)
_SUFFIXES = (
    None,
    ("", " Bay", " Vale", "burg"),
    (" Works", " Guild", " & Co"),
    (" Saga", " Suite", " Tales"),
)
_SYLLABLES = [
    start + end
    for start in ["b", "br", "c", "d", "f", "g", "h", "k", "l", "m", "n", "p", "r", "s", "st", "t", "v", "z"]
    for end in ["a", "e", "i", "o", "u", "an", "el", "or"]
]
_RESPELLING = str.maketrans("cvzi", "kwsy")
# The attribute that holds each kind's year, on the left and on the right.
_YEAR_KEYS = (("born", "birthYear"), ("settled", "since"), ("founded", "since"), ("released", "published"))


class _Relation(NamedTuple):
    head: int
    tail: int
    share: float
    left: str
    right: str
    inverted: bool = False


_RELATIONS = (
    _Relation(_PERSON, _PLACE, 1.0, "born in", "birthPlace"),
    _Relation(_PERSON, _PLACE, 0.7, "lives in", "resident", inverted=True),
    _Relation(_PERSON, _COMPANY, 0.9, "works for", "affiliation"),
    _Relation(_PERSON, _COMPANY, 0.3, "founder of", "affiliation"),
    _Relation(_PERSON, _PERSON, 0.8, "knows", "contact"),
    _Relation(_PERSON, _PERSON, 0.4, "student of", "teaches", inverted=True),
    _Relation(_PLACE, _PLACE, 0.4, "near", "borders"),
    _Relation(_COMPANY, _PLACE, 0.4, "based in", "location"),
    _Relation(_WORK, _PLACE, 0.4, "set in", "location"),
    _Relation(_WORK, _PERSON, 1.0, "written by", "authorOf", inverted=True),
    _Relation(_WORK, _PERSON, 0.8, "features", "cast"),
    _Relation(_WORK, _COMPANY, 0.6, "published by", "publisher"),
)


class _World(NamedTuple):
    kind: np.ndarray
    names: list[str]
    years: np.ndarray
    looks: np.ndarray
    triples: np.ndarray


def demo_pair(
    entities: int = 2000,
    *,
    triples_per_entity: float = 4.0,
    dangling: float = 0.15,
    noise: float = 0.2,
    image_channels: int = 32,
    seed: int = 0,
) -> KGPair:
    """A benchmark of two invented graphs about people, places, companies and works.

    Degrees are skewed, the relation vocabularies differ (renamed, inverted, merged), and ids are random.

    Args:
        entities: per side.
        triples_per_entity: roughly, per side.
        dangling: the share of each side that has no counterpart.
        noise: the share of facts and images that a side lacks, and of right names that are respelt.
        image_channels: the width of the ``images`` vectors; 0 leaves them out.
        seed: the random seed.
    """
    if entities < 4 or not (0 <= dangling < 1 and 0 <= noise < 1):
        raise InputError(f"need 4 entities or more and shares in [0, 1); got {entities}, {dangling}, {noise}")
    rng = np.random.default_rng(seed)
    alone = round(dangling * entities)
    size = entities + alone
    facts = triples_per_entity * size**2 / entities / (1 - noise)
    world = _invent_world(size, facts, image_channels, rng)
    order = rng.permutation(size)
    (left, left_row), (right, right_row) = (
        _view(world, members, side, noise, rng) for side, members in enumerate((order[:entities], order[alone:]))
    )
    shared = order[alone:entities]
    return KGPair(
        left,
        right,
        torch.from_numpy(np.stack([left_row[shared], right_row[shared]])),
        is_benchmark=True,
        dangling=(torch.from_numpy(left_row[order[:alone]]), torch.from_numpy(right_row[order[entities:]])),
    )


def _invent_world(size: int, facts: float, image_channels: int, rng: np.random.Generator) -> _World:
    kind = rng.choice(len(_KIND_SHARES), size, p=_KIND_SHARES)
    kind[: len(_KIND_SHARES)] = range(len(_KIND_SHARES))
    members = [np.flatnonzero(kind == k) for k in range(len(_KIND_SHARES))]
    triples = []
    for number, relation in enumerate(_RELATIONS):
        count = round(facts * relation.share / sum(r.share for r in _RELATIONS))
        heads, tails = members[relation.head], members[relation.tail]
        position = rng.random(count)
        # Half the facts stay in the head's neighbourhood, which makes triangles; half go to famous entities.
        local = (position * len(tails) + rng.normal(0, 6, count)).astype(int) % len(tails)
        famous = (rng.random(count) ** 3 * len(tails)).astype(int)
        tail = tails[np.where(rng.random(count) < 0.5, local, famous)]
        head = heads[(position * len(heads)).astype(int)]
        triples.append(np.stack([head, np.full(count, number), tail], axis=1)[head != tail])
    names = []
    for k, (a, b, c, d, e) in zip(kind, rng.integers(len(_SYLLABLES), size=(size, 5)).tolist(), strict=True):
        stem, suffixes = (_SYLLABLES[a] + _SYLLABLES[b] + _SYLLABLES[c]).title(), _SUFFIXES[k]
        given = (_SYLLABLES[d] + _SYLLABLES[e]).title()
        names.append(stem + suffixes[d % len(suffixes)] if suffixes else f"{given} {stem}")
    looks = rng.standard_normal((size, image_channels), np.float32)
    looks += rng.standard_normal((len(_KIND_SHARES), image_channels), np.float32)[kind]
    return _World(kind, names, rng.integers(1700, 2020, size), looks, np.concatenate(triples))


def _view(
    world: _World, members: np.ndarray, side: int, noise: float, rng: np.random.Generator
) -> tuple[HeteroData, np.ndarray]:
    """One side's graph, and the row in it of each of the world's entities (-1 if absent)."""
    ids = [f"{'LR'[side]}{number}" for number in rng.permutation(len(world.kind))]
    known = np.isin(world.triples[:, [0, 2]], members).all(axis=1) & (rng.random(len(world.triples)) >= noise)
    triples = []
    for head, number, tail in world.triples[known].tolist():
        relation = _RELATIONS[number]
        if side and relation.inverted:
            head, tail = tail, head
        triples.append((ids[head], relation.right if side else relation.left, ids[tail]))
    attributes = []
    for entity, (respell, forget) in zip(members.tolist(), rng.random((len(members), 2)) < noise, strict=True):
        name = world.names[entity]
        if side and respell:
            name = " ".join(reversed(name.translate(_RESPELLING)[:-1].split()))
        attributes.append((ids[entity], ("name", "label")[side], name))
        if not forget:
            attributes.append((ids[entity], _YEAR_KEYS[world.kind[entity]][side], str(world.years[entity])))
    graph = build_graph(triples, attributes)
    index = entity_index(graph)
    row = np.array([index.get(entity, -1) for entity in ids])
    if world.looks.size:
        looks = world.looks[members[np.argsort(row[members])]]
        mask = rng.random(len(members)) >= noise
        images = (looks + rng.standard_normal(looks.shape, np.float32)) * mask[:, None]
        graph[ENTITY].images, graph[ENTITY].images_mask = torch.from_numpy(images), torch.from_numpy(mask)
    return graph, row
