"""Values that stand for no value."""

import polars as pl

from geea_pyg.data.readings.kinds import Kind

_WORDS = (
    "unknown|unk|n/?a|n\\.a\\.?|#n/a|none|null|nil|nan|nat|missing|undefined|unspecified|unavailable|tb[acd]|"
    "untitled|blank|empty|xxx+|no ?(name|data|value|e?-?mail|phone|address)|"
    "not (available|applicable|known|given|provided|specified|stated|set)|unbekannt|inconnue?|desconocid[oa]"
)
_PLACEHOLDER = "|".join(
    [
        rf"^[\[(<]?({_WORDS})[\])>.]?$",
        r"^[^\p{L}\p{N}]*$",
        r"^(none|no|na|null|unknown|no-?e?mail|no-?reply|nobody|test)@",
        r"^\+\d{1,2}$",
        r"^(\+\d+ ?)?(\W*0){5,}\W*$",
        r"^(\W*9){7,}$",
        r"^point ?\(0(\.0*)? 0(\.0*)?\)$",
    ]
)
# The first or last day that databases and spreadsheets can hold.
_DEFAULT_DATES = ["00010101", "17530101", "18991230", "18991231", "19000101", "99991231"]
_LEAST_REPEATS, _TIMES_THE_USUAL = 5, 4


def is_placeholder(text: pl.Expr) -> pl.Expr:
    """Whether a text in lower case says only that the value is missing."""
    return text.str.contains(_PLACEHOLDER)


def without_defaults(values: pl.DataFrame) -> pl.DataFrame:
    """Drop default dates, and any date, code or email address that fills a column of otherwise distinct ones."""
    count, kind = pl.col("count"), pl.col("kind")
    is_specific = (kind == Kind.DATE) | (kind == Kind.POINT) | pl.col("plain").str.contains(r"^\d{7,}$")
    is_specific |= pl.col("text").str.contains(r"^\S+@\S+$")
    is_filler = (count >= _LEAST_REPEATS) & (count > _TIMES_THE_USUAL * count.quantile(0.98, "lower").over("column"))
    is_filler &= is_specific & ((count == 1).mean().over("column") > 0.9)
    return values.filter(~(is_filler | ((kind == Kind.DATE) & pl.col("plain").is_in(_DEFAULT_DATES))))
