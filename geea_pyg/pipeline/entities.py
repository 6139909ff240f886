"""What ``synthesize`` returns: new entities in the user's own ids, and the files that hold them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import torch
from pyoxigraph import BlankNode, Literal, NamedNode
from torch import Tensor

from geea_pyg.data import ATTRIBUTE, ENTITY, Candidates, KGPair, base_relation, entity_labels, is_inverse, local_names
from geea_pyg.io import RDF, iri, new_folder, write_ntriples, write_table
from geea_pyg.run import SIDES
from geea_pyg.synthesis import Draft

_OURS = "urn:geea:"
LIKELY = 0.5


class NewTriple(NamedTuple):
    """``probability`` is that of the triple, ``neighbour_probability`` that of any triple between its ends."""

    head: object
    relation: object
    tail: object
    probability: float
    neighbour_probability: float
    provenance: str


class NewAttribute(NamedTuple):
    key: object
    probability: float


class NewEntity(NamedTuple):
    """An invented entity of the ``graph`` that is ``left`` or ``right``. Facts are ranked, likeliest neighbour first.

    ``source`` is the other graph's entity that it stands for, or None for a sample. ``image`` is the id of the
    entity whose image is nearest to the generated one.
    """

    id: str
    graph: str
    source: object | None
    label: str
    triples: list[NewTriple]
    attributes: list[NewAttribute]
    image: object | None


@dataclass(frozen=True, repr=False)
class Synthesis(Sequence[NewEntity]):
    """A sequence of new entities, with the graphs that they refer to.

    Attributes:
        entities: the new entities.
        pair: the graphs.
    """

    entities: list[NewEntity]
    pair: KGPair

    def __len__(self) -> int:
        return len(self.entities)

    def __getitem__(self, index):  # type: ignore[no-untyped-def]
        return self.entities[index]

    def __repr__(self) -> str:
        counts = ", ".join(f"{sum(entity.graph == side for entity in self)} for the {side} graph" for side in SIDES)
        likely = sum(triple.probability >= LIKELY for entity in self for triple in entity.triples)
        return f"{len(self)} new entities ({counts}) with {likely} triples that are more likely than not"

    def describe(self, count: int = 3) -> str:
        """The first entities in readable labels.

        Args:
            count: how many entities to show.
        """
        labels = {
            side: dict(zip(g[ENTITY].ids, entity_labels(g), strict=True))
            for side, g in zip(SIDES, self.pair.graphs, strict=True)
        }
        lines = []
        for entity in self.entities[:count]:
            names = labels[entity.graph] | {entity.id: "*"}
            lines.append(f"{entity.label} (*), new in the {entity.graph} graph")
            for triple, relation in zip(entity.triples, local_names(t.relation for t in entity.triples), strict=True):
                lines.append(f"  {triple.probability:.2f}  {names[triple.head]} --{relation}--> {names[triple.tail]}")
            keys = local_names(key for key, probability in entity.attributes if probability >= LIKELY)
            lines += [f"  attributes: {', '.join(keys)}"] if keys else []
            lines += [f"  image: like that of {names[entity.image]}"] if entity.image is not None else []
        return "\n".join(lines)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write TSV and N-Triples into a new or empty folder, whole or not at all.

        Args:
            folder: where to write.
        """
        with new_folder(Path(folder)) as staging:
            rows = ((e.id, e.graph, e.source, e.image) for e in self)
            write_table(staging / "entities.tsv", ("id", "graph", "source", "image"), rows)
            write_table(
                staging / "triples.tsv", ("graph", *NewTriple._fields), ((e.graph, *t) for e in self for t in e.triples)
            )
            attributes = ((e.graph, e.id, *a, _invented(e)) for e in self for a in e.attributes)
            write_table(
                staging / "attributes.tsv", ("graph", "entity", *NewAttribute._fields, "provenance"), attributes
            )
            for side in SIDES:
                facts = [fact for entity in self if entity.graph == side for fact in _facts(entity)]
                if facts:
                    write_ntriples(staging / f"{side}.nt", (terms for terms, _, _ in facts))
                    write_ntriples(staging / f"{side}.provenance.nt", _reified(facts))


