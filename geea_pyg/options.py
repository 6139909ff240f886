"""What a user can say to override the readers' rules. Outside ``io`` so that ``geea --help`` imports no reader."""

from dataclasses import dataclass, fields
from typing import Literal

TableKind = Literal["triples", "records", "attributes"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read files. Whatever is left out is decided per file, and the load notes say how.

    Args:
        id: The column that holds the records' ids; rows that share one are one entity. May be repeated.
        left_id: The same, for the left graph only.
        right_id: The same, for the right graph only.
        ignore: A column or predicate to leave out. May be repeated.
        left_ignore: The same, for the left graph only.
        right_ignore: The same, for the right graph only.
        only_type: Link only entities of this type, class or table. The others are still evidence. May be repeated.
        left_only_type: The same, for the left graph only.
        right_only_type: The same, for the right graph only.
        table: Read graph tables as triples, as records, or as attribute triples.
        left_table: The same, for the left graph only.
        right_table: The same, for the right graph only.
        header: Whether graph tables start with a header.
        links_header: Whether the links table starts with a header.
        shared_keys: Take rows with the same id in different tables of one graph for one entity.
        separator: The column separator.
        encoding: The text encoding.
        drop_unknown_links: Drop links that name an unknown entity instead of stopping.
        skip_bad_lines: Skip the broken lines of tables, JSON Lines, N-Triples and N-Quads instead of stopping.
        relation_key: The column or edge attribute that names the relation.
        seed_same_ids: Take ids that occur in both graphs as seeds.
        seed_same_as: Take the owl:sameAs statements inside the graphs as seeds.
    """

    id: tuple[str, ...] = ()
    left_id: tuple[str, ...] = ()
    right_id: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    left_ignore: tuple[str, ...] = ()
    right_ignore: tuple[str, ...] = ()
    only_type: tuple[str, ...] = ()
    left_only_type: tuple[str, ...] = ()
    right_only_type: tuple[str, ...] = ()
    table: TableKind | None = None
    left_table: TableKind | None = None
    right_table: TableKind | None = None
    header: bool | None = None
    links_header: bool | None = None
    shared_keys: bool = False
    separator: str | None = None
    encoding: str | None = None
    drop_unknown_links: bool = False
    skip_bad_lines: bool = False
    relation_key: str | None = None
    seed_same_ids: bool = False
    seed_same_as: bool = False

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self) if field.default == ()):
            names = getattr(self, name)  # One name need not be wrapped in a tuple.
            object.__setattr__(self, name, (names,) if isinstance(names, str) else tuple(names))
