"""Statements from N-Triples, N-Quads, Turtle, TriG, RDF/XML and JSON-LD."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, Triple, parse

from geea_pyg.errors import InputError
from geea_pyg.io.facts import Facts
from geea_pyg.io.files import File, check_line_length, format_of
from geea_pyg.io.json_files import check_json_nesting
from geea_pyg.io.markup import check_xml, is_xml
from geea_pyg.io.ntriples import RDF
from geea_pyg.io.reading import Reading

XML_FORMATS = (".rdf", ".rdfs", ".owl", ".xml")
RDF_FORMATS = {
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".ttl": RdfFormat.TURTLE,
    ".n3": RdfFormat.TURTLE,
    ".trig": RdfFormat.TRIG,
    ".jsonld": RdfFormat.JSON_LD,
    **dict.fromkeys(XML_FORMATS, RdfFormat.RDF_XML),
}
_LINE_FORMATS = (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS)
# Relative IRIs are resolved against this, and then given back as they were written.
_BASE = "geea://relative/"
_STRING = NamedNode("http://www.w3.org/2001/XMLSchema#string")
_LINES_PER_BLOCK = 200
_CONVERT = "save it as RDF/XML or Turtle, with Protégé or with: robot convert --input FILE --output FILE.ttl"
_REMOTE_CONTEXT = re.compile(r'"@(?:context|import)"\s*:\s*\[?\s*(?:\{[^{}]*\}\s*,\s*)*"([^"]*)"')

Row = tuple[str, str, str]


@dataclass
class Statements:
    """One file's statements. Named graphs are merged, and literals are written ``"x"@en`` and ``"1"^^<iri>``.

    Args:
        blank_prefix: Blank nodes are numbered in order of appearance, after this.
    """

    blank_prefix: str = "_:b"
    triples: list[Row] = field(default_factory=list, init=False)
    attributes: list[Row] = field(default_factory=list, init=False)
    blanks: dict[str, str] = field(default_factory=dict, init=False)
    # The nodes that stand for statements, as in an annotation.
    reifiers: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list), init=False)
    quoted: int = field(default=0, init=False)

    def add(self, quads: Iterable[Quad]) -> None:
        """Add statements.

        Args:
            quads: What the parser gave.
        """

        def name(node: Any) -> str:
            if type(node) is BlankNode:
                return self.blanks.setdefault(node.value, f"{self.blank_prefix}{len(self.blanks)}")
            return node.value.removeprefix(_BASE) or _BASE

        for quad in quads:
            head, key, target = name(quad.subject), name(quad.predicate), quad.object
            if type(target) is Literal:
                if language := target.language:
                    self.attributes.append((head, key, f'"{target.value}"@{language}'))
                else:
                    kind = target.datatype
                    self.attributes.append(
                        (head, key, target.value if kind == _STRING else f'"{target.value}"^^{kind}')
                    )
            elif type(target) is not Triple:
                self.triples.append((head, key, name(target)))
            elif key == f"{RDF}reifies":
                tail = target.object
                tail_name = "" if isinstance(tail, Literal | Triple) else name(tail)
                self.reifiers[head].append((name(target.subject), name(target.predicate), tail_name))
            else:
                self.quoted += 1


def is_json_ld(data: Any) -> bool:
    """Whether JSON is RDF.

    Args:
        data: The parsed JSON.
    """
    first = data[0] if isinstance(data, list) and data else data
    return isinstance(first, dict) and (
        "@context" in first
        or "@graph" in first
        or ("@id" in first and (len(first) == 1 or any("://" in k for k in first)))
    )


def parse_rdf(text: str, path: File, reading: Reading, blank_prefix: str = "_:b") -> Statements:
    """Parse RDF in the syntax that the file's name says; ``.json`` is JSON-LD, and ``.owl`` may be Turtle.

    Args:
        text: The file's text.
        path: The file.
        reading: The options and notes.
        blank_prefix: What the ids of blank nodes start with.
    """
    syntax, found = _syntax(text, path), Statements(blank_prefix)
    if reading.options.skip_bad_lines and syntax in _LINE_FORMATS:
        reading.skipped(path.name, _add_good_lines(found, re.split(r"\r\n?|\n", text), syntax))
    else:
        try:
            found.add(parse(text, syntax, base_iri=_BASE))
        except (SyntaxError, MemoryError) as error:
            remedy = ", or leave such lines out with --skip-bad-lines" if syntax in _LINE_FORMATS else ""
            message = f"not valid {syntax.name} ({error.args[0]:.300}); fix it{remedy}"
            if syntax == RdfFormat.JSON_LD and (remote := _REMOTE_CONTEXT.search(text)):
                message = (
                    f"its JSON-LD context is in another document, {remote[1]!r:.200}, which is never fetched; "
                    "download that, and put its content in place of the address"
                )
            raise InputError(message, path, getattr(error, "lineno", None)) from error
    blanks = len(set(found.blanks.values()) - found.reifiers.keys())
    reading.notes.append(f"{path.name}: {syntax.name}" + (f", with {blanks} blank nodes" if blanks else ""))
    return found


def _syntax(text: str, path: File) -> RdfFormat:
    syntax = RDF_FORMATS.get(format_of(path), RdfFormat.JSON_LD)
    if syntax == RdfFormat.RDF_XML:
        if is_xml(text) or not text.strip():
            if check_xml(text, path) == "Ontology" and re.search(r"<(\w+:)?(Prefix|Declaration)\b|ontologyIRI", text):
                raise InputError(f"this is OWL/XML, which is no RDF; {_CONVERT}", path)
            return syntax
        if re.match(r"\s*(#.*\n\s*)*(Prefix|Ontology)\s*[(:]", text):
            raise InputError(f"this is OWL's functional or Manchester syntax, which is no RDF; {_CONVERT}", path)
        syntax = RdfFormat.JSON_LD if re.match(r"\s*(\[\s*)?\{", text) else RdfFormat.TURTLE
    (check_json_nesting if syntax == RdfFormat.JSON_LD else check_line_length)(text, path)
    return syntax


def _add_good_lines(found: Statements, lines: list[str], syntax: RdfFormat) -> list[int]:
    def add(start: int, count: int) -> bool:
        try:
            found.add(list(parse("\n".join(lines[start : start + count]), syntax)))
        except SyntaxError:
            return False
        return True

    bad_blocks = (start for start in range(0, len(lines), _LINES_PER_BLOCK) if not add(start, _LINES_PER_BLOCK))
    return [at + 1 for start in bad_blocks for at in range(start, start + _LINES_PER_BLOCK) if not add(at, 1)]


def add_rdf(facts: Facts, text: str, path: File) -> None:
    """Add a file's statements. What annotations say about a triple becomes its qualifiers.

    Args:
        facts: The graph so far.
        text: The file's text.
        path: The file.
    """
    found = parse_rdf(text, path, facts.reading, f"_:{len(facts.blanks) or ''}b")
    triples, attributes, qualifiers, skipped = found.triples, found.attributes, [], found.quoted
    if reifiers := found.reifiers:
        said = defaultdict(list)
        for head, key, value in (row for row in triples + attributes if row[0] in reifiers):
            said[head].append((key, value))
        asserted = set(triples)
        annotated = [(row, said[node]) for node, rows in reifiers.items() for row in rows if row in asserted]
        skipped += sum(map(len, reifiers.values())) - len(annotated)
        qualifiers = [(number, *item) for number, (_, items) in enumerate(annotated) for item in items]
        done = {row for row, _ in annotated}
        triples = [row for row, _ in annotated] + [row for row in triples if row[0] not in reifiers and row not in done]
        attributes = [row for row in attributes if row[0] not in reifiers]
    facts.add_triples(triples, qualifiers)
    facts.add_attributes(attributes)
    facts.blanks.update(found.blanks.values())
    if skipped:
        facts.reading.notes.append(f"{path.name}: skipped {skipped} statements about others that are no edges")
