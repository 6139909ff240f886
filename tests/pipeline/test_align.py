import json
import shutil
from dataclasses import replace

import networkx as nx
import pytest
import torch
from torch.testing import assert_close

from geea_pyg import Alignment, InputError, KGPair, align, demo_pair, load_pair, refine
from geea_pyg.data import TRIPLES, build_graph, to_networkx
from geea_pyg.evaluation import embedding_metrics


def structure_only(pair, **options):
    return align(pair, model="none", names=False, attributes=False, **options)


@pytest.fixture(scope="module")
def hard():
    return demo_pair(1500, dangling=0.35, noise=0.3, triples_per_entity=3, image_channels=0)


@pytest.fixture(scope="module")
def result(hard):
    return structure_only(hard)


def test_structure_alone_gives_links_as_precise_as_requested(result):
    assert result.metrics["hits@1"] > 0.7
    assert result.metrics["precision"] > 0.92
    assert result.metrics["recall"] > 0.5
    for name in ("precision", "recall"):
        assert result.run["estimates"][name]["low"] < result.metrics[name] < result.run["estimates"][name]["high"]


def test_outputs_are_consistent(result):
    assert len({link.left for link in result.links}) == len({link.right for link in result.links}) == len(result.links)
    assert result.accepted.score.min() > 0.5
    assert result.accepted.score.mean() >= 0.95
    first = {(row.left, row.right, row.probability) for row in result.candidates if row.rank == 1}
    assert first >= set(result.links) != set()
    assert {row.rank for row in result.candidates} == set(range(1, 11))
    assert len(result.unmatched) == 2 * (1500 - result.pair.links.size(1) - len(result.links))
    assert not torch.isin(result.scored.left, result.pair.links[0]).any()


def test_relation_correspondences_are_learned(result):
    found = {(row.left, row.right, row.inverse) for row in result.relations[:12]}
    assert found >= {
        ("born in", "birthPlace", False),
        ("written by", "authorOf", True),
        ("works for", "affiliation", False),
    }


def test_explanations_cite_real_triples(result, hard):
    link = result.links[0]
    why = result.explain(link.left)
    assert (why.right.id, why.status, why.probability) == (
        link.right,
        "accepted",
        pytest.approx(link.probability, abs=1e-6),
    )
    assert why.runner_up.probability < why.probability
    graph = to_networkx(hard.left)
    triples = {(graph.nodes[h]["name"], r, graph.nodes[t]["name"]) for h, t, r in graph.edges(data="relation")}
    assert len(why.support) > 1
    assert all(
        item.left in triples and why.left.label in item.left and why.right.label in item.right for item in why.support
    )
    wrong = result.explain(link.left, result.links[1].right)
    assert wrong.probability < 0.01
    assert len(wrong.against) > len(why.against)
    assert wrong.runner_up.probability > 0.99
    with pytest.raises(InputError, match="a left id is needed"):
        result.explain(link.right)


def test_a_moved_run_folder_gives_the_same_result(result, tmp_path):
    result.save(tmp_path / "new" / "run")
    loaded = Alignment.load(shutil.move(tmp_path / "new" / "run", tmp_path / "moved"))
    assert min(map(len, (loaded.links, loaded.candidates, loaded.unmatched))) > 100
    assert (loaded.links, loaded.candidates, loaded.unmatched) == (result.links, result.candidates, result.unmatched)
    assert loaded.explain(result.links[-1].left) == result.explain(result.links[-1].left)
    assert str(loaded) == str(result)


def test_saving_loses_nothing(result, write, tmp_path, monkeypatch):
    precious = write("taken/links.tsv", "mine")
    with pytest.raises(InputError, match="never overwritten"):
        result.save(precious.parent)
    assert precious.read_text() == "mine"

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("geea_pyg.matching.Matcher.save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        result.save(tmp_path / "run")
    assert list(tmp_path.iterdir()) == [precious.parent]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("state.safetensors", "x", "damaged"),
        ("run.json", "{}", "damaged"),
        ("run.json", json.dumps({"format": 9}), "upgrade"),
    ],
)
def test_a_damaged_run_folder_says_what_to_do(result, tmp_path, name, content, message):
    result.save(tmp_path)
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        Alignment.load(tmp_path)


@pytest.mark.parametrize("protocol", ["all", "test"])
def test_repairing_the_test_links_changes_nothing_but_the_metrics(pair, protocol):
    split = pair.split()
    wrong = torch.stack([split.test[0], split.test[1].roll(1)])
    state = torch.get_rng_state()
    honest = align(pair, split=split, protocol=protocol)
    other = align(
        replace(pair, links=torch.cat([split.seeds, wrong], 1)), split=replace(split, test=wrong), protocol=protocol
    )
    assert_close(vars(honest.scored), vars(other.scored), atol=0, rtol=0)
    assert honest.metrics["hits@1"] > 0.95 > 0.05 > other.metrics["hits@1"]
    assert torch.get_rng_state().equal(state)


def test_ids_that_give_the_answer_away_do_not_help():
    """Left row i is right row i, but beyond their hub the leaves cannot be told apart."""
    graph = build_graph([(f"hub {i % 20}", "has", f"leaf {i:03}") for i in range(400)])
    result = structure_only(KGPair(graph, graph, torch.arange(20).repeat(2, 1)))
    assert result.evaluate(torch.arange(420).repeat(2, 1))["hits@1"] < 0.1
    assert result.links == []


