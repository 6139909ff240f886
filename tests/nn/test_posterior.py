import copy
from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from geea_pyg import GEEAHead, KGPair, demo_pair
from geea_pyg.data import Candidates, LinkLoader, build_graph, dangling_split
from geea_pyg.evaluation import embedding_metrics
from geea_pyg.nn import PosteriorConfig, PosteriorMatching, contrastive_loss
from geea_pyg.nn.losses import blockwise_contrastive_loss
from geea_pyg.nn.posterior import neighbours
from geea_pyg.nn.posterior.profiles import decoded

EVERYONE = torch.arange(600)


def whole(head, pair, links):
    yield head(EVERYONE, links=links), links


def link_batches(head, pair, links):
    for batch in links.tensor_split(3, dim=1):
        yield head(EVERYONE, links=batch), batch


def sampled_nodes(head, pair, links):
    for batch in LinkLoader(pair, links, [4, 4], batch_size=30):
        left, right = head.model(batch.left.n_id), head.model(batch.right.n_id + 300)
        yield head.loss(left, right, batch.links, batch.n_id), batch.local_links


def fit(pair, links, batches=whole, steps=30, **options):
    """A free table: it learns nothing about an entity outside the links, except from the head."""
    torch.manual_seed(0)
    head = GEEAHead(torch.nn.Embedding(600, 32), pair, 32, targets={"entity": ["relations", "attributes"]}, **options)
    optimizer = torch.optim.Adam([{"params": head.model.parameters(), "lr": 0.2}])
    while steps > 0:
        for out, local in batches(head, pair, links):
            optimizer.zero_grad()
            (contrastive_loss(out.left[local[0]], out.right[local[1]]) + out.loss).backward()
            optimizer.step()
            steps -= 1
    return head


@pytest.mark.parametrize("batches", [whole, link_batches, sampled_nodes])
def test_the_guesses_teach_the_model_what_the_papers_head_cannot(pair, batches):
    split = pair.split(0.3, 0)
    heads = fit(pair, split.train, batches), fit(pair, split.train, batches, posterior=False)
    ours, papers = (embedding_metrics(*head.model.weight.chunk(2), split.test)["hits@1"] for head in heads)
    assert papers < 0.1 < 0.7 < ours
    guesses = heads[0].posterior.guesses
    assert all(len(ends.unique()) == len(ends) for ends in torch.cat([split.train, guesses], 1))


def test_the_pairs_links_change_no_guess(pair):
    heads = [fit(replace(pair, links=links), pair.links[:, :80], steps=11) for links in (pair.links, pair.links[:, :0])]
    assert heads[0].posterior.guesses.size(1) > 100
    assert_close(heads[0].state_dict(), heads[1].state_dict(), atol=0, rtol=0)


def test_evaluation_neither_counts_nor_takes_links(pair):
    head = fit(pair, pair.links[:, :80], steps=10)
    before = copy.deepcopy(head.state_dict())
    with torch.no_grad():
        head(EVERYONE, links=pair.links)
    head.eval()(EVERYONE, links=pair.links)
    assert_close(head.state_dict(), before)


def test_the_state_dict_carries_the_guesses_and_the_schedule(pair):
    head, fresh = fit(pair, pair.links[:, :80], steps=12), fit(pair, pair.links, steps=0)
    fresh.load_state_dict(head.state_dict())
    assert (fresh.posterior.steps, fresh.posterior.last_update) == (12, 10)
    assert_close(fresh.posterior.guesses, head.posterior.guesses)


def test_updates_thin_out_in_a_long_run(pair):
    posterior, updates = PosteriorMatching(pair, []), set()
    for _ in range(130):
        posterior.step(pair.links[:, :0], torch.zeros(2, 300, 1))
        updates.add(posterior.last_update)
    assert sorted(updates) == [0, 10, 20, 30, 40, 50, 62, 77, 96, 120]


def test_a_higher_no_match_leaves_more_dangling_entities_alone(device):
    world = demo_pair(600)
    pair, split, _ = dangling_split(world, world.split(0.3, 0), 0.5)
    shares = []
    for no_match in (0, 0.2):
        posterior = PosteriorMatching(pair, ["relations", "attributes"], PosteriorConfig(no_match=no_match)).to(device)
        posterior.step(split.train.to(device))
        posterior.update(*(torch.zeros(size, 1, device=device) for size in pair.sizes))
        guessed = posterior.guesses[0].cpu()
        shares.append([torch.isin(rows, guessed).float().mean() for rows in (split.dangling[0], split.test[0])])
    assert shares[1][0] < shares[0][0] / 2
    assert shares[1][1] > 0.5


