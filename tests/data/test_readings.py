import datetime
import random

import polars as pl
import pytest

from geea_pyg.data.readings import Kind, read_cells
from geea_pyg.data.text import lexical_forms


def read(*columns, keys=("a", "b")):
    """Per column and cell, the set of its readings. The columns are of the left and the right graph in turn."""
    rows = [
        (at % 2, row, at // 2, text)
        for at, texts in enumerate(columns)
        for row, text in enumerate(lexical_forms(texts))
    ]
    found = read_cells(pl.DataFrame(rows, ["side", "entity", "key", "text"], orient="row"), [keys, keys])
    readings = [[set() for _ in texts] for texts in columns]
    for side, row, key, plain in found.select("side", "entity", "key", "plain").iter_rows():
        readings[2 * key + side][row].add(plain.replace(" ", "").replace("-", "") if plain[0] != "-" else plain)
    return readings


@pytest.mark.parametrize(
    "spellings",
    [
        ["1999-09-21", "21.09.1999", "9/21/1999", "Sept. 21st, 1999", "21 September 1999", "19990921", "21SEP1999"],
        ['"1999-09-21"^^<http://www.w3.org/2001/XMLSchema#date>', "+1999-09-21T00:00:00Z", "1999/9/21", "21-Sep-99"],
        ["1975-08-01", "1er août 1975", "1. August 1975", "1 de agosto de 1975", "1975年8月1日", "1975년 8월 1일"],
        ["1975-03-02", "2 марта 1975", "2. März 1975", "2 Marz 1975", "Sunday, 2 March 1975"],
        ["1234.5", "1,234.50", "1.234,5", "1 234,5", "$1,234.50", '"1.2345E3"', "1234,50 €", "EUR 1234.5"],
        ["212/288-0033", "(212) 288 0033", "2122880033"],
        ["4711", "004711", "4711.0"],
        ["3:19", "199", "0:03:19"],
        ["Lud&#228;scher", "LUDÄSCHER", '"Ludascher"@de', " Luda\u0308scher. "],
        ["Олег Жуков", "Oleg Zhukov"],
        ["Søren Łoś", "Soren Los"],
        ["Harbour Lights IV", "Harbour Lights 4", "harbour lights: four", "Harbour Lights 04"],
        ["type I collagen", "Type 1 collagen"],
        ["POINT(10.75 59.91)", "59.91, 10.75", "<http://www.opengis.net/def/crs/OGC/1.3/CRS84> Point(10.750 59.910)"],
    ],
)
def test_spellings_of_one_value_share_a_reading(spellings):
    assert set.intersection(*(cells[0] for cells in read(*([text] for text in spellings), keys="abcd")))


def test_different_values_share_none():
    values = ["-5", "5", "3.5", "35", str(2**60), str(2**60 + 1), "1999-01-02", "1999-02-01", "I Robot", "1 Robot"]
    readings = [reading for cell in read(values)[0] for reading in cell]
    assert len(readings) == len(set(readings)) == len(values)


@pytest.mark.parametrize(
    ("others", "expected"),
    [(["25/12/2001"], {"20010403"}), (["12/25/2001"], {"20010304"}), (["1/2/2001"], {"20010403", "20010304"})],
)
def test_the_column_decides_the_order_of_day_and_month(others, expected):
    assert read(["03/04/2001", *others])[0][0] == expected


@pytest.mark.parametrize(("others", "expected"), [(["2,5"], {"1.25"}), (["2.5"], {"1250"}), ([], {"1.25", "1250"})])
def test_the_column_decides_the_decimal_mark(others, expected):
    assert read(["1,250", *others])[0][0] == expected


@pytest.mark.parametrize(
    "spell", [lambda day: f"{day:%m/%d/%y}", lambda day: str((day - datetime.date(1899, 12, 30)).days)]
)
def test_short_years_and_day_numbers_meet_the_other_graphs_dates(spell):
    rng = random.Random(0)
    days = [datetime.date(1925, 1, 1) + datetime.timedelta(rng.randrange(36000)) for _ in range(60)]
    left, right = read(list(map(str, days)), list(map(spell, days)))
    assert left == right == [{f"{day:%Y%m%d}"} for day in days]


def test_postcodes_are_no_day_numbers_and_versions_no_dates():
    codes = [str(20000 + 311 * n) for n in range(60)]
    days = [f"19{40 + n}-05-17" for n in range(60)]
    assert read(days, codes)[1] == [{code} for code in codes]
    assert read(["1.2.10", "alpha", "beta"])[0][0] == {"1210"}


def test_phone_numbers_lose_their_country_and_trunk_prefix():
    left, right = read(["020 7946 0018", "0161 496 0102"], ["+44 20 7946 0018", "0044 161 4960102"])
    assert left == right == [{"2079460018"}, {"1614960102"}]


def test_a_cell_may_hold_several_values():
    cells = ["5550101234, 5550107777", "Oslo | Bergen", "ann@example.org; n/a", "deletion (3;21)"]
    assert list(map(len, read(cells)[0])) == [2, 2, 1, 1]


@pytest.mark.parametrize(
    "text",
    ["unknown", "N/A", "(none)", "?", "--", "1900-01-01", "1/1/1900", "0000-00-00", "000-000-0000", "none@x.org"],
)
def test_a_placeholder_is_no_value(text):
    assert read([text, "Nonesuch", "0"])[0] == [set(), {"nonesuch"}, {"0"}]


def test_a_date_that_fills_the_gaps_of_a_column_is_no_value():
    days = [f"19{year}-{month:02}-11" for year in range(50, 70) for month in range(1, 6)]
    (cells,) = read(days + ["1970-01-01"] * 12)
    assert all(cells[:100])
    assert not any(cells[100:])


def test_two_columns_make_a_point():
    rows = [(0, 0, 0, "10.75"), (0, 0, 1, "59.91"), (1, 0, 0, "POINT (10.75 59.91)")]
    found = read_cells(pl.DataFrame(rows, ["side", "entity", "key", "text"], orient="row"), [["Lng", "Lat"], ["at"]])
    assert found.select("kind", "x", "y").rows() == [(Kind.POINT, 59.91, 10.75)] * 2


def test_chinese_is_romanised_only_against_another_script():
    assert read(["北京"], ["Beijing"]) == [[{"beijing"}]] * 2
    assert read(["山西"], ["陕西"]) == [[{"山西"}], [{"陕西"}]]
