"""Phone numbers, as their national digits."""

from collections import Counter
from contextlib import suppress

import polars as pl

from geea_pyg.data.readings.kinds import Kind, as_readings

_SHAPE = r"^(?:tel:? ?)?\+?[\d(][\d ().\-/]{5,20}\d(?: ?(?:x|ext\.?) ?\d{1,5})?$"
# What a number with thousands marks or a range of years does not have.
_PUNCTUATION = r"^(?:tel|\+\d+[ (.\-]\d.*\d{2}|\+[1-9]\d{9,14}$)|\(\d+\)|^\d{3}[-./ ]\d{3}[-. ]\d{4}|^0\d+[ \-/.]\d"


def read_phones(items: pl.DataFrame) -> pl.DataFrame:
    """In the columns that hold mostly phone numbers. Those without a country are from the commonest one."""
    text = pl.col("text")
    is_phone = text.str.contains(_SHAPE) & text.str.count_matches(r"\d").is_between(7, 17)
    rows = items.with_columns(is_phone=is_phone, is_plain=~text.str.contains(_PUNCTUATION))
    is_column = ((pl.col("is_phone") & ~pl.col("is_plain")).sum().over("column") / pl.col("column_size")) > 0.2
    rows = rows.filter(pl.col("is_phone") & is_column)
    texts = rows["text"].str.replace(r" ?(?:x|ext).*", "").str.replace(r"^00", "+")
    if texts.str.contains("+", literal=True).any():
        texts = pl.Series(_national(texts.to_list()), dtype=pl.String)
    rows = rows.with_columns(digits=texts.str.replace_all(r"\D", "").str.strip_chars_start("0"))
    return as_readings(rows, Kind.NUMBER, pl.col("digits"), pl.col("digits").cast(pl.Float64, strict=False))


def _national(texts: list[str]) -> list[str]:
    import phonenumbers

    def parse(text: str, region: str | None) -> phonenumbers.PhoneNumber | None:
        with suppress(phonenumbers.NumberParseException):
            return phonenumbers.parse(text, region)
        return None

    sample = (parse(text, None) for text in [text for text in texts if "+" in text][:1000])
    countries = Counter(number.country_code or 0 for number in sample if number)
    region = phonenumbers.region_code_for_country_code(max(countries, key=countries.__getitem__, default=0))
    return [str(number.national_number) if (number := parse(text, region)) else text for text in texts]
