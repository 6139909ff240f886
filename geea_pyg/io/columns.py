"""What the name of a column says about it."""

import re
from collections.abc import Sequence
from functools import lru_cache

from geea_pyg.io.reading import local_name

# Where a table says of which type an entity is, the attribute is called this.
TYPE = "rdf:type"

_IDS = {"id", "uri", "iri", "uuid", "guid", "uid", "pk", "identifier", "oid", "rowid"}
_KEY_WORDS = _IDS | {"key", "no", "nr", "num", "number", "nummer", "numero", "code", "ref", "sku", "fk", "url"}
_GLUED_KEY = re.compile(r"(?!.*(?:[aeiou]id|alid|olid|luid|brid|grid|drid|apid|umid|qid)$).+(?:id|nr|nummer)|userid")
# Numbers and codes of these are values, even where none repeats.
_NO_KEYS = {"phone", "telephone", "tel", "telefon", "mobile", "fax", "house", "haus", "street", "flat", "zip", "post"}
_NO_KEYS |= {"postal", "area", "of", "track", "page", "image", "photo", "telefonnummer", "hausnummer"}
# Identifiers that other sources share, and that are therefore evidence.
_PUBLIC = {"isbn", "issn", "doi", "ean", "gtin", "upc", "ssn", "soc", "social", "vat", "tax", "orcid", "lei", "vin"}
_PUBLIC |= {"iban", "passport", "national", "nhs", "duns", "imdb", "wikidata", "url", "serial", "model", "part"}
NAME_WORDS = {
    "name",
    "title",
    "label",
    "nom",
    "nombre",
    "nome",
    "naam",
    "titel",
    "titre",
    "nazwa",
    "имя",
    "名称",
    "姓名",
}
_MEASURE_WORDS = {"year", "date", "dob", "born", "age", "price", "amount", "total", "count", "weight", "length", "time"}
_MEASURE_WORDS |= {"population", "score", "quantity", "size", "lat", "lon", "latitude", "longitude", "postcode", "plz"}
_COLUMN_WORDS = NAME_WORDS | _MEASURE_WORDS | {"first", "last", "surname", "firstname", "lastname", "description"}
_COLUMN_WORDS |= {"forename", "given", "family", "place", "salary", "income", "revenue", "value", "gender", "sex"}
_COLUMN_WORDS |= {"address", "street", "city", "town", "country", "email", "phone", "zip", "company", "category"}
_COLUMN_WORDS |= {"vorname", "nachname", "ort", "stadt", "firma", "prénom", "ville", "adresse", "apellido", "ciudad"}

_END_WORDS = (
    ("head", "tail"),
    ("subject", "object"),
    ("source", "target"),
    ("src", "dst"),
    ("source", "destination"),
    ("src", "dest"),
    ("node1", "node2"),
    ("entity1", "entity2"),
    ("id1", "id2"),
    ("from", "to"),
    ("start", "end"),
    ("h", "t"),
    ("s", "o"),
    ("u", "v"),
)
# Records have such columns too.
COMMON_ENDS = {"from", "start", "h", "s", "u"}
_RELATION_WORDS = ("relation", "predicate", "relationship", "rel", "edge", "interaction", "property", "verb", "r", "p")
_FILLERS = ("id", "uri", "iri", "node", "entity", "vertex", "key", "name", "label")


@lru_cache(4096)
def words(name: str) -> tuple[str, ...]:
    """The words of a name in lower case: ``("artist", "id")`` for ``ArtistID``.

    Args:
        name: A column's or table's name.
    """
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", local_name(name[:200]))
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


def is_id(name: str) -> bool:
    """Whether a name says ``id`` and nothing else.

    Args:
        name: A column's name.
    """
    return len(words(name)) == 1 and words(name)[0] in _IDS


