"""The three things that a table can hold, each with the columns that matter."""

from dataclasses import dataclass

from geea_pyg.io.table import Table


@dataclass(frozen=True)
class Edges:
    """A row for each edge. The other columns are its qualifiers.

    Args:
        table: The rows.
        head: The column of the first end.
        relation: The column of the relation, if there is one.
        tail: The column of the second end.
        spaces: For each end, the group of ids that it is from, where an export names them.
        unused: Columns that are no qualifiers.
    """

    table: Table
    head: int
    relation: int | None
    tail: int
    spaces: tuple[str, str] = ("", "")
    unused: tuple[int, ...] = ()


@dataclass(frozen=True)
class Values:
    """A row for each value of an attribute.

    Args:
        table: The rows.
        entity: The column of the entity.
        key: The column of the attribute.
        value: The column of the value.
    """

    table: Table
    entity: int = 0
    key: int = 1
    value: int = 2


@dataclass(frozen=True)
class Records:
    """A row for each entity.

    Args:
        table: The rows, with names.
        space: The group of ids that its keys are from, where an export names one.
    """

    table: Table
    space: str = ""


Shape = Edges | Values | Records
