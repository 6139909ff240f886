import csv
import random

import polars as pl
import pytest

from geea_pyg import Alignment, InputError, KGPair, align, demo_pair, load_pair
from geea_pyg.data import ATTRIBUTES, build_graph, to_networkx


def people(count=300, shared=150):
    """Two tables that spell everything differently. The last ``shared`` rows of one are the first of the other."""
    rng = random.Random(0)

    def word():
        return "".join(rng.choice("bdfgklmnprst") + rng.choice("aeiou") for _ in range(3))

    given = [word() for _ in range(20)]
    world = [
        (rng.choice(given), word(), rng.randrange(1930, 2000), rng.randint(1, 12), rng.randint(1, 28), rng.random())
        for _ in range(2 * count - shared)
    ]
    left = [
        (f"a{n}", f"{a} {b}", f"{y}-{m:02}-{d:02}", f"{9000 * x:,.2f}") for n, (a, b, y, m, d, x) in enumerate(world)
    ]
    right = [
        (f"b{n}", f"{b[: rng.choice([4, 6, 6])].upper()}, {a}", f"{d}.{m}.{y}", f"{9000 * x:.2f}".replace(".", ","))
        for n, (a, b, y, m, d, x) in enumerate(world)
    ]
    return (
        pl.DataFrame(left[:count], ["id", "person", "born", "owes"], orient="row"),
        pl.DataFrame(right[-count:], ["id", "who", "birthday", "debt"], orient="row"),
    )


@pytest.fixture(scope="module")
def records():
    return align(load_pair(*people()))


def test_records_link_by_values_alone(records):
    assert sum(link.left[1:] == link.right[1:] for link in records.links) >= 148
    assert len(records.links) <= 153
    assert "unvalidated" in str(records)
    assert {row[:2] for row in records.attributes} == {("person", "who"), ("born", "birthday"), ("owes", "debt")}


def test_explanations_cite_values(records):
    first, second = records.links[:2]
    assert {value.left[0] for value in records.explain(first.left).values_for} >= {"born", "owes"}
    assert {value.right[0] for value in records.explain(first.left, second.right).values_against} >= {
        "birthday",
        "debt",
    }


def test_tables_with_nobody_in_common_give_no_links():
    assert align(load_pair(*people(shared=0))).links == []


def test_unrelated_graphs_give_next_to_no_links_without_seeds():
    left, right = demo_pair(800, image_channels=0), demo_pair(800, image_channels=0, seed=1)
    assert len(align(KGPair(left.left, right.right, left.links[:, :0])).links) <= 2


def test_short_chinese_names_are_enough():
    left, right = (pl.DataFrame({"id": [1, 2], "name": names}) for names in (["上海", "北京"], ["北京", "上海"]))
    assert {link[:2] for link in align(load_pair(left, right)).links} == {("1", "2"), ("2", "1")}


def test_a_few_seeds_do_no_harm(records):
    result = align(load_pair(*people(), [(f"a{n}", f"b{n}") for n in range(150, 156)]))
    assert sum(link.left[1:] == link.right[1:] for link in result.links) >= 142


def test_values_are_not_read_when_switched_off():
    with pytest.raises(InputError, match="nothing to start from"):
        align(load_pair(*people()), attributes=False)


def test_equal_codes_are_no_evidence(pair):
    bare = build_graph([(h, r, t) for h, t, r in to_networkx(pair.left).edges(data="relation")])
    with pytest.raises(InputError, match="no seeds, and no names"):
        align(load_pair(bare, bare))


def test_no_names_ignores_name_attributes(pair):
    scrambled = pair.to("cpu")
    literals = scrambled.left[ATTRIBUTES].literal
    scrambled.left[ATTRIBUTES].literal = literals.copy()
    scrambled.left[ATTRIBUTES].literal[[not text.isdigit() for text in literals]] = "x"
    assert align(scrambled, names=False).links == align(pair, names=False).links != []


def test_blank_nodes_carry_evidence_but_are_never_output(write, tmp_path):
    paths = []
    for side, table in zip("ab", people(60, 40), strict=True):
        lines = [
            f'<urn:{id_}> <urn:{side}> [ <urn:n> "{name}" ; <urn:d> "{day}" ] .\n' for id_, name, day, _ in table.rows()
        ]
        paths.append(write(f"{side}.ttl", "".join(lines)))
    result = align(load_pair(*paths))
    assert sum(link.left[5:] == link.right[5:] for link in result.links) >= 38
    result.save(tmp_path / "run")
    assert not any(
        "_:" in (tmp_path / "run" / f"{name}.tsv").read_text() for name in ("links", "candidates", "unmatched")
    )