def is_key_name(name: str) -> bool:
    """Whether a name is that of a key, such as ``customer_id``, ``member no`` or ``ISBN``.

    Args:
        name: A column's name.
    """
    parts = words(name)
    if not parts or _NO_KEYS & set(parts):
        return False
    return parts[-1] in _KEY_WORDS or parts[0] in ("id", "fk") or bool(_GLUED_KEY.fullmatch(parts[-1]))


def is_public_key(name: str) -> bool:
    """Whether a name is that of an identifier which other sources share, such as an ISBN.

    Args:
        name: A column's name.
    """
    return bool(_PUBLIC & set(words(name)))


def is_index(name: str) -> bool:
    """Whether a name is one that programs give to row numbers.

    Args:
        name: A column's name.
    """
    return bool(re.fullmatch(r"|#|unnamed: ?0(\.\d)?|index|__index_level_0__|row([ _]?(no|nr|number))?", name.lower()))


def is_column_name(text: str) -> bool:
    """Whether a cell reads like the name of a column.

    Args:
        text: The cell.
    """
    parts = words(text)
    if not 0 < len(parts) <= 3 or "/" in text:
        return False
    is_known = parts[-1] in _COLUMN_WORDS and (len(parts) == 1 or parts[-1] in NAME_WORDS or text.islower())
    return is_known or (is_key_name(text) and (parts[-1] in _KEY_WORDS or text.islower()))


def names_a_value(name: str) -> bool:
    """Whether a name says that the column describes its records, however unique its cells are.

    Args:
        name: A column's name.
    """
    return is_column_name(name) or is_public_key(name) or name.isdecimal() or bool(_NO_KEYS & set(words(name)))


@lru_cache(4096)
def subject_of(name: str) -> tuple[str, ...]:
    """What a key or table is about, without plural endings, so that ``category_id`` and ``Categories`` agree.

    Args:
        name: A column's or table's name.
    """
    parts = [word for word in words(name) if word not in _KEY_WORDS | {"tbl", "dim", "dbo", "public"}]
    parts[-1:] = [re.sub(r"(?<=...)(id|nr|nummer)$", "", word) for word in parts[-1:]]
    return tuple(re.sub(r"(?<=..)(ie|[esy])+$", "", word.replace("people", "person")) for word in parts)


def _find(names: Sequence[str], word: str, fillers: Sequence[str] = _FILLERS) -> int | None:
    """The column that is called ``word``, or else ``word_id`` and the like."""
    spelled = ["".join(words(name)) for name in names]
    forms = [word, *(word + filler for filler in fillers), word + "nodeid", word + "entityid"]
    return next((spelled.index(form) for form in forms if form in spelled), None)


def end_columns(names: Sequence[str]) -> tuple[int, int, str] | None:
    """The columns of an edge's two ends, and the word for the first, if a header names them.

    Args:
        names: The header.
    """
    for first, second in _END_WORDS:
        if (head := _find(names, first)) is not None and (tail := _find(names, second)) is not None:
            return head, tail, first
    return None


def relation_column(names: Sequence[str], *, loosely: bool = False) -> int | None:
    """The column that names the relation.

    Args:
        names: The header, or the keys of edges' data.
        loosely: These are known to be edges, so ``label`` and ``type`` count too.
    """
    candidates = [*_RELATION_WORDS[:2], *(["label", "labele", "type", "kind"] * loosely), *_RELATION_WORDS[2:]]
    found = (_find(names, word, ("type", *_FILLERS) if len(word) > 1 else ()) for word in candidates)
    return next((at for at in found if at is not None), None)


def attribute_columns(names: Sequence[str]) -> list[int] | None:
    """The columns of the entity, the attribute and its value, if a header names these and no others.

    Args:
        names: The header.
    """
    roles = (
        ("entity", "subject", "head", "id", "node"),
        ("attribute", "attr", "key", "property", "predicate", "field"),
    )
    found = [
        next((at for word in role if (at := _find(names, word)) is not None), -1)
        for role in (*roles, ("value", "literal"))
    ]
    return found if sorted(found) == [at for at, name in enumerate(names) if not is_index(name)] else None
