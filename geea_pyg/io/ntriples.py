"""Ids as RDF terms, and writing them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pyoxigraph import NamedNode, RdfFormat, Triple, serialize

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://|urn:", re.IGNORECASE)
_FORBIDDEN = re.compile(r'[\x00-\x20\x7f<>"{}|^`\\\[\]]|%(?![0-9A-Fa-f]{2})')


def iri(identifier: object, namespace: str) -> NamedNode:
    """An id as an IRI.

    Args:
        identifier: The id. In a URI, only the characters that no IRI may hold are percent-encoded.
        namespace: Where any other id goes, percent-encoded.
    """
    text = str(identifier)
    bare = text[1:-1] if text.startswith("<") and text.endswith(">") else text
    if _URI.match(bare):
        for spelling in (bare, _FORBIDDEN.sub(lambda found: quote(found[0]), bare)):
            try:
                return NamedNode(spelling)
            except ValueError:
                continue
    return NamedNode(namespace + quote(text, safe=""))


def write_ntriples(path: Path, triples: Iterable[Sequence[Any]]) -> None:
    """Write N-Triples.

    Args:
        path: The file to write.
        triples: Subject, predicate and object, as pyoxigraph terms.
    """
    serialize((Triple(*terms) for terms in triples), path, RdfFormat.N_TRIPLES)
