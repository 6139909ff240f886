"""What a user can say to override the readers' rules. Outside ``io`` so that it imports without torch."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read tables. Whatever is left out is decided per file, and the load notes say how.

    Args:
        table: Read graph tables as triples or as records.
        header: Whether triple tables start with a header.
        links_header: Whether the links table starts with a header.
        separator: The column separator.
        encoding: The text encoding, if it is not UTF-8, UTF-16 or cp1252.
        drop_unknown_links: Drop links that name an unknown entity instead of stopping.
    """

    table: Literal["triples", "records"] | None = None
    header: bool | None = None
    links_header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    drop_unknown_links: bool = False
