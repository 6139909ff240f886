"""Links in the formats of other tools: ``owl:sameAs`` statements, SSSOM/TSV and Alignment RDF/XML."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree import ElementTree

from pyoxigraph import NamedNode

from geea_pyg.errors import InputError
from geea_pyg.io.container import digest
from geea_pyg.io.files import check_xml, format_of, read_bytes, read_text
from geea_pyg.io.ntriples import RDF, iri, write_ntriples
from geea_pyg.io.rdf import RDF_FORMATS, read_rdf
from geea_pyg.io.staging import new_file
from geea_pyg.io.table import Table, parse_table
from geea_pyg.options import ReadOptions

SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"
EQUALITIES = {SAME_AS, f"<{SAME_AS}>", "owl:sameAs", "http://www.w3.org/2004/02/skos/core#exactMatch"}
# Where ids that are no URIs go, by side.
NAMESPACES = ("urn:geea:left:", "urn:geea:right:")
_SSSOM_EQUALITIES = {"skos:exactMatch", "owl:sameAs", "owl:equivalentClass", "owl:equivalentProperty"}
_SSSOM_HEAD = re.compile(
    r"(?:#.*\n|[ \t,;]*\n)*+(?=.*\bsubject_id\b)(?=.*\bpredicate_id\b)(?=.*\bobject_id\b)", re.IGNORECASE
)
_ALIGNMENT = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"
_PREFIX = re.compile(r"urn:geea:\w+:|\w+://[^/#]*[/#]|[^:]*:")

IdPair = tuple[str, str]
ScoredLink = tuple[object, object, float]


def read_mappings(path: Path, options: ReadOptions, notes: list[str]) -> list[IdPair] | None:
    """The pairs that a file calls equal, either way round; None if it is a plain table."""
    suffix = format_of(path)
    if suffix in (".rdf", ".xml", ".owl"):
        check_xml(data := read_bytes(path), path)
        root = ElementTree.fromstring(data)
        if root.find(".//{*}Alignment") is not None:
            return _equal_ones([_read_cell(cell) for cell in root.iterfind(".//{*}Cell")], "Alignment", path, notes)
    if suffix in RDF_FORMATS or suffix == ".json":
        triples = read_rdf(path, options, notes).triples
        return _equal_ones([(x, y, relation in EQUALITIES) for x, relation, y in triples], "owl:sameAs", path, notes)
    if suffix == ".parquet":
        return None
    text, encoding = read_text(path, options.encoding)
    if not (head := _SSSOM_HEAD.match(text := text.replace("\r\n", "\n").replace("\r", "\n"))):
        return None
    body = parse_table("\n" * head[0].count("\n") + text[head.end() :], encoding, path, options, quoted=True)
    return _equal_ones(_read_sssom(head[0], body), "SSSOM", path, notes)


def _equal_ones(rows: Sequence[tuple[str, str, bool]], kind: str, path: Path, notes: list[str]) -> list[IdPair]:
    pairs = [(x, y) for x, y, equal in rows if equal]
    if rows and not pairs:
        raise InputError(f"none of its {len(rows)} statements says that two things are the same ({kind})", path)
    notes.append(f"{path.name}: {len(pairs)} links ({kind}); skipped {len(rows) - len(pairs)} other statements")
    return pairs


def _read_cell(cell: ElementTree.Element) -> tuple[str, str, bool]:
    ends = (cell.find(f"{{*}}entity{side}") for side in (1, 2))
    left, right = ("" if end is None else end.get(f"{{{RDF}}}resource", "") for end in ends)
    return left, right, cell.findtext("{*}relation", "=").strip() == "="


def _read_sssom(head: str, body: Table) -> list[tuple[str, str, bool]]:
    import yaml

    try:
        # A spreadsheet pads these lines with separators.
        metadata = yaml.load(re.sub(r"(?m)^#|[\t,;]+$", "", head), yaml.BaseLoader) or {}
        prefixes = {name: str(start) for name, start in metadata.get("curie_map", {}).items()}
    except (yaml.YAMLError, AttributeError, RecursionError) as error:
        raise InputError(
            "the lines that start with # are no YAML mapping, as SSSOM asks; fix them", body.path
        ) from error
    names = [name.lower() for name in body.rows[0]]
    rows = [defaultdict(str, zip(names, row, strict=False)) for row in body.rows[1:]]

    def expand(curie: str) -> str:
        prefix, _, local = curie.partition(":")
        return prefixes[prefix] + local if prefix in prefixes else curie

    def is_equal(row: dict[str, str]) -> bool:
        unmapped = "sssom:NoTermFound" in (row["subject_id"], row["object_id"])
        return row["predicate_id"] in _SSSOM_EQUALITIES and not row.get("predicate_modifier") and not unmapped

    return [(expand(row["subject_id"]), expand(row["object_id"]), is_equal(row)) for row in rows]


def write_mappings(path: Path, links: Iterable[ScoredLink]) -> None:
    """The suffix names the format: ``.nt`` or ``.ttl``, ``.sssom.tsv``, or ``.rdf``."""
    writers = {".nt": _write_same_as, ".ttl": _write_same_as, ".tsv": _write_sssom, ".rdf": _write_alignment}
    if path.suffix.lower() not in writers:
        raise InputError("end the name in .nt (owl:sameAs), .sssom.tsv (SSSOM) or .rdf (Alignment)", path)
    rows = [(iri(x, NAMESPACES[0]).value, iri(y, NAMESPACES[1]).value, p) for x, y, p in links]
    with new_file(path) as staged:
        writers[path.suffix.lower()](staged, rows)


def _write_same_as(path: Path, rows: Sequence[tuple[str, str, float]]) -> None:
    write_ntriples(path, ((NamedNode(x), NamedNode(SAME_AS), NamedNode(y)) for x, y, _ in rows))


def _write_sssom(path: Path, rows: Sequence[tuple[str, str, float]]) -> None:
    import yaml

    prefixes: dict[str, str] = {}

    def curie(uri: str) -> str:
        start = _PREFIX.findall(uri)[0]
        return f"{prefixes.setdefault(start, f'ns{len(prefixes) + 1}')}:{uri[len(start) :]}"

    lines = [f"{curie(x)}\towl:sameAs\t{curie(y)}\tsemapv:CompositeMatching\t{p:.6f}\n" for x, y, p in rows]
    metadata = {
        "curie_map": {name: start for start, name in prefixes.items()},
        "license": "https://w3id.org/sssom/license/unspecified",
        "mapping_set_id": f"urn:geea:mappings:{digest(lines)[:32]}",
        "mapping_tool": "geea_pyg",
    }
    head = [f"#{line}\n" for line in yaml.safe_dump(metadata).splitlines()]
    columns = "subject_id\tpredicate_id\tobject_id\tmapping_justification\tconfidence\n"
    path.write_text("".join([*head, columns, *lines]), encoding="utf-8", newline="")


def _write_alignment(path: Path, rows: Sequence[tuple[str, str, float]]) -> None:
    add = ElementTree.SubElement
    root = ElementTree.Element("rdf:RDF", {"xmlns": _ALIGNMENT, "xmlns:rdf": RDF})
    alignment = add(root, "Alignment")
    for name, text in (("xml", "yes"), ("level", "0"), ("type", "??")):
        add(alignment, name).text = text
    for left, right, probability in rows:
        cell = add(add(alignment, "map"), "Cell")
        add(cell, "entity1", {"rdf:resource": left})
        add(cell, "entity2", {"rdf:resource": right})
        add(cell, "relation").text = "="
        add(cell, "measure", {"rdf:datatype": "http://www.w3.org/2001/XMLSchema#float"}).text = f"{probability:.6f}"
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
