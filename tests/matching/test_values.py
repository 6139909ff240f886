"""Which keys correspond, how a field compares, and which words of a text are left over."""

import random
from datetime import date, timedelta

import polars as pl
import pytest
import torch

from geea_pyg import KGPair, Task
from geea_pyg.data import Candidates, build_graph
from geea_pyg.matching import KnownLinks, ValueChannel
from geea_pyg.matching.channels.values.words import compare_words, learn_synonyms, word_rarities
from geea_pyg.run import Level

COUNT = 120
ODD = {
    "equal": ("ship", "Marlin Tarbert", "Marlin Tarbert", Level.EQUAL),
    "typo": ("ship", "Pelican Dunmore", "Pelican Dunmroe", Level.TYPO),
    "extends": ("ship", "Osprey Kilbride", "Osprey Kilbride Express", Level.EXTENDS),
    "reworded": ("ship", "Gannet Lochinver", "Gannet Stromness", Level.REWORDED),
    "replaced": ("ship", "Puffin Eriskay", "Walrus Hamnavoe", Level.REPLACED),
    "date written otherwise": ("launched", "1961-03-24", "24 March 1961", Level.EQUAL),
    "date a digit off": ("launched", "1961-03-24", "24 March 1967", Level.SLIP),
    "another date": ("launched", "1961-03-24", "17 June 1988", Level.REPLACED),
    "code a digit off": ("hull", "HX48213", "HX48218", Level.SLIP),
    "another code": ("hull", "HX48213", "HX90577", Level.REPLACED),
    "converted": ("metres", "100.0", "328.1", Level.CLOSE),
    "not converted": ("metres", "100.0", "100.0", Level.REPLACED),
    "near": ("berth", "POINT(10.01 55.01)", "POINT(10.02 55.02)", Level.CLOSE),
    "far": ("berth", "POINT(10.01 55.01)", "POINT(14.02 51.02)", Level.REPLACED),
    "the same class": ("class", "ferry", "F", Level.EQUAL),
    "another class": ("class", "ferry", "T", Level.REPLACED),
    "missing": ("launched", "1961-03-24", None, None),
    "placeholder": ("ship", "unknown", "unknown", None),
    "placeholder date": ("launched", "1900-01-01", "1 January 1900", None),
}
RIGHT_KEY = {"ship": "vessel", "launched": "built", "hull": "reg", "metres": "feet", "berth": "at", "class": "type"}


@pytest.fixture(scope="module")
def ships():
    """Row n is the same ship on both sides. The rows after ``COUNT`` hold the one odd value each."""
    rng, left, right = random.Random(0), [], []
    for n in range(COUNT):
        name = " ".join("".join(rng.choices("aeioubdklmnrst", k=7)).title() for _ in range(2))
        day, metres = date(1950, 1, 1) + timedelta(rng.randrange(20_000)), rng.uniform(20, 300)
        hull, kind = f"HX{rng.randrange(10_000, 99_999)}", rng.choice(["ferry", "tanker", "yacht"])
        x, y = rng.uniform(-60, 60), rng.uniform(-60, 60)
        own = name, day.isoformat(), hull, f"{metres:.1f}", f"POINT({x:.3f} {y:.3f})", kind
        other = (
            name,
            f"{day:%d %B %Y}",
            hull,
            f"{metres * 3.281:.1f}",
            f"POINT({x + 0.01:.3f} {y:.3f})",
            kind[0].upper(),
        )
        left += [(n, *cell) for cell in zip(RIGHT_KEY, own, strict=True)] + [(n, "flag", rng.choice(["red", "blue"]))]
        right += [(n, *cell) for cell in zip(RIGHT_KEY.values(), other, strict=True)]
        right.append((n, "paint", rng.choice(["red", "blue"])))
    for n, (key, a, b, _) in enumerate(ODD.values(), COUNT):
        left.append((n, key, a))
        right.append((n, RIGHT_KEY[key], b) if b else (n, "paint", "red"))
    graphs = (build_graph([], [(f"{n:03}", key, value) for n, key, value in rows]) for rows in (left, right))
    task = Task.of(KGPair(*graphs, torch.arange(COUNT).repeat(2, 1)))
    channel = ValueChannel()
    channel.fit(task, KnownLinks(task.same, task.same[:, :0]))
    return channel, channel.bind(task)


def odd_pair(name):
    return Candidates.of(torch.full((2, 1), COUNT + list(ODD).index(name)))


def test_keys_correspond_if_they_agree_beyond_chance(ships):
    found = {(row.left, row.right): row for row in ships[0].correspondences()}
    assert all(found[key, RIGHT_KEY[key]].equal > 0.9 for key in ("ship", "launched", "hull"))
    assert ("flag", "paint") not in found


def test_each_field_gets_its_form(ships):
    fields = {field.keys[0]: field for field in ships[0].fields}
    assert {key: field.keys[1] for key, field in fields.items()} == RIGHT_KEY
    assert [fields[key].form for key in RIGHT_KEY] == ["text", "date", "code", "number", "point", "category"]
    assert fields["metres"].factor == pytest.approx(3.281, rel=0.01)
    assert set(fields["class"].codes) == {("ferry", "f"), ("tanker", "t"), ("yacht", "y")}


@pytest.mark.parametrize("name", ODD)
def test_values_compare_by_level(ships, name):
    level, pair = ODD[name][3], odd_pair(name)
    assert ships[1].explain(pair, pair).values["level"].to_list() == ([] if level is None else [level])


def test_a_replaced_value_speaks_against_a_pair_and_a_missing_one_does_not(ships):
    same, replaced, missing, placeholder = (
        float(ships[1].features(odd_pair(name)).prior)
        for name in ("date written otherwise", "another date", "missing", "placeholder date")
    )
    assert same > missing == placeholder == 0 > replaced


def test_a_replaced_value_is_a_conflict_and_a_typo_is_not(ships):
    def roles(name):
        return {(x.field, x.role) for x in ships[1].differences(odd_pair(name)) if x.differs.any()}

    assert roles("another code") == {("hull / reg", "conflict")}
    assert roles("code a digit off") == {("hull / reg", "slip")}
    assert roles("typo") == {("ship / vessel", "typo")}
    assert roles("missing") == roles("equal") == set()


@pytest.mark.parametrize(
    ("left", "right", "extra"),
    [
        ("harbour lights", "lights harbour", []),
        ("harbour lights", "harbuor lights", []),
        ("j marwick", "jonas marwick", []),
        ("mill street", "mill st", []),
        ("sea horse inn", "seahorse inn", []),
        ("northern rail union depot", "nru depot", []),
        ("brandt tools gmbh", "brandt tools", []),
        ("slate 64gb", "slate 64 gb", []),
        ("salt quay", "salt wharf", []),
        ("slate 64gb", "slate 640gb", ["640gb", "64gb"]),
        ("harbour lights", "harbour lights 2", ["2"]),
        ("tom marwick sr", "tom marwick jr", ["jr", "sr"]),
        ("anna marwick", "jonas marwick", ["anna", "jonas"]),
    ],
)
def test_the_words_that_one_text_has_alone(left, right, extra):
    synonyms = learn_synonyms(
        pl.Series([0, 0, 1, 1]), pl.Series(["north quay", "north wharf", "old quay", "old wharf"])
    )
    words = compare_words(pl.Series([left]), pl.Series([right]), word_rarities(pl.Series([left, right])), synonyms)
    assert len(words) == len(f"{left} {right}".split())
    assert sorted(words.filter("is_extra")["word"]) == extra