def test_identical_leaves_are_not_accepted_but_a_distinct_one_is(pair):
    graphs = [to_networkx(graph) for graph in pair.graphs]
    seeds = [(pair.left["entity"].ids[x], pair.right["entity"].ids[y]) for x, y in pair.links[:, :120].T.tolist()]
    for number, link in enumerate(seeds[:30]):
        for graph, hub, relation in zip(graphs, link, ("features", "cast"), strict=True):
            leaves = [f"twin {number} a", f"twin {number} b"] if number < 15 else [f"only {number}"]
            graph.add_edges_from((leaf, hub, {"relation": relation}) for leaf in leaves)
    accepted = structure_only(load_pair(*graphs, seeds), min_precision=0.5).links
    assert not [link for link in accepted if "twin" in link.left + link.right]
    assert sum(link.left == link.right for link in accepted) > 7


@pytest.mark.parametrize("seeds", [40, 300])
def test_unrelated_graphs_give_no_links(seeds):
    left, right = demo_pair(800, image_channels=0), demo_pair(800, image_channels=0, seed=1)
    result = align(KGPair(left.left, right.right, left.links[:, :seeds]), min_precision=0.5)
    assert result.links == []
    assert "no better than guessing" in str(result)


def test_few_seeds_claim_no_precision(pair):
    few, none = (align(pair, split=pair.split(ratio)) for ratio in (0.05, 0))
    assert "Too few seeds" in str(few)
    assert "unvalidated" in str(none)
    for result in (few, none):
        assert result.run["estimates"]["precision"] is None
        assert result.metrics["f1"] > 0.9


@pytest.mark.parametrize(
    ("left", "right", "links"),
    [
        (nx.star_graph(40), nx.star_graph(2), [(0, 0)]),
        (nx.empty_graph(5), nx.empty_graph(3), [(0, 0)]),
        (nx.empty_graph(5), nx.path_graph(3), [(0, 0), (1, 0)]),
        (nx.path_graph(8), nx.path_graph(5), [(i, i) for i in range(5)]),
        (nx.empty_graph(1), nx.empty_graph(1), [(0, 0)]),
    ],
)
def test_degenerate_graphs(left, right, links, tmp_path):
    pair = load_pair(left, right, links)
    structure_only(pair).save(tmp_path / "structure")
    assert Alignment.load(tmp_path / "structure").links == []
    assert align(pair).links == []


def test_refine_lifts_embeddings(hard, result):
    split = hard.split(val_ratio=0.33)
    left, right = torch.randn(2, 1500, 16)
    right[hard.links[1]] = left[hard.links[0]] + 0.8 * torch.randn(hard.links.size(1), 16)
    lifted = refine(hard, {"mine": (left, right), "noise": tuple(torch.randn(2, 1500, 8))}, split.train, split=split)
    plain = embedding_metrics(left, right, split.test, hard.pools(split))
    assert lifted.metrics["hits@1"] > max(plain["hits@1"], result.metrics["hits@1"]) + 0.05
    assert list(lifted.explain(lifted.links[0].left).channels) == ["mine"]


def test_refine_refuses_what_would_leak(pair):
    embeddings = {"mine": tuple(torch.randn(2, 300, 4))}
    own = KGPair(pair.left, pair.right, pair.links[:, :50])
    with pytest.raises(InputError, match="no seeds are left outside trained_on"):
        refine(own, embeddings, trained_on=own.links)
    with pytest.raises(InputError, match="holds test links"):
        refine(pair, embeddings, trained_on=own.links)
    with pytest.raises(InputError, match="need 300 and 300 rows"):
        refine(own, {"mine": tuple(torch.randn(2, 299, 4))}, trained_on=None)


def test_an_encoder_becomes_a_channel():
    result = align(demo_pair(150), model="raga-geea")
    assert "raga-geea" in result.run["inputs"]["channels"]
    assert result.metrics["hits@1"] > 0.95


def test_the_default_encoder_reads_only_what_is_allowed(hard, pair):
    result = align(hard, names=False, attributes=False)
    assert result.run["training"]["modalities"] == ["graph", "relations"]
    assert result.run["inputs"]["channels"] == ["relational"]
    assert result.metrics["hits@1"] > 0.7
    assert "training" not in align(pair).run


def test_self_training_adds_confident_links(pair):
    result = align(pair, model="mclea", self_training=True)
    assert result.run["training"]["guessed_links"] > 150
    assert result.metrics["hits@1"] > 0.95


def test_device_follows_the_pair(pair, device):
    moved = pair.to(device)
    with torch.device("meta"):
        result = align(moved)
    assert result.metrics["hits@1"] > 0.95
    assert result.pair.left[TRIPLES].edge_index.is_cpu


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "gpt"}, "choose from none, relational"),
        ({"distributed": True}, "start the program with torchrun"),
        ({"model": "none", "self_training": True}, "no encoder is trained"),
        ({"min_precision": 95}, "between 0 and 1"),
        ({"device": "cuda:99"}, "not available"),
        ({"model": "raga", "names": False}, "starts from names"),
    ],
)
def test_bad_settings(pair, options, message):
    with pytest.raises(InputError, match=message):
        align(pair, **options)


@pytest.mark.real_data
def test_dbp15k_structure_only(real_data):
    result = structure_only(load_pair(real_data / "dbp15k" / "zh_en"), protocol="test")
    assert result.metrics["hits@1"] > 0.87
    assert result.metrics["precision"] > 0.92
