"""What each built-in channel sees, on graphs where only that can tell."""

import networkx as nx
import pytest
import torch
from torch.testing import assert_close

from geea_pyg import InputError, KGPair, Task, load_pair
from geea_pyg.data import Candidates, build_graph
from geea_pyg.matching import (
    DiffusionChannel,
    EmbeddingChannel,
    KnownLinks,
    NeighbourChannel,
    ProfileChannel,
    ValueChannel,
    default_channels,
)


def numbered(triples, attributes=(), entities=()):
    """A graph in which the entity n has the row n."""
    triples = [(f"{head:03}", relation, f"{tail:03}") for head, relation, tail in triples]
    return build_graph(triples, [(f"{x:03}", *cell) for x, *cell in attributes], [f"{x:03}" for x in entities])


def bind(channel, task):
    channel.fit(task, KnownLinks(task.same, task.same[:, :0]))
    bound = channel.bind(task)
    bound.observe(Candidates.of(task.same, 20.0))
    return bound


def task_of(left, right, seeds=()):
    return Task.of(KGPair(left, right, torch.tensor(seeds, dtype=torch.long).view(-1, 2).T))


def pairs_of(*pairs):
    return Candidates.of(torch.tensor(pairs).T, 0.0)


def test_neighbours_count_shared_edges_and_miss_the_others():
    """Each film has one director, and all directors and the first twenty films are known."""
    left = numbered([(film, "by", 30 + film) for film in range(30)])
    right = numbered([(30 + film, "made", film) for film in range(30)])
    bound = bind(NeighbourChannel(), task_of(left, right, [(x, x) for x in (*range(20), *range(30, 60))]))
    found = bound.features(pairs_of((25, 25), (25, 26)))
    assert found.columns["belief"].expm1().tolist() == pytest.approx([1, 0])
    assert found.columns["left missing"][1] > 0.5 > found.columns["left missing"][0]
    assert found.prior[0] > 0 > found.prior[1]
    assert [row[:3] for row in bound.correspondences()] == [("by", "made", True)]


def test_diffusion_sees_a_seed_two_edges_away():
    paths = numbered([(3 * path + step, "next", 3 * path + step + 1) for path in range(20) for step in (0, 1)])
    task, ends = task_of(paths, paths, [(3 * path, 3 * path) for path in range(20)]), pairs_of((2, 2), (2, 5))
    assert bind(NeighbourChannel(), task).features(ends).columns["belief"].tolist() == [0, 0]
    same, other = bind(DiffusionChannel(), task).features(ends).prior
    assert same > 3 * other.abs()


def test_profiles_tell_communities_apart(auc):
    """The graphs share four communities and no edge, and all entities have one relation and one degree."""
    graphs = [
        nx.disjoint_union_all(nx.random_regular_graph(6, 50, seed=4 * side + part) for part in range(4))
        for side in (0, 1)
    ]
    graphs = [numbered([(a, "knows", b) for x, y in graph.edges for a, b in ((x, y), (y, x))]) for graph in graphs]
    bound = bind(ProfileChannel(), task_of(*graphs, [(x, x) for x in range(0, 200, 2)]))
    pairs = pairs_of(*((x, y) for x in range(1, 200, 6) for y in range(3, 200, 6)))
    assert auc(bound.features(pairs).prior, pairs.left // 50 == pairs.right // 50) > 0.9


@pytest.mark.parametrize("allowed", [True, False])
def test_profiles_read_attribute_keys_only_if_allowed(allowed, auc):
    ring = [(x, "next", (x + 1) % 120) for x in range(120)]
    graphs = [numbered(ring, [(x, f"{side} {x % 3}", "") for x in range(120)]) for side in "ab"]
    bound = bind(ProfileChannel(allowed), task_of(*graphs, [(x, x) for x in range(0, 120, 2)]))
    pairs = pairs_of(*((x, y) for x in range(1, 60, 2) for y in range(61, 120, 2)))
    assert (auc(bound.features(pairs).prior, pairs.left % 3 == pairs.right % 3) > 0.9) == allowed


def test_values_of_the_neighbours_tell_namesakes_apart():
    names = ["Greatest Hits", "Greatest Hits", "Marla Quenby", "Osk Tindervale"]
    left, right = (
        numbered(edges, [(x, "name", name) for x, name in enumerate(names)])
        for edges in ([(0, "by", 2), (1, "by", 3)], [(0, "artist", 3), (1, "artist", 2)])
    )
    found = bind(ValueChannel(), task_of(left, right)).features(pairs_of((0, 0), (0, 1)))
    assert found.columns["words"][0] == found.columns["words"][1]
    assert found.columns["around"][1] > found.columns["around"][0] == 0
    assert found.prior[1] > found.prior[0]


def test_embeddings_give_the_cosine_and_the_lead_over_rivals():
    graph = numbered([], entities=range(3))
    left, right = torch.tensor([[2.0, 0], [0, 1], [0, 0]]), torch.tensor([[3.0, 0], [3, 4], [0, 1]])
    bound = bind(EmbeddingChannel("mine", (left, right)), task_of(graph, graph))
    pairs = pairs_of((0, 0), (0, 1), (2, 0))
    found = bound.features(pairs)
    assert_close(bound.similarity(pairs), torch.tensor([1, 0.6, 0]), atol=1e-3, rtol=0)
    assert found.columns["left margin"].sign().tolist() == [1, -1, 0]
    assert found.columns["present"].tolist() == [1, 1, 0]
    assert found.prior[2] == 0


def test_embeddings_of_the_neighbours_tell_namesakes_apart():
    vectors = torch.eye(3)[[0, 0, 1, 2]]
    task = task_of(numbered([(0, "by", 2), (1, "by", 3)]), numbered([(0, "artist", 3), (1, "artist", 2)]))
    found = bind(EmbeddingChannel("mine", (vectors, vectors)), task).features(pairs_of((0, 0), (0, 1)))
    assert found.columns["around"][1] > found.columns["around"][0] == 0


def test_embeddings_that_rank_at_chance_are_dropped(task):
    real, noise = EmbeddingChannel("images"), EmbeddingChannel("noise", tuple(torch.randn(2, 300, 32)))
    everyone = Task.of(KGPair(*task.graphs, task.same[:, :0]))
    for channel in (real, noise):
        channel.fit(everyone, KnownLinks(task.same[:, :0], task.same))
    assert (real.is_useful, noise.is_useful) == (True, False)
    assert real.trust > 5 * noise.trust


def test_vectors_with_nan_are_refused():
    with pytest.raises(InputError, match="'mine' hold NaN"):
        EmbeddingChannel("mine", (torch.ones(2, 2), torch.full((2, 2), torch.nan)))


def test_the_default_channels_follow_what_may_be_read(task):
    def names(task, **options):
        return {channel.name for channel in default_channels(task, **options)} - {"neighbours", "diffusion", "profile"}

    assert names(task) == {"images", "values"}
    assert names(task, attributes=False) == {"images", "names"}
    assert names(Task.of(load_pair(nx.path_graph(3), nx.path_graph(3))), names=False) == set()
