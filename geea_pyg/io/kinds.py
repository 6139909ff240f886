"""Telling edges, attribute triples and records apart, by a table's header and content."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io import columns
from geea_pyg.io.exports import export_shapes, is_export_header
from geea_pyg.io.layout import NUMBER, body, is_header, without_titles
from geea_pyg.io.reading import Reading
from geea_pyg.io.shapes import Edges, Records, Shape, Values
from geea_pyg.io.table import Table

_ATTRIBUTE_FILE = re.compile(r"(?<![a-z])attr(s|ibs?|ibutes?)?(triples)?(?![a-z])")
_NO_NAME = re.compile(r"\w?|\d+|(col(umn)?|field|v|x)[ _]?\d+", re.IGNORECASE)
_DATE = r"^(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?|\d\d?:\d\d(:\d\d)?)$"
_DIRECTIONS = {"directed", "undirected", "mixed", ""}
# With fewer rows, the content says little.
_FEW, _SOME = 4, 10


def holds_attributes(table: Table) -> bool:
    """Whether a table is called ``attrs``, ``attr_triples_1`` or the like.

    Args:
        table: The table.
    """
    return bool(_ATTRIBUTE_FILE.search(table.name.lower()))


def understand(table: Table, reading: Reading) -> list[Shape]:
    """What a table holds. One that could be read in two ways is refused.

    Args:
        table: A table as it was read, and not empty.
        reading: The options and notes.
    """
    table = without_titles(table, reading)
    first = table.names or table.sample[0]
    if is_export_header(first):
        return export_shapes(body(table, reading))
    if table.names is None:
        header = reading.options.header
        # --no-header is meant for the other graph's triples where this table plainly names its key.
        names_key = any(columns.is_key_name(cell) and columns.is_column_name(cell) for cell in first)
        if header is None or (not header and names_key):
            header = is_header(table.sample)
        if not (_guess_header(table, reading) if header is None else header):
            return [_unnamed(table, reading)]
    table = body(table, reading)
    if table.cells.is_empty():
        return []
    index = int(columns.is_index(first[0]))
    names = (table.names or ())[index:]
    says_nothing = all(map(_NO_NAME.fullmatch, names)) and not columns.end_columns(names)  # Such as 0, 1, 2.
    if len(names) == 3 and says_nothing and reading.table != "records":
        cells = table.cells.filter(pl.col("column") >= index).with_columns(pl.col("column") - index)
        return [_unnamed(replace(table, cells=cells, names=None), reading)]
    return [_named(table, reading)]


def _overlap(first: pl.Series, second: pl.Series) -> float:
    """The share of the smaller set of values that is in the other."""
    first, second = first.drop_nulls().unique(), second.drop_nulls().unique()
    return int(first.is_in(second.implode()).sum()) / max(min(len(first), len(second)), 1)


def _variety(column: pl.Series) -> float:
    return column.n_unique() / max(len(column), 1)


def _is_graph(table: Table) -> bool:
    """Whether the first and the last of two or three columns name the same things, with few relations between."""
    has_few_relations = table.width == 2 or len(table.lines) < _SOME or _variety(table.column(1)) <= 0.5
    return has_few_relations and _overlap(table.column(0), table.column(table.width - 1)) >= 0.2


def _is_like_the_rest(table: Table) -> bool:
    """Whether a cell of the first row comes again anywhere below, or all hold digits as their columns mostly do."""
    cells = [table.column(at) for at in range(table.width)]
    ends = pl.concat([cells[0][1:], cells[-1][1:]])
    recurs = any(x[0] in (x[1:] if 0 < at < table.width - 1 else ends) for at, x in enumerate(cells) if x[0])
    return recurs or all(has[0] and 2 * has.sum() > len(has) for has in (x.str.contains(r"\d") for x in cells))


def _guess_header(table: Table, reading: Reading) -> bool:
    """For a first row that is neither like a header nor like the other rows."""
    size, first = len(table.lines), table.sample[0]
    if reading.table or (holds_attributes(table) and table.width >= 3):
        return reading.table == "records"
    if table.width > 3:
        return True
    if table.width > 1 and size >= _SOME and _is_like_the_rest(table):
        return False
    if table.width == 1:
        if " " not in first[0] and 2 * sum(" " in row[0] for row in table.sample) >= len(table.sample):
            return True
    elif size < _FEW or _is_graph(table):
        if size < _SOME:
            return table.width == 2 and not _is_graph(table)
    elif table.width == 2 or (size >= _SOME and max(_variety(table.column(at)) for at in (0, 1)) > 0.5):
        return True
    raise table.error(
        table.lines[0],
        f"cannot tell whether {', '.join(first)!r:.80} is a header or data; say --header or --no-header, "
        "or name the columns plainly, such as head, relation, tail or id, name",
    )


def _unnamed(table: Table, reading: Reading) -> Shape:
    width, line = max(at + 1 for at, cell in enumerate(table.sample[0]) if cell), table.lines[0]
    if reading.table == "attributes" or (holds_attributes(table) and reading.table != "records"):
        return Values(table)
    numbered = replace(table, names=tuple(f"column {at + 1}" for at in range(table.width)))
    usual = sorted(max(at + 1 for at, cell in enumerate(row) if cell) for row in table.sample)[len(table.sample) // 2]
    width = 3 if 3 in (width, usual) else usual
    if reading.table == "triples":
        return Edges(table, 0, None, 1) if width == 2 else Edges(numbered if width > 3 else table, 0, 1, 2)
    if reading.table == "records" or width == 1 or (reading.options.header is False and width > 3):
        return Records(numbered)
    remedy = "add a header, or say --table triples, or --table records --no-header"
    first, second, third = (table.column(at) for at in range(3))
    if width > 3:
        if _variety(first) < 1 and _variety(second) <= 0.6 and _overlap(first, third) >= 0.5:
            return Edges(numbered, 0, 1, 2)
        raise table.error(
            line, f"the first of these {width} columns' rows looks like data, not like a header; {remedy}"
        )
    if width == 2:
        if _overlap(first, second) < 0.2:
            raise table.error(line, f"two columns without a header may be edges or records; {remedy}")
        return Edges(table, 0, None, 1)
    if _overlap(first, third) < 0.2 and len(first) > _FEW:
        if _overlap(first, second) >= 0.5 and _variety(second) * len(second) > 2:
            if third.str.contains(f"^({NUMBER.pattern})$").all() and third.str.contains(".", literal=True).any():
                return Edges(replace(table, names=("head", "tail", "weight")), 0, None, 1)
            if len(first) >= _SOME and not second.str.contains(r"^\d+$").all():
                remedy = "add the header head, tail, relation, or say --table triples if the relation is in the middle"
                raise table.error(line, f"the second column seems to hold entities, not relations; {remedy}")
        elif _variety(first) == 1 and _variety(second) >= 0.8:
            raise table.error(line, f"this looks like records: no id repeats, and hardly a relation does; {remedy}")
    return Edges(table, 0, 1, 2)


def _named(table: Table, reading: Reading) -> Shape:
    names, forced = table.names or (), reading.table
    if forced == "records" or table.references:
        return Records(table)
    used = [at for at, name in enumerate(names) if not (columns.is_index(name) and (at == 0 or name))]
    ends, roles = columns.end_columns(names), columns.attribute_columns(names)
    if forced == "attributes" or (
        holds_attributes(table) and len(used) == 3 and (ends or roles or not _has_key(table))
    ):
        if len(used) < 3:
            raise InputError("attribute triples need three columns: entity, attribute and value", table.path)
        return Values(table, *(roles or ([ends[0], *set(used[:3]) - set(ends[:2]), ends[1]] if ends else used))[:3])
    if roles and not (columns.is_id(names[roles[0]]) and _variety(table.column(roles[1])) > 0.5 and _has_key(table)):
        is_graph = forced or _overlap(table.column(roles[0]), table.column(roles[2])) >= 0.5
        return (
            Edges(table, roles[0], roles[1], roles[2])
            if is_graph and not table.column(roles[2]).has_nulls()
            else Values(table, *roles)
        )
    if ends:
        edges = _edges(table, ends[0], ends[1], reading)
        if forced or _are_edges(edges, ends[2]):
            return edges
    elif not forced and _lacks_an_end(names):
        message = "triples need the columns head, relation and tail; name them so, or say --table records"
        raise InputError(message, table.path)
    elif forced and len(used) < 2:
        raise InputError("triples need three columns, or two for edges without a relation", table.path)
    elif len(used) == 2 and (forced or (_variety(table.column(used[0])) < 1 and _pairs_entities(table, used))):
        return Edges(table, used[0], None, used[1])
    elif len(used) > 2 and (forced or _are_triples(table, used)):
        return Edges(table, used[0], used[1], used[2], unused=tuple(set(range(len(names))) - set(used)))
    elif table.width == 3 and _could_be_triples(table):
        raise InputError(
            f"{', '.join(names)} may be records or triples; say --table records or --table triples "
            "(or --left-table, --right-table)",
            table.path,
        )
    return Records(table)


def _lacks_an_end(names: Sequence[str]) -> bool:
    plain = [name.lower() for name in names]
    names_one = plain[0] == "relation" or bool({"head", "tail"} & set(plain))
    return "relation" in plain and names_one and not (len(plain) > 2 and plain[1] == "relation")


def _could_be_triples(table: Table) -> bool:
    """As under the header drug, action, protein: things that recur, with a few words between them."""
    if len(table.lines) < _SOME or any(map(columns.is_column_name, table.names or ())):
        return False
    first, second, third = (_variety(table.column(at)) for at in range(3))
    return second <= 0.2 and second < min(first, third) and first < 0.8


def _has_key(table: Table) -> bool:
    named = (at for at, name in enumerate(table.names or ()) if columns.is_key_name(name))
    return any(_variety(table.column(at)) == 1 for at in named)


def _pairs_entities(table: Table, used: Sequence[int]) -> bool:
    subjects = {columns.subject_of((table.names or ())[at]) for at in used}
    is_named = any(columns.is_column_name((table.names or ())[at]) for at in used)
    return (len(subjects) == 1 or not is_named) and _overlap(*map(table.column, used)) >= 0.5


def _are_triples(table: Table, used: Sequence[int]) -> bool:
    """For three columns in the usual order, under a header that does not name the ends."""
    names = [(table.names or ())[at] for at in used]
    if columns.relation_column(names[:3]) == 1:
        is_graph = _overlap(table.column(used[0]), table.column(used[2])) >= 0.2
        return is_graph or (len(used) == 3 and not _has_key(table) and not columns.is_column_name(names[2]))
    return table.width == 3 and not any(map(columns.is_column_name, names[::2])) and _is_graph(table)


def _edges(table: Table, head: int, tail: int, reading: Reading) -> Edges:
    names = ["" if at in (head, tail) else name for at, name in enumerate(table.names or ())]
    unused = [at for at, name in enumerate(table.names or ()) if columns.is_id(name) or columns.is_index(name)]
    # Gephi's Type says whether an edge is directed, and its Label may be there but empty.
    vague = [at for at in range(len(names)) if {row[at].lower() for row in table.sample} <= _DIRECTIONS]
    vague = [at for at in vague if names[at] and table.column(at).str.to_lowercase().is_in(list(_DIRECTIONS)).all()]
    names = ["" if at in vague or at in unused else name for at, name in enumerate(names)]
    chosen = reading.select("relation_key", filter(None, names), table.name)
    relation = names.index(chosen[0]) if chosen else columns.relation_column(names, loosely=True)
    if relation is None and table.width == 3 and (head, tail) == (0, 2) and names[1]:
        relation = 1
    return Edges(table, head, relation, tail, unused=(*unused, *vague))


def _are_edges(edges: Edges, word: str) -> bool:
    """Records too may have a source and a target, or run from one date to another."""
    table, names = edges.table, edges.table.names or ()
    heads, tails = table.column(edges.head), table.column(edges.tail)
    if heads.count() and heads.str.contains(_DATE).all():
        return False
    others = [name for at, name in enumerate(names) if at not in (edges.head, edges.tail, edges.relation)]
    has_id = any(columns.is_key_name(name) and _variety(table.column(names.index(name))) == 1 for name in others)
    has_name = any(columns.NAME_WORDS & set(columns.words(name)) for name in others)
    is_plain = word in ("head", "node1") or columns.relation_column(names) is not None
    is_gephi = any(not columns.is_id(names[at]) and not columns.is_index(names[at]) for at in edges.unused)
    if is_plain or is_gephi:
        return True
    if word in columns.COMMON_ENDS:
        spells_ids = columns.is_key_name(names[edges.head]) or "node" in columns.words(names[edges.head])
        are_years = pl.concat([heads, tails]).str.contains(r"^(1\d|20)\d\d$").all()
        return spells_ids or not (word == "start" or are_years or has_id or has_name)
    if not (has_id or has_name) or _overlap(heads, tails) >= 0.2 or (edges.relation is not None and not has_name):
        return True
    raise InputError(
        f"has the columns {names[edges.head]!r} and {names[edges.tail]!r} like edges, but also an id or a name like "
        "records; say --table triples or --table records (or --left-table, --right-table)",
        table.path,
    )
