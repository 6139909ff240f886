"""Links in the formats of other tools: ``owl:sameAs`` statements, SSSOM/TSV, Alignment RDF/XML and workbooks."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from pyoxigraph import NamedNode

from geea_pyg.errors import InputError
from geea_pyg.io.alignment_format import Claim, parse_alignment, write_alignment
from geea_pyg.io.facts import EQUALITIES, SAME_AS
from geea_pyg.io.files import File, format_of
from geea_pyg.io.json_files import JSON_FORMATS
from geea_pyg.io.ntriples import as_ascii, iri, wrapped, write_ntriples
from geea_pyg.io.rdf import RDF_FORMATS, XML_FORMATS, parse_rdf
from geea_pyg.io.reading import Reading
from geea_pyg.io.sssom import parse_sssom, write_sssom
from geea_pyg.io.staging import new_file
from geea_pyg.io.workbook import write_workbook

# Where ids that are no URIs go, by side.
NAMESPACES = ("urn:geea:left:", "urn:geea:right:")

# Each end in the spellings that it may have in a graph.
SpelledPair = tuple[Sequence[str], Sequence[str]]


def parse_mappings(text: str, path: File, reading: Reading) -> list[SpelledPair] | None:
    """The pairs that a file calls equal, either way round; None if it is a plain table.

    Args:
        text: The file's text.
        path: The file.
        reading: The options and notes.
    """
    suffix = format_of(path)
    if suffix in XML_FORMATS and (claims := parse_alignment(text, path)) is not None:
        kind = "Alignment"
    elif suffix in (*RDF_FORMATS, *JSON_FORMATS):
        triples, kind = parse_rdf(text, path, reading).triples, "owl:sameAs"
        claims = [Claim([x], [y], relation in EQUALITIES) for x, relation, y in triples]
    elif (claims := parse_sssom(text, path, reading)) is not None:
        kind = "SSSOM"
    else:
        return None
    pairs: list[SpelledPair] = [(x, y) for x, y, is_equal in claims if is_equal]
    if claims and not pairs:
        raise InputError(f"none of its {len(claims)} statements says that two things are the same ({kind})", path)
    reading.notes.append(
        f"{path.name}: {len(pairs)} links ({kind}); skipped {len(claims) - len(pairs)} other statements"
    )
    return pairs


def orient(pairs: Iterable[SpelledPair], indices: Sequence[Mapping[str, int]]) -> list[tuple[str, str]]:
    """Statements of equality in the graphs' own ids. They may point either way, so the left end is put first.

    Args:
        pairs: The statements' ends.
        indices: For each side, the entities' rows by id.
    """

    @cache
    def encoded(side: int) -> dict[str, str]:
        return {_plain_uri(entity, side): entity for entity in indices[side] if ":" in entity}

    def own_id(spellings: Sequence[str], side: int, search: bool) -> str:
        uri, index = spellings[-1], indices[side]
        ours = [unquote(uri.removeprefix(NAMESPACES[side]))] if uri.startswith(NAMESPACES[side]) else []
        found = next((text for text in (*ours, *spellings, f"<{uri}>") if text in index), None)
        return found or (search and encoded(side).get(as_ascii(uri))) or uri

    def resolved(pair: tuple[str, str]) -> int:
        return (pair[0] in indices[0]) + (pair[1] in indices[1])

    def best(x: Sequence[str], y: Sequence[str], search: bool) -> tuple[str, str]:
        return max(((own_id(a, 0, search), own_id(b, 1, search)) for a, b in ((x, y), (y, x))), key=resolved)

    return [pair if resolved(pair := best(x, y, False)) == 2 else best(x, y, True) for x, y in pairs]


def _plain_uri(entity: object, side: int) -> str:
    return as_ascii(iri(entity, NAMESPACES[side]).value)


def _uris(entities: Iterable[object], all_ids: Collection[object], side: int, ascii_only: bool) -> list[str]:
    """An IRI for each id. One that encoding would turn into another id goes into our namespace instead."""
    # Only an id with an escape or in brackets can be what another one turns into.
    suspects = {_plain_uri(x, side) for x in map(str, all_ids) if ":" in x and ("%" in x or x[0] == "<")}
    taken = Counter(_plain_uri(x, side) for x in set(map(str, all_ids))) if suspects else Counter()
    uris = []
    for entity in map(str, entities):
        uri = _plain_uri(entity, side) if ascii_only else iri(entity, NAMESPACES[side]).value
        uris.append(wrapped(entity, NAMESPACES[side]) if uri != entity and taken[as_ascii(uri)] > 1 else uri)
    return uris


def write_mappings(
    path: Path,
    links: Iterable[tuple[object, object, float]],
    labels: Sequence[Mapping[object, str]] | None = None,
) -> None:
    """Write links to a new file, in the format that its name ends in.

    Args:
        path: Ends in ``.nt`` or ``.ttl`` (owl:sameAs), ``.sssom.tsv``, ``.rdf`` (Alignment) or ``.xlsx``.
        links: Left id, right id and probability.
        labels: For each side, every entity's label by its id. A workbook shows the labels, and the other formats
            use the ids to give no entity the IRI of another.
    """
    suffix, rows = path.suffix.lower(), list(links)
    if suffix not in (".nt", ".ttl", ".tsv", ".rdf", ".xlsx"):
        raise InputError("end the name in .xlsx, .nt (owl:sameAs), .sssom.tsv (SSSOM) or .rdf (Alignment)", path)
    ends, scores = [[row[side] for row in rows] for side in (0, 1)], [row[2] for row in rows]
    with new_file(path) as staged:
        if suffix == ".xlsx":
            left, right = labels or ({}, {})
            named = ((str(x), str(y), p, left.get(x, "")[:1000], right.get(y, "")[:1000]) for x, y, p in rows)
            return write_workbook(staged, ("left", "right", "probability", "left_label", "right_label"), named)
        # Readers of SSSOM take URIs, not IRIs.
        uris = [_uris(ends[side], labels[side] if labels else ends[side], side, suffix == ".tsv") for side in (0, 1)]
        if suffix in (".nt", ".ttl"):
            return write_ntriples(staged, (map(NamedNode, (x, SAME_AS, y)) for x, y in zip(*uris, strict=True)))
        return (write_sssom if suffix == ".tsv" else write_alignment)(staged, uris[0], uris[1], scores)
