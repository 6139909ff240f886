"""Gathering what the files of one graph say, and making one graph of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import polars as pl

from geea_pyg.errors import InputError
from geea_pyg.io.reading import Reading, local_name
from geea_pyg.io.tables import ATTRIBUTES, QUALIFIERS, TRIPLES, GraphTables, TableSchema

SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"
EQUALITIES = {SAME_AS, f"<{SAME_AS}>", "owl:sameAs", "http://www.w3.org/2004/02/skos/core#exactMatch"}
UNLABELLED = "related to"
_TYPE_WORDS = {"type", "a", "class", "kind", "p31", "instance of", "instance_of", "instanceof", "is a", "is_a", "isa"}
_ODD_SPACE = r"[[\p{Z}\p{Cf}]--[ ]]"
_INVISIBLE = {"\xa0": " ", "\u202f": " ", "\u200b": "", "\ufeff": ""}

Rows = pl.DataFrame | Sequence[Sequence[object]]


def as_it_looks(ids: pl.Expr) -> pl.Expr:
    """One spelling for ids that no eye tells apart.

    Args:
        ids: A column of ids.
    """
    plain = ids.str.replace_many(_INVISIBLE).str.strip_chars()
    return pl.when(ids.str.contains(_ODD_SPACE)).then(plain).otherwise(ids).str.normalize("NFC")


def _frame(rows: Rows, schema: pl.Schema) -> pl.DataFrame:
    if isinstance(rows, pl.DataFrame):
        return rows.select(*schema).cast(schema)
    return pl.DataFrame(dict(zip(schema, zip(*rows, strict=True), strict=True)) if rows else None, schema)


@dataclass
class Facts:
    """What the files of one graph have given so far.

    Args:
        reading: The options and notes.
    """

    reading: Reading
    blanks: set[str] = field(default_factory=set, init=False)
    schema: list[TableSchema] = field(default_factory=list, init=False)
    _triples: list[pl.DataFrame] = field(default_factory=lambda: [TRIPLES.to_frame()], init=False)
    _qualifiers: list[pl.DataFrame] = field(default_factory=lambda: [QUALIFIERS.to_frame()], init=False)
    _attributes: list[pl.DataFrame] = field(default_factory=lambda: [ATTRIBUTES.to_frame()], init=False)
    _entities: list[pl.Series] = field(default_factory=list, init=False)
    _has_row_numbers: bool = field(default=False, init=False)

    def add_triples(self, triples: Rows, qualifiers: Rows = ()) -> None:
        """Add edges.

        Args:
            triples: Head, relation and tail.
            qualifiers: Statement, key and value, where the statement is a position in ``triples``.
        """
        before = sum(map(len, self._triples))
        self._triples.append(_frame(triples, TRIPLES))
        self._qualifiers.append(_frame(qualifiers, QUALIFIERS).with_columns(pl.col("statement") + before))

    def add_attributes(self, attributes: Rows) -> None:
        """Add values.

        Args:
            attributes: Entity, key and value.
        """
        self._attributes.append(_frame(attributes, ATTRIBUTES))

    def add_entities(self, ids: pl.Series | Collection[str], *, numbered: bool = False) -> None:
        """Add entities, which need have no facts.

        Args:
            ids: Their ids.
            numbered: The ids are row numbers that we gave them.
        """
        self._entities.append(ids if isinstance(ids, pl.Series) else pl.Series(list(ids), dtype=pl.String))
        self._has_row_numbers |= numbered

    def mentioned(self) -> pl.Series:
        """The ids so far."""
        return _ids(pl.concat(self._triples), pl.concat(self._attributes), self._entities)

    def build(self, source: object, *, clean: bool = False) -> GraphTables:
        """The graph, without exact repeats.

        Args:
            source: What to call it in messages.
            clean: Hold ``owl:sameAs`` out, merge ids that look the same, and apply the options that select.
        """
        triples = pl.concat(self._triples).with_row_index("statement").cast({"statement": pl.Int64})
        attributes, qualifiers, entities = pl.concat(self._attributes), pl.concat(self._qualifiers), self._entities
        equalities = []
        if clean:
            triples, attributes = self._without_ignored(triples, "relation"), self._without_ignored(attributes, "key")
            qualifiers, is_equality = self._without_ignored(qualifiers, "key"), pl.col("relation").is_in(EQUALITIES)
            equalities, triples = (
                triples.filter(is_equality).select("head", "tail").rows(),
                triples.filter(~is_equality),
            )
        ids = _ids(triples, attributes, entities)
        if clean and (merged := _lookalikes(pl.concat([ids, triples["relation"].unique()]).unique())):
            triples = triples.with_columns(pl.col(*TRIPLES).replace(merged))
            attributes, ids = attributes.with_columns(pl.col("entity").replace(merged)), ids.replace(merged).unique()
            self.reading.notes.append(
                f"merged {len(merged)} ids with others that look the same, such as {min(merged)!a}"
            )
        if clean and len(alike := _near_twins(triples)):
            example = " and ".join(map(repr, alike[0].head(2)))
            self.reading.notes.append(f"{len(alike)} ids have near twins, such as {example}; these stay apart")
        if ids.is_empty():
            raise InputError("the graph is empty; give triples or records", source)
        given = len(triples) + len(attributes)
        statements, qualifiers = _distinct_statements(triples, qualifiers)
        attributes = _distinct_values(attributes)
        if repeats := given - len(statements) - len(attributes):
            self.reading.notes.append(f"{getattr(source, 'name', source)}: dropped {repeats} exact repeats")
        triples = statements.select(*TRIPLES).unique() if len(qualifiers) else statements.select(*TRIPLES)
        wanted = self._of_wanted_types(triples, attributes) if clean else None
        table = (
            ids.sort()
            .to_frame("id")
            .with_columns(
                blank=pl.col("id").is_in(pl.Series(list(self.blanks), dtype=pl.String).implode()),
                wanted=True if wanted is None else pl.col("id").is_in(wanted.implode()),
            )
        )
        return GraphTables(
            table, triples, attributes, qualifiers, equalities, tuple(self.schema), self._has_row_numbers
        )

    def _without_ignored(self, rows: pl.DataFrame, column: str) -> pl.DataFrame:
        if not self.reading.wishes("ignore"):
            return rows
        return rows.filter(~pl.col(column).is_in(self.reading.select("ignore", rows[column].unique().sort())))

    def _of_wanted_types(self, triples: pl.DataFrame, attributes: pl.DataFrame) -> pl.Series | None:
        """None where all entities are wanted."""
        if not self.reading.wishes("only_type"):
            return None
        rows = pl.concat([triples.rename(dict(zip(TRIPLES, ATTRIBUTES, strict=True))), attributes])
        keys = [key for key in rows["key"].unique() if local_name(key).lower() in _TYPE_WORDS]
        types = rows.filter(pl.col("key").is_in(keys))
        tables = [table.name for table in self.schema] if len(self.schema) == 1 else []
        chosen = self.reading.select("only_type", [*types["value"].unique().sort(), *tables])
        if set(chosen) & set(tables) or (types.is_empty() and not chosen):
            return None
        wanted = types.filter(pl.col("value").is_in(chosen))["entity"].unique()
        if wanted.is_empty():
            known = ", ".join(map(local_name, types["value"].unique().sort()[:30]))
            raise InputError(
                f"--only-type matches no type of one graph, which has {known}; "
                "name one of them, with --left-only-type and --right-only-type if the graphs' types differ"
            )
        self.reading.notes.append(f"only {len(wanted)} entities, those of type {', '.join(chosen)}, can be linked")
        return wanted


def _ids(triples: pl.DataFrame, attributes: pl.DataFrame, entities: Sequence[pl.Series]) -> pl.Series:
    owners = attributes["entity"].filter(attributes["entity"].ne_missing(attributes["entity"].shift()))
    return pl.concat([triples["head"], triples["tail"], owners, *entities]).unique()


def _lookalikes(names: pl.Series) -> dict[str, str]:
    """For ids that differ from another only in Unicode form or invisible characters, their plain spelling."""
    odd = names.filter(names.str.contains(r"[^\x00-\x7f]")).to_frame("name")
    odd = odd.with_columns(plain=as_it_looks(pl.col("name"))).filter(pl.col("name") != pl.col("plain"))
    if odd.is_empty():
        return {}
    return dict(odd.filter(pl.col("plain").is_duplicated() | pl.col("plain").is_in(names.implode())).iter_rows())


def _near_twins(triples: pl.DataFrame) -> pl.Series:
    """Groups of typed names that differ only in case, width or a closing dot. In IRIs and codes, that is meant."""
    ends = pl.concat([triples["head"], triples["tail"]])
    names = ends.filter(~ends.str.contains(r"[\d:/]")).unique().sort().to_frame("name")
    plain = pl.col("name").str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".").alias("plain")
    return names.group_by(plain).agg("name").filter(pl.col("name").list.len() > 1).sort("plain")["name"]


def _distinct_values(attributes: pl.DataFrame) -> pl.DataFrame:
    # Hashes show that no row repeats far faster than comparing the texts does.
    return attributes if attributes.hash_rows().n_unique() == len(attributes) else attributes.unique()


def _distinct_statements(triples: pl.DataFrame, qualifiers: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A triple with other qualifiers is another statement. They are numbered by content, not by the rows' order."""
    qualifiers = qualifiers.unique().sort("statement", "key", "value")
    content = qualifiers.group_by("statement").agg(content=pl.concat_str("key", "value", separator="\0").str.join("\0"))
    statements = triples.join(content, "statement", "left").unique([*TRIPLES, "content"])
    numbered = statements.drop_nulls("content").sort(*TRIPLES, "content").with_row_index("number")
    qualifiers = numbered.join(qualifiers, "statement").with_columns(statement=pl.col("number").cast(pl.Int64))
    return statements, qualifiers.select(*TRIPLES, *QUALIFIERS).sort(*QUALIFIERS)
