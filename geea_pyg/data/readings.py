"""One spelling for each number, date and text, so that equal values meet however they were typed."""

import polars as pl

from geea_pyg.data.text import words

_DATE_FORMATS = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%B-%Y", "%B-%d-%Y", "%Y-%B-%d")
_TIME = r"[t ]\d\d?:\d\d.*$|z$|\+\d\d:\d\d$"
_DECIMAL_POINT = r"^[-+]?(?:(?:0|[1-9]\d{0,2}(?:[, ']\d{3})+|[1-9]\d{0,14})(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,2})?$"
_DECIMAL_COMMA = r"^[-+]?(?:0|[1-9]\d{0,2}(?:[. ']\d{3})+|[1-9]\d{0,14})(?:,\d+)?$"


def read_values(folded: pl.Series) -> pl.DataFrame:
    """Per text: its ``exact`` readings, its ``rough`` ones (a year, two digits), and whether it ``is_text``.

    ``03/04/1999`` and ``1,250`` have two readings each.

    >>> read_values(pl.Series(["1 sept 1999", "1.5e3", "o'neil, jo"]))["exact"].to_list()
    [['19990901'], ['1500'], ['oneiljo']]
    """
    text = pl.col("text")
    digits = text.str.replace_all(r"^[$€£¥] ?| ?[$€£¥%]$", "")
    numbers = [
        pl.when(digits.str.contains(_DECIMAL_POINT)).then(digits.str.replace_all("[, ']", "")),
        pl.when(digits.str.contains(_DECIMAL_COMMA)).then(digits.str.replace_all("[. ']", "").str.replace(",", ".")),
    ]
    day = text.str.replace(_TIME, "").str.replace(r"(\d)(st|nd|rd|th)\b", "$1").str.replace(r"\bsept\b", "sep")
    day = day.str.strip_prefix("+").str.replace_all("[ ,./-]+", "-")
    frame = pl.DataFrame({"text": folded, "joined": words(folded).list.join("")}).with_row_index()
    parsed = frame.filter(text.str.contains(r"\d") & (text.str.len_bytes() < 40))
    parsed = parsed.with_columns(day=pl.when(text.str.contains(r"\d{4}")).then(day))
    dates = [pl.col("day").str.to_date(form, strict=False) for form in _DATE_FORMATS]
    parsed = parsed.select(
        "index",
        numbers=pl.concat_list(n.cast(pl.Float64, strict=False) for n in numbers).list.drop_nulls(),
        dates=pl.concat_list(dates).list.drop_nulls(),
    )
    item = pl.element()
    number, date = pl.col("numbers").list, pl.col("dates").list
    is_year = item.is_between(1000, 2100) & (item == item.round())
    parsed = parsed.select(
        "index",
        exact=pl.concat_list(number.eval(_spell(item)), date.eval(item.dt.strftime("%Y%m%d"))),
        rough=pl.concat_list(
            number.eval(_spell(pl.when(is_year).then(item).otherwise(item.round_sig_figs(2)))),
            date.eval(item.dt.year().cast(pl.String)),
        ),
    )
    frame = frame.join(parsed.filter(pl.col("exact").list.len() > 0), on="index", how="left", maintain_order="left")
    whole = pl.concat_list(pl.when(pl.col("joined") != "").then("joined")).list.drop_nulls()
    return frame.select(
        exact=pl.col("exact").list.unique().fill_null(whole),
        rough=pl.col("rough").list.unique().fill_null([]),
        is_text=pl.col("exact").is_null(),
    )


def _spell(number: pl.Expr) -> pl.Expr:
    return number.cast(pl.String).str.strip_suffix(".0")
