"""Whole runs in which only a value that the two tables write differently tells namesakes apart."""

import random
from datetime import date, timedelta

import polars as pl
import pytest
from roman import toRoman

from geea_pyg import align, load_pair

SINGLE, NAMESAKES = 60, 60
MONTHS = [
    "janvier",
    "février",
    "mars",
    "avril",
    "mai",
    "juin",
    "juillet",
    "août",
    "septembre",
    "octobre",
    "novembre",
    "décembre",
]
CYRILLIC = str.maketrans("bdgklmnprstaeiou", "бдгклмнпрстаеиоу")
rng = random.Random()


def word():
    return "".join(rng.choice("bdgklmnprst") + rng.choice("aeiou") for _ in range(4))


def dated(spell):
    day = date(1970, 1, 1) + timedelta(rng.randrange(18_000))
    return {"opened": day.isoformat()}, {"opening date": spell(day)}


def phone(_):
    a, b, c = rng.randint(201, 989), rng.randint(201, 989), rng.randint(1000, 9999)
    return {"phone": f"({a}) {b}-{c}"}, {"tel": f"+1 {a}{b}{c}"}


def place(as_text):
    lat, lon = rng.uniform(-50, 60), rng.uniform(-120, 120)
    near = lat + rng.gauss(0, 0.002), lon + rng.gauss(0, 0.002)
    other = (
        {"geometry": "POINT({1:.5f} {0:.5f})".format(*near)} if as_text else {"latitude": near[0], "longitude": near[1]}
    )
    return {"lat": f"{lat:.3f}", "lon": f"{lon:.3f}"}, other


def number(left, right):
    x = 10 ** rng.uniform(3, 7)
    return {"output": left(x)}, {"yield": right(x)}


def text(left, right):
    a, b = word(), word()
    return {"owner": left(a, b)}, {"held by": right(a, b)}


SPELLINGS = {
    "two-digit years": lambda _: dated(lambda day: f"{day:%d.%m.%y}"),
    "French months": lambda _: dated(lambda day: f"{day.day} {MONTHS[day.month - 1]} {day.year}"),
    "CJK dates": lambda _: dated(lambda day: f"{day.year}年{day.month}月{day.day}日"),
    "day numbers": lambda _: dated(lambda day: str((day - date(1899, 12, 30)).days)),
    "day first": lambda _: dated(lambda day: f"{day:%d/%m/%Y}"),
    "month first": lambda _: dated(lambda day: f"{day:%m/%d/%Y}"),
    "phone numbers": phone,
    "zero padding": lambda _: number(lambda x: f"{x:.0f}", lambda x: f"{x:010.0f}"),
    "a factor": lambda _: number(lambda x: f"{x:.1f}", lambda x: f"{x * 2.2046:.1f}"),
    "drift": lambda _: number(lambda x: f"{x:.0f}", lambda x: f"{x * rng.uniform(0.995, 1.005):.0f}"),
    "Roman numerals": lambda n: ({"wing": f"Hall {n % 37 + 2}"}, {"part": f"Hall {toRoman(n % 37 + 2)}"}),
    "legal forms": lambda _: text(lambda a, _: f"{a} Limited", lambda a, _: f"{a} {rng.choice(['Ltd.', 'LTD', ''])}"),
    "Cyrillic": lambda _: text(lambda a, b: f"{a} {b}", lambda a, b: f"{a} {b}".translate(CYRILLIC)),
    "several values in a cell": lambda _: text(lambda a, b: f"{a}|{word()}|{b}", lambda a, b: f"{b}; {a}"),
    "coordinates in columns": lambda _: place(as_text=False),
    "coordinates as WKT": lambda _: place(as_text=True),
}


def link(values):
    """The run, and its numbers of right and of wrong links among the namesakes, of whom three share each name."""
    rng.seed(0)
    names = [f"{word()} Mill" for _ in range(SINGLE)] + [name for _ in range(NAMESAKES // 3) for name in [word()] * 3]
    rows = [[{"id": n, "name": name} | cells for cells in values(n)] for n, name in enumerate(names)]
    result = align(load_pair(*map(pl.DataFrame, map(list, zip(*rows, strict=True)))))
    found = [x.left == x.right for x in result.links if int(x.left) >= SINGLE]
    return result, found.count(True), found.count(False)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_value_is_recognised_as_people_write_it(spelling):
    result, right, wrong = link(SPELLINGS[spelling])
    assert right >= 0.9 * NAMESAKES
    assert wrong <= 1
    why = result.explain(SINGLE, SINGLE)
    assert why.values_against == []
    assert spelling == "legal forms" or {value.verdict for value in why.values_for} <= {"same", "close"}


@pytest.mark.parametrize("placeholder", ["unknown", "N/A", "1900-01-01", "000-000-0000"])
def test_a_shared_placeholder_is_no_evidence(placeholder):
    """Of three namesakes, another one on each side has it, and the rest have nothing."""

    def values(n):
        if n < SINGLE:
            return dated(str) if placeholder.startswith("19") else phone(n)
        keys = ("opened", "opening date") if placeholder.startswith("19") else ("phone", "tel")
        return [{key: placeholder if n % 3 == side else None} for side, key in enumerate(keys)]

    assert link(values)[1:] == (0, 0)
