import networkx as nx
import torch

from geea_pyg.data import TRIPLES, LinkLoader, directed_triples


def test_each_link_comes_once_with_both_ends_and_true_triples(pair, device):
    links = pair.links[:, :61]
    loader = LinkLoader(pair.to(device), links, [3, 2], batch_size=8)
    batches = list(loader)
    assert len(batches) == len(loader) == 8
    assert sorted(torch.cat([batch.links for batch in batches], 1).T.tolist()) == sorted(links.T.tolist())
    for side, graph in enumerate(pair.graphs):
        known = set(map(tuple, torch.stack(directed_triples(graph)[:3], 1).tolist()))
        for batch in batches:
            data = batch[side]
            assert data.n_id[batch.local_links[side]].equal(batch.links[side])
            assert len(data.n_id) <= 8 * (1 + 3 + 6)
            head, tail = data.n_id[data.edge_index].tolist()
            assert set(zip(head, data.edge_type.tolist(), tail, strict=True)) <= known
            assert data.images.any(1).cpu().equal(graph["entity"].images_mask[data.n_id.cpu()])


def test_without_a_limit_a_batch_holds_the_whole_neighbourhood(pair):
    (batch,) = LinkLoader(pair, pair.links[:, :1], [-1, -1])
    graph = nx.Graph(pair.right[TRIPLES].edge_index.T.tolist())
    assert batch.right.n_id.tolist() == sorted(nx.ego_graph(graph, int(pair.links[1, 0]), 2))
    assert sorted(batch.right.edge_index.T.tolist()) == sorted(batch.right.edge_index.flip(0).T.tolist())