HOSTILE = ['=HYPERLINK("x";"y")', "007", "-1+2", "'quoted", "MARCH-1", "@cmd;=1"]


def namesakes():
    """Each hostile id has two equally good partners."""
    left, right = people(40, 40)
    twins = right[: len(HOSTILE)].with_columns(id=pl.col("id") + "t")
    return left.with_columns(id=pl.Series(HOSTILE + left["id"].to_list()[len(HOSTILE) :])), right.vstack(twins)


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def answer(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    result = align(load_pair(*namesakes()))
    result.save(folder := tmp_path_factory.mktemp("run"))
    assert len(result.links) > 30
    assert not {link.left for link in result.links} & set(HOSTILE)
    return read(folder / "review.tsv")


def test_ties_go_to_review_as_text(asked):
    doubts = [row["left"] for row in asked if row["asked_as"] != "audit"]
    assert sorted(doubts) == sorted(f"'{entity}" for entity in HOSTILE * 2)
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in asked for cell in row.values())
    assert all("born" in row["evidence"] and ";=" not in row["left_label"] for row in asked)


@pytest.mark.parametrize("saved", [{"delimiter": "\t"}, {"delimiter": ";", "encoding": "utf-8-sig"}])
def test_answers_go_into_the_next_run(asked, tmp_path, saved):
    marks = {"b0t": "Yes", "b1": "y", "b2": "NO", "b3": "?"}
    review = answer(tmp_path / "review.csv", [row | {"answer": marks.get(row["right"], "")} for row in asked], **saved)
    pair = load_pair(*namesakes(), review=review)
    align(pair).save(tmp_path / "run")
    links = {link.left: link for link in Alignment.load(tmp_path / "run").links if link.left in HOSTILE}
    assert {left: link.right for left, link in links.items()} == dict(zip(HOSTILE, ["b0t", "b1", "b2t"], strict=False))
    assert links["007"].probability == 1
    again = load_pair(*namesakes(), review=tmp_path / "run" / "review.tsv").answers
    assert again.yes.equal(pair.answers.yes)
    assert again.no.equal(pair.answers.no)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answer": "yse"}, "line 2: the answer 'yse'"),
        ({"answer": "yes"}, "two pairs marked yes"),
        ({"answer": "no", "left": "7"}, "line 2: unknown id: '7'.* but '007' is"),
    ],
)
def test_bad_answers_name_the_cause(asked, tmp_path, change, message):
    review = answer(tmp_path / "review.csv", [row | change for row in asked])
    with pytest.raises(InputError, match=message):
        align(load_pair(*namesakes(), review=review), cardinality="one-to-one")


def test_a_run_that_would_not_fit_is_refused(pair):
    with pytest.raises(InputError, match=r"needs about 0\.\d GB of memory, and the limit is 0\.1"):
        align(pair, max_memory=0.1)


def test_an_answer_may_not_contradict_a_seed(tmp_path):
    review = answer(tmp_path / "review.csv", [{"answer": "yes", "left": "007", "right": "b1"}])
    assert load_pair(*namesakes(), [("007", "b1")], review=review).answers.yes.size(1) == 1
    with pytest.raises(InputError, match="contradicts the seeds"):
        load_pair(*namesakes(), [("007", "b1t")], review=review)


def test_the_telling_columns_of_wide_tables_are_found():
    rng = random.Random(0)
    left, right = (
        table.with_columns(pl.Series(f"a{n}", rng.choices(["x", "y", "z"], k=len(table))) for n in range(90))
        for table in people(200, 150)
    )
    result = align(load_pair(left, right))
    assert {row[:2] for row in result.attributes[:3]} == {("person", "who"), ("born", "birthday"), ("owes", "debt")}
    assert sum(link.left[1:] == link.right[1:] for link in result.links) >= max(145, 0.95 * len(result.links))


def test_large_graphs_get_the_lean_effort_and_little_is_lost(pair, monkeypatch):
    thorough = align(pair, names=False)
    monkeypatch.setattr("geea_pyg.matching.config.LARGE", 100)
    monkeypatch.setattr("geea_pyg.matching.channels.neighbours.join._PAIRS_PER_CHUNK", 500)
    monkeypatch.setattr("geea_pyg.matching.evidence._PAIRS_PER_CHUNK", 500)
    lean = align(pair, names=False)
    assert len(lean.matcher.chains[0].beliefs) < len(thorough.matcher.chains[0].beliefs)
    assert lean.metrics["hits@1"] > thorough.metrics["hits@1"] - 0.03
