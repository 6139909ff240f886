"""Which words of one text the other does not account for, allowing for typos, abbreviations and spacing."""

from functools import cache

import numpy as np
import polars as pl
from cleanco.termdata import terms_by_type
from rapidfuzz.distance import OSA, LCSseq
from rapidfuzz.process import cpdist

from geea_pyg.matching.channels.values.vocabulary import words_of

_MOST_WORDS = 24
# Like a number, these tell two of a kind apart.
_NUMBERING = r"\d|^(?:jr|sr|jnr|snr|junior|senior)$"
_CODE, _MEASURE, _NEARLY = r"\S*\d\S*", r"^\d{1,4}[a-z]{0,3}$", 0.55
_FILLERS = ["of", "the", "and", "de", "la", "le", "du", "des", "der", "und", "et"]
_SIDES = ("left", "right"), ("right", "left")


def edit_distances(left: pl.Series, right: pl.Series) -> np.ndarray:
    """Up to 3; swapping two neighbouring letters is one edit."""
    return cpdist(left.to_list(), right.to_list(), scorer=OSA.distance, score_cutoff=2, dtype=np.int32)


def word_rarities(texts: pl.Series) -> pl.DataFrame:
    """Each ``word`` of the texts, and its ``rarity`` from 0 to 1."""
    words = texts.to_frame("text").select(word=words_of(pl.col("text")).list.unique()).explode("word")
    rarity = ((len(texts) + 5) / pl.col("len").clip(2)).log() / np.log((len(texts) + 5) / 2)
    return words.group_by("word").len().select("word", rarity=rarity.cast(pl.Float32))


def learn_synonyms(owners: pl.Series, texts: pl.Series) -> pl.DataFrame:
    """The ``word`` and ``word_right`` that tell apart two otherwise equal names of one owner, for several owners."""
    words = words_of(pl.col("text")).list.set_difference(_FILLERS)
    names = pl.DataFrame({"owner": owners, "text": texts}).filter(pl.col("owner").is_duplicated())
    names = names.select("owner", words=words).filter(pl.col("words").list.len().is_between(2, 8))
    own, other = pl.col("words").list, pl.col("words_right").list
    both = names.join(names, on="owner").select(
        "owner", word=own.set_difference("words_right"), word_right=other.set_difference("words")
    )
    both = both.filter(pl.all_horizontal(pl.col("word", "word_right").list.len() == 1)).explode("word", "word_right")
    both = both.filter(~pl.any_horizontal(pl.col("word", "word_right").str.contains(_NUMBERING))).unique()
    return both.group_by("word", "word_right").len().filter(pl.col("len") > 1).drop("len")


def conflicting_codes(left: pl.Series, right: pl.Series) -> np.ndarray:
    """Which pairs of texts hold two codes that nearly agree, as the models of one series do, and none that agrees."""
    code, other = pl.col("code"), pl.col("code_right")
    sides = [
        texts.str.replace_all("-", "", literal=True)
        .str.extract_all(_CODE)
        .alias("code")
        .to_frame()
        .with_row_index("pair")
        .explode("code")
        .filter((code.str.len_bytes() >= 4) & ~code.str.contains(_MEASURE))
        for texts in (left, right)
    ]
    both = sides[0].join(sides[1], on="pair")
    agrees = code.str.contains(other, literal=True) | other.str.contains(code, literal=True)
    both = both.filter(~agrees.any().over("pair"))
    alike = cpdist(both["code"].to_list(), both["code_right"].to_list(), scorer=LCSseq.normalized_similarity)
    return np.isin(np.arange(len(left)), both["pair"].to_numpy()[alike >= _NEARLY])


def compare_words(left: pl.Series, right: pl.Series, rarities: pl.DataFrame, synonyms: pl.DataFrame) -> pl.DataFrame:
    """Every word of each pair of plain texts.

    Returns:
        ``pair``, ``is_left``, ``word``, its ``rarity``, whether it ``is_number``, whether the other text has it too
        (``is_shared``), and whether it has nothing like it (``is_extra``).
    """
    texts = pl.DataFrame({"left": left, "right": right}).with_row_index("pair")
    texts = texts.with_columns(words_of(pl.col("left", "right")).list.head(_MOST_WORDS))
    word = pl.col("word")
    sides = [
        texts.select("pair", word=own, other=pl.col(other).list.join(""), last=pl.col(own).list.last())
        .explode("word")
        .with_columns(is_left=own == "left", is_number=word.str.contains(_NUMBERING))
        for own, other in _SIDES
    ]
    rows = pl.concat(sides).with_columns(is_shared=pl.col("is_left").n_unique().over("pair", "word") > 1)
    rows = rows.with_row_index("row")
    rest = rows.filter(~pl.col("is_shared"))
    is_run = (word.str.len_bytes() >= 4) & ~word.str.contains(r"^\d+$")
    is_run &= pl.col("other").str.contains(word, literal=True)
    is_legal_form = (word == pl.col("last")) & word.is_in(_legal_forms()) & (pl.len().over("pair", "is_left") == 1)
    explained = pl.concat(
        [
            rest.filter(is_run | is_legal_form | word.is_in(_FILLERS))["row"],
            _variants(rest, synonyms),
            _as_a_whole(rest),
        ]
    )
    rows = rows.with_columns(is_extra=~pl.col("is_shared") & ~pl.col("row").is_in(explained.implode()))
    rows = rows.join(rarities, on="word", how="left", maintain_order="left")
    return rows.select("pair", "is_left", "word", pl.col("rarity").fill_null(1), "is_number", "is_shared", "is_extra")


