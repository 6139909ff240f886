"""The Alignment format of the ontology matching community, with EDOAL's cells."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from geea_pyg.errors import InputError
from geea_pyg.io.files import File
from geea_pyg.io.markup import check_xml, is_xml
from geea_pyg.io.ntriples import RDF

_ALIGNMENT = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"


class Claim(NamedTuple):
    """What a file says about two things, each in the spellings that it may have in a graph.

    Args:
        left: The first thing.
        right: The second thing.
        is_equal: The file says that they are the same.
    """

    left: Sequence[str]
    right: Sequence[str]
    is_equal: bool


def is_zero(confidence: str) -> bool:
    """Whether a confidence says that a link does not hold.

    Args:
        confidence: As it is written, perhaps empty.
    """
    return bool(re.fullmatch(r"\s*(0+[.,]?0*|\.0+)([eE][-+]?\d+)?\s*", confidence))


def parse_alignment(text: str, path: File) -> list[Claim] | None:
    """The cells of an alignment; None if the file is other RDF.

    Args:
        text: The file's text.
        path: The file.
    """
    if not is_xml(text):
        return None
    check_xml(text, path)
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"broken XML ({error}); fix it, or export the file again", path) from error
    if not root.tag.endswith("Alignment") and root.find(".//{*}Alignment") is None:
        return None
    claims = []
    for cell in root.iterfind(".//{*}Cell"):
        left, right = (_entity(cell.find(f"{{*}}entity{side}")) for side in (1, 2))
        relation = cell.findtext("{*}relation", "=").strip().rpartition(".")[2]
        is_equal = relation in ("=", "Equivalence", "EquivRelation") and not is_zero(cell.findtext("{*}measure", ""))
        claims.append(Claim([left], [right], is_equal and bool(left and right)))
    return claims


def _entity(end: Element | None) -> str:
    """EDOAL names it in a child element. An expression over several things names none."""
    if end is None:
        return ""
    about = end[0].get(f"{{{RDF}}}about", "") if len(end) == 1 else (end.text or "").strip()
    return end.get(f"{{{RDF}}}resource") or about


def write_alignment(path: Path, left: Sequence[str], right: Sequence[str], scores: Sequence[float]) -> None:
    """Write Alignment RDF/XML. Each graph is named by the namespace that its linked entities share.

    Args:
        path: The file to write.
        left: The links' left IRIs.
        right: Their right IRIs.
        scores: Their probabilities.
    """
    add = ElementTree.SubElement
    root = Element("rdf:RDF", {"xmlns": _ALIGNMENT, "xmlns:rdf": RDF})
    alignment = add(root, "Alignment")
    for name, text in (("xml", "yes"), ("level", "0"), ("type", "??")):
        add(alignment, name).text = text
    for name, uris, unnamed in (("onto1", left, "urn:geea:left"), ("onto2", right, "urn:geea:right")):
        shared = re.match(r"\w+://[^/#]+(/[^#]*(?=#)|/.*/|/|(?=#))", os.path.commonprefix(list(uris)))  # noqa: RUF071
        add(add(alignment, name), "Ontology", {"rdf:about": shared[0] if shared else unnamed})
    for x, y, probability in zip(left, right, scores, strict=True):
        cell = add(add(alignment, "map"), "Cell")
        add(cell, "entity1", {"rdf:resource": x})
        add(cell, "entity2", {"rdf:resource": y})
        add(cell, "relation").text = "="
        add(cell, "measure", {"rdf:datatype": "http://www.w3.org/2001/XMLSchema#float"}).text = f"{probability:.6f}"
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
