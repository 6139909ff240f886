"""``geea inspect``, which reads without torch."""

import json as json_module
from collections.abc import Mapping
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
        left: A graph as a file or a folder of files; alone, a benchmark folder.
        right: The other graph.
        links: Known links: a table (left id, right id), owl:sameAs, SSSOM or Alignment RDF/XML.
        json: Print JSON.
        options: How to read the files.
    """
    pair = geea_pyg.io.read_pair(left, right, links, options)
    if json:
        print(json_module.dumps(pair.counts() | {"notes": pair.notes}, indent=2))
    else:
        print_counts(pair.counts())
        print("", *pair.notes, sep="\n")


def print_counts(counts: Mapping[str, Any]) -> None:
    """Print the two graphs' sizes side by side.

    Args:
        counts: What ``counts()`` of a pair gives.
    """
    print(f"{'':<18}{'left':>10}{'right':>10}")
    for name, number in counts["left"].items():
        print(f"{name.replace('_', ' '):<18}{number:>10}{counts['right'][name]:>10}")
    print(f"{'links':<18}{counts['links']:>20}")
