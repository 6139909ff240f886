"""The fitted matcher: it gives the run's links again, and takes other tasks."""

import runpy
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
import torch
from torch.testing import assert_close

from geea_pyg import Alignment, InputError, Matcher, Run, Task, align, demo_pair, load_pair
from geea_pyg.data.hiding import delete_entities
from geea_pyg.matching import BoundChannel, Channel, Features, ValueChannel, default_channels

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "own_channel.py"))


def orders_and_customers():
    """Three orders for each of 40 customers, and 20 of strangers. Order 7-0 is customer 7's."""
    names = EXAMPLE["catalogues"](80, editions=1)[0]["title"].to_list()
    orders = [(f"{n}-{turn}", names[n][: 12 - turn]) for n in range(60) for turn in range(3 if n < 40 else 1)]
    customers = [(str(n), names[n]) for n in (*range(40), *range(60, 80))]
    return [pl.DataFrame(rows, ["id", "name"], orient="row") for rows in (orders, customers)]


RUNS = {
    "seeded": lambda: align(demo_pair(400, image_channels=0), model="none", names=False, attributes=False),
    "self-taught": lambda: align(pair := demo_pair(150), split=pair.split(0)),
    "encoder": lambda: align(demo_pair(150, image_channels=0), model="gcn-align", names=False),
    "many-to-one": lambda: align(load_pair(*orders_and_customers()), cardinality="many-to-one"),
}


@pytest.mark.parametrize("kind", RUNS)
def test_predict_gives_the_runs_links_also_after_saving(kind, tmp_path):
    result = RUNS[kind]()
    assert len(result.links) > 50
    if kind in ("seeded", "self-taught"):
        assert result.matcher.validation.self_taught == (kind == "self-taught")
    result.save(tmp_path)
    loaded = Alignment.load(tmp_path)
    for matcher, task in ((result.matcher, result.task), (Matcher.load(tmp_path), loaded.task)):
        assert_close(vars(matcher.predict(task).links), vars(result.accepted), atol=1e-6, rtol=0)


def test_a_matcher_by_itself_gives_the_links_of_align(pair):
    task = Task.of(pair, pair.split())
    links = Matcher().fit(task).predict(task).links
    assert len(links) > 150
    assert links.links.equal(align(pair, model="none").accepted.links)


@pytest.mark.parametrize("names", [True, False], ids=["with names", "structure alone"])
def test_predict_links_entities_that_it_has_never_seen(names, tmp_path):
    whole = demo_pair(500, image_channels=0)
    split = whole.split()
    new, gone = split.test[:, :40], split.test[:, 40:60]
    before, after = (delete_entities(whole, split, tuple(links)) for links in (new, gone))
    task = Task.of(before.pair, before.split)
    Matcher(default_channels(task, names, attributes=names)).fit(task).save(tmp_path / "m")
    links = Matcher.load(tmp_path / "m").predict(Task.of(after.pair, after.split)).links
    assert links.among(torch.stack([rows[ends] for rows, ends in zip(after.rows, new, strict=True)])).sum() >= 32
    assert links.among(after.split.test).float().mean() > 0.92


@pytest.mark.parametrize("cardinality", ["many-to-one", "one-to-many"])
def test_entities_may_share_a_partner_if_asked(cardinality):
    step = 1 if cardinality == "many-to-one" else -1
    result = align(load_pair(*orders_and_customers()[::step]), cardinality=cardinality)
    links = [link[:2][::step] for link in result.links]
    assert all(order.partition("-")[0] == customer for order, customer in links)
    assert len(links) >= 114
    assert result.data.clusters()["cluster"].n_unique() == 40


def test_a_matcher_refuses_what_it_cannot_do(pair):
    task = Task.of(pair, pair.split(), constraint="one-to-one")
    with pytest.raises(InputError, match="not fitted"):
        Matcher().predict(task)
    with pytest.raises(InputError, match="fitted for one-to-one"):
        Matcher([ValueChannel()]).fit(task).predict(replace(task, constraint="many-to-one"))
    with pytest.raises(InputError, match="two channels are named 'values'"):
        Matcher([ValueChannel(), ValueChannel()])


def test_a_channel_of_ones_own_is_saved_with_the_run(tmp_path):
    pair = load_pair(*EXAMPLE["catalogues"](), [(f"a{n}", f"b{n}") for n in range(0, 60, 3)])
    result = align(pair, attributes=False, channels=[EXAMPLE["ShelfChannel"]()])
    result.save(tmp_path)
    assert "the shelves correspond" in Run.open(tmp_path).explain("a100").notes_for
    with pytest.raises(InputError, match="'shelves' is not built in"):
        Alignment.load(tmp_path).matcher.predict(result.task)
    again = Matcher.load(tmp_path, [EXAMPLE["ShelfChannel"]()]).predict(result.task)
    assert again.links.links.equal(result.accepted.links)


@pytest.mark.parametrize("spoil", [lambda x: x / 0, lambda x: x[1:]], ids=["NaN", "too short"])
def test_a_channel_that_breaks_the_contract_is_named(pair, spoil):
    class Bound(BoundChannel):
        def features(self, pairs):
            return Features({"x": spoil(0 * pairs.score)}, 0 * pairs.score)

    class Broken(Channel):
        name = "broken"

        def bind(self, task):
            return Bound(task)

    with pytest.raises(InputError, match="'broken' must give one finite number per pair"):
        align(pair, channels=[Broken()])
