"""``geea inspect``, which reads without torch."""

import json as json_module
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import geea_pyg
from geea_pyg.cli.parameters import Flag, Reading


def inspect(
    left: Path,
    right: Path | None = None,
    /,
    *,
    links: Path | None = None,
    json: Flag = False,
    options: Reading = None,
) -> None:
    """Show what is read from two graphs, or from one benchmark folder.

    Args:
        left: A graph as a file, or a folder or zip file of files; alone, a benchmark folder.
        right: The other graph.
        links: Known links: a table (left id, right id), owl:sameAs, SSSOM or Alignment RDF/XML.
        json: Print JSON.
        options: How to read the files.
    """
    pair = geea_pyg.io.read_pair(left, right, links, options)
    graphs = {"left": pair.left, "right": pair.right}
    if json:
        schema = {side: [table._asdict() for table in graph.schema] for side, graph in graphs.items()}
        samples = {side: graph.samples() for side, graph in graphs.items()}
        print(json_module.dumps(pair.counts() | {"notes": pair.notes, "schema": schema, "samples": samples}, indent=2))
        return
    print_counts(pair.counts())
    print("", *map(_printable, pair.notes), sep="\n")
    for side, graph in graphs.items():
        print(f"\nThe {side} graph", *map(_printable, _describe(graph)), sep="\n")


def _describe(graph: "geea_pyg.io.GraphTables") -> Iterator[str]:
    for table in graph.schema:
        yield f"  table {table.name}: {table.rows} rows, " + (f"keyed by {table.id}" if table.id else "each an edge")
        yield from [f"    values: {', '.join(table.columns):.200}"] * bool(table.columns)
        yield from (f"    {column} --> {target}" for column, target in table.references.items())
    for entity, facts in graph.samples().items():
        yield f"  entity {entity:.200}"
        for key, value, is_edge in facts:
            yield f"    {key:.80} --> {value:.80}" if is_edge else f"    {key:.80}: {value:.80}".removesuffix(": ")


def _printable(text: str) -> str:
    """A file's line breaks and control codes must not act on the terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def print_counts(counts: Mapping[str, Any]) -> None:
    """Print the two graphs' sizes side by side.

    Args:
        counts: What ``counts()`` of a pair gives.
    """
    print(f"{'':<18}{'left':>10}{'right':>10}")
    for name, number in counts["left"].items():
        print(f"{name.replace('_', ' '):<18}{number:>10}{counts['right'][name]:>10}")
    print(f"{'links':<18}{counts['links']:>20}")
