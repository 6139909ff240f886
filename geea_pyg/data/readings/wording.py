"""Text as plain words: one script, no accents, and numerals as digits."""

import polars as pl
from anyascii import anyascii
from roman import toRoman

from geea_pyg.data.readings.kinds import Kind, as_readings

_IDEOGRAPHIC = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー"
_CARDINALS = "one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_NUMERALS = {word: str(n) for words in (_CARDINALS, _ORDINALS) for n, word in enumerate(words.split(), 1)}
_NUMERALS |= {toRoman(n).lower(): str(n) for n in range(2, 40) if len(toRoman(n)) > 1}
# A lone letter is a numeral only at the end of some words, or after a word that numbers things.
_LONE = r"(\b(?:type|part|phase|stage|class|grade|vol|volume|book|episode|factor|nerve|layer|lobule) )@\b|(\w\w\w )@$"


def read_wording(items: pl.DataFrame) -> pl.DataFrame:
    """Words apart by spaces, and the parts of a code such as ``PS-LX350`` by hyphens.

    Romanised Chinese, Japanese and Korean has many homonyms, so it is used only if one graph mostly lacks the script.
    """
    text = pl.col("text")
    shares = items.group_by("side").agg(text.str.contains(f"[{_IDEOGRAPHIC}]").mean())["text"].to_list() or [0]
    kept = "" if max(shares) > 5 * min(shares) else _IDEOGRAPHIC
    plain = text.str.replace_all(r"(\d)\.0\b", "$1").str.replace_all(r"\b[-/.'’]\b", "_")  # noqa: RUF001
    rows = items.with_columns(plain.str.replace_all(r"[^\p{L}\p{N}\p{M}_]+", " "))
    is_foreign = rows["text"].str.contains(rf"[^\x00-\x7f{kept}]")
    foreign = rows.filter(is_foreign)
    runs = foreign["text"].str.extract_all(f"[{kept}]+|[^{kept}]+" if kept else ".+")
    romanised = runs.list.eval(
        pl.when(pl.element().str.contains(f"[{kept}]") if kept else False)
        .then(pl.element())
        .otherwise(pl.element().map_batches(_romanise, pl.String, is_elementwise=True))
    )
    rows = pl.concat([rows.filter(~is_foreign), foreign.with_columns(text=romanised.list.join(""))])
    plain = text.str.replace_all(r"\b_+|_+\b", "").str.replace_all("_", "-").str.strip_chars()
    for letter, number in (("i", 1), ("v", 5), ("x", 10)):
        plain = plain.str.replace_all(_LONE.replace("@", letter), f"${{1}}${{2}}{number}")
    plain = plain.str.replace_all(r"\b0*(\d+)(?:st|nd|rd|th)?\b", "$1")
    plain = plain.str.extract_all(r"\S+").list.eval(pl.element().replace(_NUMERALS)).list.join(" ")
    return as_readings(rows, Kind.TEXT, plain).filter(pl.col("plain") != "")


def _romanise(texts: pl.Series) -> pl.Series:
    latin = pl.Series([anyascii(text) for text in texts], dtype=pl.String)
    return latin.str.to_lowercase().str.replace_all(r"[^a-z0-9_ ]", "")
