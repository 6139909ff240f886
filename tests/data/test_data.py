import networkx as nx
import pytest
import torch
from torch.testing import assert_close

from geea_pyg import InputError, KGPair, demo_pair
from geea_pyg.data import (
    TRIPLES,
    build_graph,
    divide_links,
    entity_labels,
    from_networkx,
    graph_counts,
    local_names,
    ngram_features,
    to_networkx,
)


def test_networkx_round_trip_keeps_ids_relations_and_parallel_edges():
    graph = nx.MultiDiGraph()
    graph.add_nodes_from([(40, {"tag": ["a", "b"]}), ((1, 2), {"born": "1902"}), "alone"])
    graph.add_edges_from([(40, (1, 2), {"relation": name}) for name in ("knows", "likes")])
    graph.add_edge(40, 40, relation="is")
    back = to_networkx(from_networkx(graph))
    assert dict(back.nodes(data=True)) == dict(graph.nodes(data=True))
    assert set(back.edges(data="relation")) == set(graph.edges(data="relation"))


def test_undirected_unlabelled_networkx():
    graph = nx.path_graph(3)
    graph.nodes[0].update(size=3, colour=None)
    counts = {"entities": 3, "relation_triples": 2, "relations": 1, "attribute_triples": 1, "attributes": 1}
    assert graph_counts(from_networkx(graph)) == counts


def test_row_order_and_repeats_do_not_matter():
    triples = [("b", "r", "a"), ("a", "s", "a"), ("b", "s", "a")]
    assert_close(dict(build_graph(triples)[TRIPLES]), dict(build_graph(triples[::-1] * 2)[TRIPLES]))


def test_split_partitions_the_links(pair):
    split = pair.split(0.4, 0.25)
    assert [part.size(1) for part in (split.train, split.val, split.test)] == [76, 26, 153]
    assert torch.cat([split.seeds, split.test], 1).unique(dim=1).equal(pair.links.unique(dim=1))
    assert not pair.split(0.4, 0.25, seed=1).test.equal(split.test)
    assert pair.split(0).seeds.shape == (2, 0)
    assert [len(pool) for pool in (*pair.pools(split), *pair.pools(split, "test"))] == [198, 198, 153, 153]
    assert not torch.isin(split.dangling[0], pair.links[0]).any()


@pytest.mark.parametrize("seed", range(5))
def test_links_that_share_an_entity_stay_together(seed):
    links = torch.randint(80, (2, 50))
    first, second = divide_links(links, 0.5, seed)
    assert min(first.size(1), second.size(1)) > 10
    assert not any(torch.isin(a, b).any() for a, b in zip(first, second, strict=True))
    assert divide_links(links.flip(1), 0.5, seed)[0].equal(first)


def test_bad_links_and_splits(pair):
    with pytest.raises(InputError, match="right row -1"):
        KGPair(pair.left, pair.right, torch.tensor([[0], [-1]]))
    with pytest.raises(InputError, match="between 0 and 1"):
        pair.split(30)
    with pytest.raises(InputError, match="no fold 2"):
        pair.split(fold=2)


def test_moving_a_pair_leaves_the_original(pair, device):
    assert pair.to(device).left[TRIPLES].edge_index.device.type == device.type
    assert pair.left[TRIPLES].edge_index.is_cpu


def test_names():
    ids = ["http://x.org/r/AC/DC", "<http://x.org/r/%C3%8Ele_Vauron>", "http://y.org/o#Cat", "a/b_c"]
    assert local_names(ids) == ["AC/DC", "Île Vauron", "Cat", "a/b_c"]
    graph = build_graph([("q1", "r", "q2")], [("q1", "title", "Dr"), ("q1", "rdfs:label", "Oda")])
    assert entity_labels(graph) == ["Oda", "q2"]
    texts = ["Zoé Marchaut", "marchaut, ZOE", "Zoe Marchand", "Tolvey Mill", ""]
    features = ngram_features(texts)
    same, close, far, empty = (features[1:] @ features[0]).tolist()
    assert (same, empty) == (pytest.approx(1), 0)
    assert close > 0.4 > far
    assert_close(ngram_features(texts[::-1]).flip(0), features)


def test_demo_has_what_real_graphs_have():
    pair = demo_pair(1500, dangling=0.2)
    assert pair.sizes == (1500, 1500)
    assert (pair.links.size(1), len(pair.dangling[0]), len(pair.dangling[1])) == (1200, 300, 300)
    assert not set(pair.left.relation_ids) & set(pair.right.relation_ids)
    degree = pair.left[TRIPLES].edge_index.flatten().bincount().float()
    assert degree.max() > 10 * degree.median()
    left, right = map(entity_labels, pair.graphs)
    assert 0.7 < sum(left[x] == right[y] for x, y in pair.links.T.tolist()) / 1200 < 0.9
    images = [graph["entity"].images[rows] for graph, rows in zip(pair.graphs, pair.links, strict=True)]
    assert (images[0] * images[1]).mean() > 2 * (images[0] * images[1].roll(1, 0)).mean()
    assert abs(pair.links.float().corrcoef()[0, 1]) < 0.1
    assert demo_pair(1500, dangling=0.2).links.equal(pair.links)