def test_graphs_without_triples_or_free_entities_are_no_trouble():
    graph = build_graph([], entities="abc")
    for links in (torch.tensor([[0], [1]]), torch.arange(3).repeat(2, 1)):
        head = GEEAHead(torch.nn.Embedding(6, 4), KGPair(graph, graph, links), 4, posterior=PosteriorConfig(interval=1))
        assert all(head(torch.arange(6), links=links).loss.isfinite() for _ in range(3))


@pytest.mark.parametrize("lookups", [5, 1 << 20])
def test_neighbour_similarity_matches_a_loop_over_all_arcs(monkeypatch, lookups):
    monkeypatch.setattr(neighbours, "_LOOKUPS_PER_CHUNK", lookups)
    left, right = (neighbours.Arcs(build_graph(torch.randint(6, (25, 3)).tolist(), entities=range(6))) for _ in "lr")
    belief = {(0, 2): 1.0, (1, 0): 0.5, (3, 3): 0.8, (4, 5): 0.9}
    arcs = [
        list(zip(s.head.tolist(), s.relation.tolist(), s.tail.tolist(), s.weight * s.share, strict=True))
        for s in (left, right)
    ]
    witnesses = [
        ((x, y), (r, s), belief[u, v], a * b) for x, r, u, a in arcs[0] for y, s, v, b in arcs[1] if (u, v) in belief
    ]
    count = torch.zeros(left.num_relations, right.num_relations)
    for ends, relations, chance, _ in witnesses:
        count[relations] += belief.get(ends, 0) * chance
    agreement = (count / (count.amax(1, keepdim=True) * count.amax(0)).sqrt()).nan_to_num().sqrt() * count / (count + 1)
    expected = torch.zeros(6, 6)
    for ends, relations, chance, weight in witnesses:
        expected[ends] += chance * weight * (0.2 + 0.8 * agreement[relations])
    beliefs = Candidates(*torch.tensor(list(belief)).T, torch.tensor(list(belief.values())))
    lengths = [
        s.length(torch.zeros(6).index_copy(0, e, beliefs.score))
        for s, e in zip((left, right), beliefs.links, strict=True)
    ]
    pairs = Candidates(*torch.cartesian_prod(*torch.arange(6).repeat(2, 1)).T, torch.zeros(36))
    assert_close(
        neighbours.neighbour_similarity(left, right, beliefs, pairs).view(6, 6), expected / torch.outer(*lengths)
    )


def test_decoding_is_a_weighted_ridge_regression():
    left, right, rows, weight = torch.randn(9, 4), torch.randn(9, 3), torch.arange(6), torch.rand(6)
    x, y = (
        torch.cat([left[:6] * weight[:, None].sqrt(), torch.eye(4)]),
        F.pad(right[:6] * weight[:, None].sqrt(), (0, 0, 0, 4)),
    )
    assert_close(
        decoded(left, right, Candidates(rows, rows, weight))[0], F.normalize(left @ torch.linalg.lstsq(x, y).solution)
    )


def test_the_loss_is_cross_entropy_within_each_block():
    x, y = torch.randn(2, 11, 5, requires_grad=True)
    logits = [F.normalize(x[rows]) @ F.normalize(y[rows]).T / 0.2 for rows in (slice(5), slice(5, 10))]
    dense = sum(F.cross_entropy(way, torch.arange(5)) for block in logits for way in (block, block.T)) / 4
    loss = blockwise_contrastive_loss(x, y, 0.2, block=6)
    assert_close((loss, torch.autograd.grad(loss, (x, y))), (dense, torch.autograd.grad(dense, (x, y))))
    assert blockwise_contrastive_loss(x[:0], y[:0]) == 0


def test_a_hub_does_not_make_an_update_quadratic(largest_tensor):
    size = 1500
    graph = build_graph([(i, "is a", "thing") for i in range(size)] + [(i, "after", i - 1) for i in range(1, size)])
    posterior = PosteriorMatching(KGPair(graph, graph, torch.zeros(2, 0, dtype=torch.long)), [])
    beliefs = Candidates(*torch.arange(0, size, 2).repeat(2, 1), torch.ones(size // 2))
    with_the_hub = Candidates(torch.full((size + 1,), size), torch.arange(size + 1), torch.zeros(size + 1))
    with largest_tensor() as seen:
        similarity = neighbours.neighbour_similarity(*posterior.arcs, beliefs, with_the_hub)
    assert similarity.argmax() == size
    assert seen.numel < 20 * size


@pytest.mark.parametrize("dtype", [torch.double, torch.bfloat16])
def test_a_head_in_another_precision_guesses_too(pair, dtype):
    head = GEEAHead(torch.nn.Embedding(600, 8), pair, 8, posterior=PosteriorConfig(interval=1)).to(dtype)
    for _ in range(2):
        head(EVERYONE, links=pair.links[:, :80]).loss.backward()
    assert head.posterior.beliefs().among(pair.links).sum() > 100
