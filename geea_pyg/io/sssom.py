"""SSSOM/TSV, the Simple Standard for Sharing Ontological Mappings."""

import re
from collections.abc import Sequence
from pathlib import Path

from geea_pyg.errors import InputError
from geea_pyg.io.alignment_format import Claim, is_zero
from geea_pyg.io.container import digest
from geea_pyg.io.delimited import parse_delimited
from geea_pyg.io.files import File, read_text, stem_of
from geea_pyg.io.reading import Reading, local_name

_EQUALITIES = {"exactMatch", "sameAs", "equivalentClass", "equivalentProperty"}
_HEAD = re.compile(
    r'(?:"?#.*\n|[ \t,;]*\n)*+(?=.*\bsubject_id\b)(?=.*\bpredicate_id\b)(?=.*\bobject_id\b)', re.IGNORECASE
)
_PREFIX = re.compile(r"urn:geea:\w+:|\w+://[^/#]*[/#]|[^:]*:")
_COLUMNS = ("subject_id", "object_id", "predicate_id", "predicate_modifier", "confidence")


def parse_sssom(text: str, path: File, reading: Reading) -> list[Claim] | None:
    """The mappings, with each end as a CURIE and as an IRI; None if the file is another table.

    Args:
        text: The file's text.
        path: The file. Its metadata is in its first lines, or in a ``.yml`` file of the same name.
        reading: The options and notes.
    """
    if not (head := _HEAD.match(text := text.replace("\r\n", "\n").replace("\r", "\n"))):
        return None
    # A spreadsheet pads these lines with separators, and may quote them.
    metadata = re.sub(r'(?m)^"#(.*)"$|^#', r"\1", re.sub(r"(?m)[\t,;]+$", "", head[0]))
    prefixes = _prefixes(metadata, path)
    for suffix in () if prefixes else (".yml", ".yaml"):
        if isinstance(path, Path) and (beside := path.with_name(stem_of(path) + suffix)).is_file():
            prefixes = _prefixes(read_text(beside)[0], beside)
    table = parse_delimited("\n" * head[0].count("\n") + text[head.end() :], "utf-8", path, reading).with_header()
    names = [name.lower() for name in table.names or ()]
    cells = [table.column(names.index(name) if name in names else -1).fill_null("") for name in _COLUMNS]

    def spellings(curie: str) -> list[str]:
        prefix, _, local = curie.partition(":")
        return [curie, prefixes[prefix] + local] if prefix in prefixes else [curie]

    claims = []
    for x, y, predicate, modifier, confidence in zip(*cells, strict=True):
        is_equal = local_name(predicate) in _EQUALITIES and not modifier and not is_zero(confidence)
        claims.append(Claim(spellings(x), spellings(y), is_equal and "sssom:NoTermFound" not in (x, y)))
    return claims


def _prefixes(metadata: str, path: File) -> dict[str, str]:
    import yaml

    try:
        found = (yaml.load(metadata, yaml.BaseLoader) or {}).get("curie_map") or {}
        return {name: start for name, start in found.items() if isinstance(start, str)}
    except (yaml.YAMLError, AttributeError, RecursionError) as error:
        raise InputError("the metadata is no YAML mapping, as SSSOM asks; fix it", path) from error


def write_sssom(path: Path, left: Sequence[str], right: Sequence[str], scores: Sequence[float]) -> None:
    """Write SSSOM/TSV with its metadata.

    Args:
        path: The file to write.
        left: The links' left URIs.
        right: Their right URIs.
        scores: Their probabilities.
    """
    import yaml

    prefixes: dict[str, str] = {}

    def curie(uri: str) -> str:
        start = _PREFIX.findall(uri)[0]
        return f"{prefixes.setdefault(start, f'ns{len(prefixes) + 1}')}:{uri[len(start) :]}"

    rows = zip(left, right, scores, strict=True)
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