def _variants(rest: pl.DataFrame, synonyms: pl.DataFrame) -> pl.Series:
    """The rows of words that are a typo, an abbreviation, a synonym or a part of one of the other's."""
    columns = "pair", "row", "word", "is_number"
    both = rest.filter("is_left").select(columns).join(rest.filter(~pl.col("is_left")).select(columns), on="pair")
    known = both.join(synonyms, on=["word", "word_right"])
    a, b = pl.col("word"), pl.col("word_right")
    is_shorter = a.str.len_chars() <= b.str.len_chars()
    short, long = pl.col("short"), pl.col("long")
    both = both.with_columns(
        short=pl.when(is_shorter).then(a).otherwise(b),
        long=pl.when(is_shorter).then(b).otherwise(a),
        short_row=pl.when(is_shorter).then("row").otherwise("row_right"),
        has_number=pl.col("is_number") | pl.col("is_number_right"),
    )
    size, long_size = short.str.len_chars(), long.str.len_chars()
    # The 64 of 64gb, or the ps of pslx350h; but not the 64 of 640.
    runs = long.str.extract_all(r"\d+|\D+")
    is_part = pl.col("has_number") & (
        runs.list.contains(short) | (long.str.starts_with(short) & ~short.str.contains(r"\d"))
    )
    parts = both.filter("has_number").filter(is_part)["short_row"]
    same_start = short.str.head(1) == long.str.head(1)
    both = both.filter(~pl.col("has_number") & (same_start | ((long_size - size <= 2) & (long_size >= 4))))
    edits = edit_distances(both["short"], both["long"])
    common = cpdist(both["short"].to_list(), both["long"].to_list(), scorer=LCSseq.similarity, dtype=np.int32)
    is_typo = pl.lit(edits) <= (long_size >= 4).cast(pl.Int32) + (size >= 7).cast(pl.Int32)
    is_abbreviation = same_start & (pl.lit(common) == size) & ((size <= 4) | long.str.starts_with(short))
    is_stem = (size >= 6) & long.str.starts_with(short.str.head(pl.max_horizontal(size.cast(pl.Int64) - 2, 5)))
    found = both.filter(is_typo | is_abbreviation | is_stem)
    return pl.concat([parts, known["row"], known["row_right"], found["row"], found["row_right"]])


def _as_a_whole(rest: pl.DataFrame) -> pl.Series:
    """The rows of the pairs whose remaining words are the other's when run together, or an acronym of them."""
    word = pl.col("word")
    sides = [
        rest.filter(pl.col("is_left") == is_left)
        .with_columns(initial=word.str.head(1))
        .group_by("pair")
        .agg(text=word.str.join(""), initials=pl.col("initial").str.join(""), has_number=pl.col("is_number").any())
        for is_left in (True, False)
    ]
    both, text, other = sides[0].join(sides[1], on="pair"), pl.col("text"), pl.col("text_right")
    size = text.str.len_chars().cast(pl.Int32)
    near = both.filter(~(pl.col("has_number") | pl.col("has_number_right")) & (size >= 5))
    near = near.filter((size - other.str.len_chars()).abs() <= 1)
    near = near.filter(edit_distances(near["text"], near["text_right"]) <= 1)
    same = both.filter((text == other) | (text == pl.col("initials_right")) | (other == pl.col("initials")))
    return rest.filter(pl.col("pair").is_in(pl.concat([same["pair"], near["pair"]]).implode()))["row"]


@cache
def _legal_forms() -> list[str]:
    """Two letters could be anything, such as a state."""
    terms = {term.replace(".", "") for terms in terms_by_type.values() for term in terms}
    return sorted(term for term in terms if len(term) > 2 and term.isalpha())
