"""Statements from N-Triples, N-Quads, Turtle, TriG, RDF/XML and JSON-LD."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyoxigraph import BlankNode, Literal, Quad, RdfFormat, Triple, parse

from geea_pyg.errors import InputError
from geea_pyg.io.files import check_json_nesting, check_line_length, check_xml, format_of, read_bytes, read_text
from geea_pyg.options import ReadOptions

RDF_FORMATS = {
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".ttl": RdfFormat.TURTLE,
    ".trig": RdfFormat.TRIG,
    ".jsonld": RdfFormat.JSON_LD,
    **dict.fromkeys((".rdf", ".owl", ".xml"), RdfFormat.RDF_XML),
}
_LINE_FORMATS = (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS)
# Relative IRIs are resolved against this, and then given back as they were written.
_BASE = "geea://relative/"
_LINES_PER_BLOCK = 200

Row = tuple[str, str, str]


@dataclass
class Statements:
    """One file's statements. Named graphs are merged, and a literal keeps its language tag as ``"text"@en``.

    Blank nodes are numbered in order of appearance, after ``blank_prefix``.
    """

    blank_prefix: str = "_:b"
    triples: list[Row] = field(default_factory=list)
    attributes: list[Row] = field(default_factory=list)
    blanks: dict[str, str] = field(default_factory=dict)
    skipped_lines: list[int] = field(default_factory=list)
    quoted: int = 0

    def add(self, quads: Iterable[Quad]) -> None:
        def name(node: Any) -> str:
            if type(node) is BlankNode:
                return self.blanks.setdefault(node.value, f"{self.blank_prefix}{len(self.blanks)}")
            return node.value.removeprefix(_BASE) or _BASE

        for quad in quads:
            head, key, target = name(quad.subject), name(quad.predicate), quad.object
            if type(target) is Literal:
                language = target.language
                self.attributes.append((head, key, f'"{target.value}"@{language}' if language else target.value))
            elif type(target) is Triple:
                self.quoted += 1
            else:
                self.triples.append((head, key, name(target)))


def read_rdf(path: Path, options: ReadOptions, notes: list[str], blank_prefix: str = "_:b") -> Statements:
    """A ``.json`` file is taken to be JSON-LD."""
    syntax, found = RDF_FORMATS.get(format_of(path), RdfFormat.JSON_LD), Statements(blank_prefix)
    data: str | bytes
    if syntax == RdfFormat.RDF_XML:
        check_xml(data := read_bytes(path), path)
    else:
        data = read_text(path, options.encoding)[0]
        (check_json_nesting if syntax == RdfFormat.JSON_LD else check_line_length)(data, path)
    if options.skip_bad_lines and syntax in _LINE_FORMATS and isinstance(data, str):
        _add_good_lines(found, data.split("\n"), syntax)
    else:
        try:
            found.add(parse(data, syntax, base_iri=_BASE))
        except (SyntaxError, MemoryError) as error:
            remedy = ", or leave such lines out with --skip-bad-lines" if syntax in _LINE_FORMATS else ""
            message = f"not valid {syntax.name} ({error.args[0]:.300}); fix it{remedy}"
            raise InputError(message, path, getattr(error, "lineno", None)) from error
    notes.append(f"{path.name}: {syntax.name}" + (f", with {len(found.blanks)} blank nodes" if found.blanks else ""))
    if lines := found.skipped_lines:
        notes.append(f"{path.name}: skipped {len(lines)} bad lines: {', '.join(map(str, lines[:20]))}")
    if found.quoted:
        notes.append(f"{path.name}: skipped {found.quoted} statements about other statements")
    return found


def _add_good_lines(found: Statements, lines: list[str], syntax: RdfFormat) -> None:
    def add(start: int, count: int) -> bool:
        try:
            found.add(list(parse("\n".join(lines[start : start + count]), syntax)))
        except SyntaxError:
            return False
        return True

    for start in range(0, len(lines), _LINES_PER_BLOCK):
        if not add(start, _LINES_PER_BLOCK):
            found.skipped_lines += [at + 1 for at in range(start, start + _LINES_PER_BLOCK) if not add(at, 1)]
