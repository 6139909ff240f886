"""Ids as RDF terms, and writing them."""

import re
import string
from collections.abc import Iterable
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
    if _URI.match(bare) and not bare.startswith(namespace):
        for spelling in (bare, _FORBIDDEN.sub(lambda found: quote(found[0]), bare)):
            try:
                return NamedNode(spelling)
            except ValueError:
                continue
    return NamedNode(wrapped(text, namespace))


def wrapped(text: str, namespace: str) -> str:
    """Any text as a URI from which it can be read back.

    Args:
        text: The text.
        namespace: What the URI starts with.
    """
    return namespace + quote(text, safe="")


def as_ascii(uri: str) -> str:
    """An IRI as a URI, with what is not ASCII percent-encoded.

    Args:
        uri: The IRI.
    """
    return uri if uri.isascii() else quote(uri, safe=string.punctuation)


def write_ntriples(path: Path, triples: Iterable[Iterable[Any]]) -> None:
    """Write N-Triples.

    Args:
        path: The file to write.
        triples: Subject, predicate and object, as pyoxigraph terms.
    """
    serialize((Triple(*terms) for terms in triples), path, RdfFormat.N_TRIPLES)
