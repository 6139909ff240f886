"""Whole runs with default settings on generated tables whose look-alikes must not be linked."""

import csv
import random
from datetime import date, timedelta

import polars as pl
import pytest

from geea_pyg import align, load_pair

TRUE, ALIKE, ALONE = 200, 50, 40
rng = random.Random()


def word(syllables=3):
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(syllables)).title()


def day(first=1935):
    return (date(first, 1, 1) + timedelta(rng.randrange(9000))).isoformat()


def patient():
    home = f"{rng.randint(1, 90)} {word()} Lane"
    return {"given": word(), "family": word(4), "dob": day(), "home": home, "card": f"K{rng.randrange(10**7):07}"}


def tenant():
    return {
        "holder": f"{word()} {word(4)}",
        "premises": f"Flat {rng.randint(1, 9)}, {rng.randint(10, 90)} {word()} Row",
    }


def game():
    return {"title": f"{word()} of {word()}", "studio": word(), "published": day(1995)}


def drill():
    return {"article": f"{word(2)} {word()} cordless drill {rng.choice([12, 18])}V", "maker": word()}


def town():
    return {"name": word(4), "lat": f"{rng.uniform(-50, 60):.4f}", "lon": f"{rng.uniform(-120, 120):.4f}"}


def changed(row, *keys):
    other = patient() | town()
    return row, row | {key: other[key] for key in keys}


def suffixed(row, key, left, right):
    return row | {key: row[key] + left}, row | {key: row[key] + right}


def next_door(row):
    other = row["premises"].replace("Flat ", "Flat 1")
    return row, {"holder": f"{word()} {row['holder'].split()[1]}", "premises": other}


def variant(row):
    size = row["article"][-3:]
    return row, row | {"article": row["article"].replace(size, "36V")}


KINDS = {
    "relatives at one address": (patient, lambda row: changed(row, "given", "dob", "card")),
    "Sr and Jr": (tenant, lambda row: suffixed(row, "holder", " Sr", " Jr")),
    "namesakes born apart": (patient, lambda row: changed(row, "dob", "home", "card")),
    "a conflicting identifier": (patient, lambda row: changed(row, "card")),
    "flats": (tenant, next_door),
    "sequels": (game, lambda row: suffixed(row, "title", "", rng.choice([" 2", " II", " 3"]))),
    "parts": (game, lambda row: suffixed(row, "title", " Part One", " Part Two")),
    "numbered subtypes": (
        lambda: {"label": f"{word()} {word(4)} syndrome"},
        lambda row: suffixed(row, "label", " type 1", " type 2"),
    ),
    "product variants": (drill, variant),
    "distant towns of one name": (town, lambda row: changed(row, "lat", "lon")),
}


def tables(kind):
    """The ids of true links start with t, those of look-alikes with x. One true link in ten has a typo."""
    rng.seed(0)
    invent, alike = KINDS[kind]
    rows = []
    for n in range(TRUE):
        row = invent()
        key, text = next(iter(row.items()))
        rows.append((f"t{n}", row, row | {key: text[:3] + text[4:]} if n % 10 == 0 else row))
    rows += [(f"x{n}", *alike(invent())) for n in range(ALIKE)] + [(f"y{n}", invent(), invent()) for n in range(ALONE)]
    return [pl.DataFrame([{"id": row[0], **row[side]} for row in rows]) for side in (1, 2)]


def count(result, start):
    return sum(link.left == link.right and link.left.startswith(start) for link in result.links)


@pytest.mark.parametrize("kind", KINDS)
def test_look_alikes_are_not_linked(kind):
    result = align(load_pair(*tables(kind)))
    assert count(result, "t") >= 0.95 * TRUE
    assert count(result, "t") >= 0.97 * len(result.links)


@pytest.mark.parametrize("kind", ["relatives at one address", "product variants"])
def test_seeds_do_not_let_them_in(kind):
    result = align(load_pair(*tables(kind), [(f"t{n}", f"t{n}") for n in range(100)]))
    assert count(result, "t") >= 0.95 * (TRUE - 100)
    assert count(result, "t") >= 0.95 * len(result.links)


@pytest.fixture(scope="module")
def cards(tmp_path_factory):
    result = align(load_pair(*tables("a conflicting identifier")))
    result.save(folder := tmp_path_factory.mktemp("run"))
    with (folder / "review.tsv").open(encoding="utf-8", newline="") as file:
        return result, list(csv.DictReader(file, delimiter="\t"))


def answered(rows, write):
    review = write("review.csv", "answer,left,right\n" + "".join(f"{a},{x['left']},{x['right']}\n" for a, x in rows))
    return align(load_pair(*tables("a conflicting identifier"), review=review))


def test_the_run_says_what_it_holds_back_and_why(cards):
    result, questions = cards
    pattern = result.run["look_alikes"][0]
    assert (pattern["differences"], pattern["pairs"]) == ("card differs", pytest.approx(ALIKE, abs=3))
    assert f"{pattern['pairs']} where card differs" in str(result)
    assert (questions[0]["asked_as"], questions[0]["left"][0]) == ("pattern", "x")
    why = result.explain("x0", "x0")
    assert (why.status, [value.left[0] for value in why.values_against]) == ("not accepted", ["card"])
    assert "look-alike: card differs" in why.notes_against[0]


def test_one_answer_moves_the_whole_pattern(cards, write):
    yes, no = (answered([(answer, cards[1][0])], write) for answer in ("yes", "no"))
    assert count(yes, "x") >= 0.9 * ALIKE
    assert count(no, "x") == 0
    assert count(no, "t") >= count(cards[0], "t")


def test_an_answered_audit_gives_an_interval_without_seeds(cards, write):
    audit = [row for row in cards[1] if row["asked_as"] == "audit"]
    result = answered([("no" if n < 2 else "yes", row) for n, row in enumerate(audit)], write)
    found = result.run["estimates"]["audit"]
    assert cards[0].run["estimates"]["audit"] is None
    assert (found["answered"], found["right"]) == (len(audit), len(audit) - 2)
    assert found["precision"]["low"] < 1 - 2 / len(audit) < found["precision"]["high"] < 1
    assert f"Audit: {len(audit) - 2} of {len(audit)} random links were right" in str(result)


def test_explain_names_the_replaced_size():
    why = align(load_pair(*tables("product variants"))).explain("x0", "x0")
    assert "36" in why.values_against[0].detail
