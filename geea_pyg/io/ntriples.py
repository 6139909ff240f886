"""Writing N-Triples."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://|urn:", re.IGNORECASE)
_FORBIDDEN = re.compile(r'[\x00-\x20\x7f<>"{}|^`\\]|%(?![0-9A-Fa-f]{2})')
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})


def iri(identifier: object, namespace: str) -> str:
    """An id as a term. One that is no URI is percent-encoded and put into ``namespace``."""
    text = str(identifier)
    bare = text[1:-1] if text.startswith("<") and text.endswith(">") else text
    if not _URI.match(bare):
        return f"<{namespace}{quote(text, safe='')}>"
    return f"<{_FORBIDDEN.sub(lambda found: quote(found[0]), bare)}>"


def literal(value: str | float) -> str:
    if isinstance(value, str):
        return f'"{value.translate(_ESCAPES)}"'
    return f'"{value}"^^<http://www.w3.org/2001/XMLSchema#double>'


def write_ntriples(path: Path, triples: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"{' '.join(terms)} .\n" for terms in triples)
