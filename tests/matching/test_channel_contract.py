"""What every channel promises, the built-in ones and the example's."""

import json
import runpy
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch.testing import assert_close

from geea_pyg import Task, demo_pair
from geea_pyg.data import ATTRIBUTES, Candidates, build_graph, to_networkx
from geea_pyg.data.hiding import delete_entities
from geea_pyg.matching import (
    DiffusionChannel,
    EmbeddingChannel,
    KnownLinks,
    NeighbourChannel,
    ProfileChannel,
    ValueChannel,
)
from geea_pyg.matching.channels import BUILT_IN
from geea_pyg.run import Reasons

ShelfChannel = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "own_channel.py"))["ShelfChannel"]
FRESH = {
    "neighbours": NeighbourChannel,
    "diffusion": DiffusionChannel,
    "profile": ProfileChannel,
    "dense feature": lambda: EmbeddingChannel("images"),
    "given vectors": EmbeddingChannel,
    "values": ValueChannel,
    "example": ShelfChannel,
}


@pytest.fixture(scope="module")
def world():
    """The demo graphs, with shelf marks for the example."""
    pair = demo_pair(200)
    for graph, ends, offset in zip(pair.graphs, pair.links, (0, 2345), strict=True):
        ids = graph["entity"].ids
        rows = [(x, key, value) for x, values in to_networkx(graph).nodes(data=True) for key, value in values.items()]
        rows = [row for row in rows if row[1] in set(graph["attribute"].ids)]
        marked = build_graph([], rows + [(ids[x], "mark", f"S-{n + offset}") for n, x in enumerate(ends.tolist())], ids)
        for store in ("attribute", ATTRIBUTES):
            graph[store].update(marked[store].to_dict())
    return pair, pair.split(0.5, 0.3)


@pytest.fixture(scope="module", params=FRESH)
def case(request, world):
    pair, split = world
    channel, task = FRESH[request.param](), Task.of(pair, replace(split, val=split.val[:, :0]))
    if request.param == "given vectors":
        channel = EmbeddingChannel(vectors=[graph["entity"].images for graph in pair.graphs])
    channel.fit(task, KnownLinks(split.train, split.val))
    return channel, task, FRESH[request.param]


def at_work(channel, task):
    torch.manual_seed(0)
    bound = channel.bind(task)
    bound.observe(Candidates.of(task.same, 20.0))
    return bound


def mixed(links):
    pairs = Candidates.of(torch.cat([links, torch.stack([links[0], links[1].roll(5)])], dim=1), 0.0).sorted()
    return pairs, pairs.among(links)


def test_every_built_in_channel_is_under_contract():
    assert {type(make()) for make in FRESH.values()} >= set(BUILT_IN)


def test_features_are_finite_and_do_not_depend_on_the_other_pairs(case, world):
    channel, task, _ = case
    bound, (pairs, _) = at_work(channel, task), mixed(world[1].test)
    whole = bound.features(pairs)
    assert channel.is_useful
    assert whole.columns
    assert all(x.shape == (len(pairs),) and x.isfinite().all() for x in (*whole.columns.values(), whole.prior))
    for rows in (slice(0), slice(1), slice(3, None, 4)):
        part = bound.features(pairs[rows])
        assert list(part.columns) == list(whole.columns)
        assert_close(part.columns, {name: x[rows] for name, x in whole.columns.items()})
        assert_close(part.prior, whole.prior[rows])


def test_no_pairs_give_no_rows(case):
    channel, task, _ = case
    bound, none = at_work(channel, task), Candidates.of(task.same[:, :0])
    similarity, closed = bound.similarity(none), [torch.zeros(size, dtype=torch.bool) for size in task.sizes]
    assert similarity is None or similarity.shape == (0,)
    assert all(x.differs.shape == x.comparable.shape == (0,) for x in bound.differences(none))
    assert bound.propose(*closed).shape == (2, 0)
    assert isinstance(bound.explain(none, Candidates.of(task.same, 20.0)), Reasons)


def test_a_channel_finds_true_pairs_among_the_open_entities(case, world):
    channel, task, _ = case
    bound, test = at_work(channel, task), world[1].test
    is_open = [
        pool[pool % 4 > 0].bincount(minlength=size) > 0 for pool, size in zip(task.pools, task.sizes, strict=True)
    ]
    proposed, wanted = bound.propose(*is_open), test[:, is_open[0][test[0]] & is_open[1][test[1]]]
    assert (is_open[0][proposed[0]] & is_open[1][proposed[1]]).all()
    if bound.search_vectors(0, wanted[0]) is not None:
        similarity = bound.search_vectors(0, wanted[0]) @ bound.search_vectors(1, wanted[1]).T
        nearest = wanted[1][similarity.topk(5).indices]
        proposed = torch.stack([wanted[0].repeat_interleave(5), nearest.flatten()])
    assert Candidates.of(wanted).among(proposed).float().mean() > 0.5


def test_the_state_is_plain_data_and_restores_the_channel(case, world):
    channel, task, fresh = case
    state = {k: v.clone() if torch.is_tensor(v) else json.loads(json.dumps(v)) for k, v in channel.state_dict().items()}
    restored, (pairs, _) = fresh(), mixed(world[1].test)
    restored.load_state_dict(state)
    assert_close(at_work(restored, task).features(pairs), at_work(channel, task).features(pairs), atol=0, rtol=0)


def test_what_was_learned_applies_to_other_rows(case, world, auc):
    channel, task, _ = case
    pair, split, _ = delete_entities(*world, (torch.arange(0, 30, 3), torch.arange(1, 20, 4)))
    pairs, is_true = mixed(split.test)
    before = at_work(channel, task).features(mixed(world[1].test)[0])
    found = at_work(channel, Task.of(pair, split)).features(pairs)
    assert list(found.columns) == list(before.columns)
    assert auc(found.prior, is_true) > 0.75
