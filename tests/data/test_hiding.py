import networkx as nx
import torch

from geea_pyg import KGPair
from geea_pyg.data import (
    build_graph,
    dangling_split,
    delete_entities,
    graph_identity,
    pack_graph,
    synthesis_split,
    to_networkx,
)


def as_ids(pair, links):
    return {(pair.left["entity"].ids[x], pair.right["entity"].ids[y]) for x, y in links.T.tolist()}


def test_hidden_targets_lose_everything_and_the_rest_nothing(pair):
    split = pair.split()
    (reduced, new_split, rows), hidden = synthesis_split(pair, split)
    assert hidden.size(1) == round(0.3 * split.test.size(1))
    assert as_ids(reduced, new_split.test) == as_ids(pair, split.test) - as_ids(pair, hidden)
    assert as_ids(reduced, new_split.seeds) == as_ids(pair, split.seeds)
    assert set(new_split.dangling[0].tolist()) == {*hidden[0].tolist(), *pair.dangling[0].tolist()}
    assert graph_identity(reduced.left) == graph_identity(pair.left)
    expected = to_networkx(pair.right)
    expected.remove_nodes_from(pair.right["entity"].ids[hidden[1].numpy()])
    assert nx.utils.graphs_equal(to_networkx(reduced.right), expected)
    assert reduced.right["entity"].images.equal(pair.right["entity"].images[rows[1] >= 0])


def test_nothing_that_stays_depends_on_a_hidden_entity():
    """Whatever its triples, keys, values, label and image were, the same bytes remain."""
    packed = []
    for secret in ("a", "z"):
        graph = build_graph(
            [(0, "r", 1), (1, secret, 2), (2, "r", int(secret == "a"))], [(0, "k", "v"), (2, secret, secret)]
        )
        graph["entity"].images = torch.tensor([[1.0], [2.0], [ord(secret)]])
        graph["entity"].labels = graph["entity"].ids.copy()
        graph["entity"].labels[2] = secret
        pair = KGPair(graph, graph, torch.arange(3).repeat(2, 1))
        reduced = delete_entities(pair, pair.split(0), (pair.links[0, :0], torch.tensor([2]))).pair
        packed.append(str(pack_graph(reduced.right, "right")))
    assert packed[0] == packed[1]


def test_dangling_labels_for_training_never_come_from_test_links(pair):
    split = pair.split()
    reduced, new, rows = dangling_split(pair, split, labelled=True)
    for side in (0, 1):
        assert len(new.labelled_dangling[side]) >= 10
        assert torch.isin(new.labelled_dangling[side], rows[side][split.seeds[side]]).all()
        assert not torch.isin(new.dangling[side], torch.cat([new.labelled_dangling[side], reduced.links[side]])).any()