_Statement = tuple[NamedNode | BlankNode, NamedNode, NamedNode | BlankNode | Literal]
_Fact = tuple[_Statement, float, str]


def _invented(entity: NewEntity) -> str:
    return "sampled" if entity.source is None else f"inferred from {entity.source}"


def _facts(entity: NewEntity) -> Iterator[_Fact]:
    """What is more likely than not, as terms. The type marks the entity as invented wherever it is imported."""
    own, home, why = NamedNode(entity.id), f"{_OURS}{entity.graph}:", _invented(entity)
    yield (own, NamedNode(f"{RDF}type"), NamedNode(f"{_OURS}SynthesizedEntity")), 1.0, why
    yield (own, NamedNode("http://www.w3.org/2000/01/rdf-schema#label"), Literal(entity.label)), 1.0, why
    if entity.source is not None:
        source = iri(entity.source, f"{_OURS}{SIDES[1 - SIDES.index(entity.graph)]}:")
        yield (own, NamedNode("http://www.w3.org/ns/prov#wasDerivedFrom"), source), 1.0, why
    for head, relation, tail, probability, _, provenance in entity.triples:
        if probability >= LIKELY:
            yield (iri(head, home), iri(relation, home), iri(tail, home)), probability, provenance
    for key, probability in entity.attributes:
        if probability >= LIKELY:
            yield (own, NamedNode(f"{_OURS}expectedAttribute"), iri(key, home)), probability, why


def _reified(facts: Sequence[_Fact]) -> Iterator[_Statement]:
    for number, (terms, probability, provenance) in enumerate(facts):
        node = BlankNode(f"fact{number}")
        yield from (
            (node, NamedNode(f"{RDF}{role}"), term)
            for role, term in zip(("subject", "predicate", "object"), terms, strict=True)
        )
        yield node, NamedNode(f"{_OURS}probability"), Literal(probability)
        yield node, NamedNode(f"{_OURS}provenance"), Literal(provenance)


def name_entities(draft: Draft, pair: KGPair, side: int, sources: Tensor | None, seed: int) -> list[NewEntity]:
    """The draft in the user's ids, under ids that neither graph has."""
    graph, other = pair.graphs[side], pair.graphs[1 - side]
    ids, other_ids, taken = (
        graph[ENTITY].ids,
        other[ENTITY].ids,
        {str(i).strip("<>") for g in pair.graphs for i in g[ENTITY].ids},
    )
    if sources is None:
        stems = [(f"sample:{SIDES[side]}:{seed}-{n}", None, f"sample {n}") for n in range(len(draft.images))]
    else:
        labels = entity_labels(other)
        stems = [
            (f"new:{SIDES[side]}:{quote(str(other_ids[row]), safe='')}", other_ids[row], labels[row])
            for row in sources.tolist()
        ]
    entities = []
    for (stem, source, label), image in zip(stems, draft.images.tolist(), strict=True):
        fresh = _OURS + stem
        while fresh in taken:
            fresh += ":again"
        entities.append(NewEntity(fresh, SIDES[side], source, label, [], [], ids[image] if image >= 0 else None))

    columns = draft.relations, draft.triples.double().round(decimals=4), draft.origins
    for number, neighbour, chance, relation, probability, (origin, via) in _ranked(draft.neighbours, *columns):
        entity, step = entities[number], -1 if is_inverse(relation) else 1
        head, tail = (entity.id, ids[neighbour])[::step]
        provenance = _invented(entity)
        if origin >= 0:
            ends = (entity.source, other_ids[via])[:: -1 if is_inverse(origin) else 1]
            provenance = f"carried from {ends[0]} --{other.relation_ids[base_relation(origin)]}--> {ends[1]}"
        entity.triples.append(
            NewTriple(head, graph.relation_ids[base_relation(relation)], tail, probability, chance, provenance)
        )
    for number, key, probability in _ranked(draft.keys):
        entities[number].attributes.append(NewAttribute(graph[ATTRIBUTE].ids[key], probability))
    return entities


def _ranked(facts: Candidates, *others: Tensor) -> Iterator[tuple]:
    order = torch.argsort(facts.score, descending=True, stable=True)
    columns = facts.left, facts.right, facts.score.double().round(decimals=4), *others
    return zip(*(column[order].tolist() for column in columns), strict=True)
