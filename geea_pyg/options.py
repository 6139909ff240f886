"""What a user can say to override the readers' rules. Outside ``io`` so that it imports without torch."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read files. Whatever is left out is decided per file, and the load notes say how.

    Args:
        table: Read graph tables as triples or as records.
        header: Whether triple tables start with a header.
        links_header: Whether the links table starts with a header.
        separator: The column separator.
        encoding: The text encoding, if it is not UTF-8, UTF-16 or cp1252.
        drop_unknown_links: Drop links that name an unknown entity instead of stopping.
        skip_bad_lines: Skip the broken lines of N-Triples and N-Quads instead of stopping.
        relation_key: The edge attribute that names the relation, in GraphML, node-link JSON and NetworkX graphs.
        seed_same_ids: Take ids that occur in both graphs as seeds.
        seed_same_as: Take the owl:sameAs statements inside the graphs as seeds.
    """

    table: Literal["triples", "records"] | None = None
    header: bool | None = None
    links_header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    drop_unknown_links: bool = False
    skip_bad_lines: bool = False
    relation_key: str | None = None
    seed_same_ids: bool = False
    seed_same_as: bool = False
