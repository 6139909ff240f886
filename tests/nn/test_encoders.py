"""The contract of every encoder, alone and inside the head."""

import copy
from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from geea_pyg import InputError, KGPair, demo_pair, nn
from geea_pyg.data import ATTRIBUTES, TRIPLES, build_graph
from geea_pyg.evaluation import embedding_metrics
from geea_pyg.nn import EVA, MCLEA, Batch, Encoder, GCNAlign, NeoEA
from geea_pyg.nn.bags import arc_bags
from geea_pyg.training import PRESETS, Stepper, TrainConfig, embed, encoder_of, train

BACKBONES = ["relational", "mclea", "eva", "msnea", "sea", "mtranse", "gcn-align", "raga"]
every_backbone = pytest.mark.parametrize("name", BACKBONES)


def test_every_encoder_is_covered():
    kinds = {kind for kind in vars(nn).values() if isinstance(kind, type) and issubclass(kind, Encoder)}
    assert kinds - {Encoder, nn.DanglingAware, nn.ModuleEncoder} == {PRESETS[name].encoder for name in BACKBONES}


@every_backbone
def test_some_rows_equal_those_of_all_rows(pair, name, device):
    model = PRESETS[name].build(pair.to(device)).eval()
    n_id = torch.tensor([7, 299, 0], device=device), torch.tensor([5], device=device)
    with torch.device("meta"):
        whole, some = model(), model(n_id)
    for everything, part, rows in zip(whole, some, n_id, strict=True):
        assert {key: list(x.shape) for key, x in everything.items()} == {k: [300, w] for k, w in model.channels.items()}
        assert_close(part, {key: x[rows] for key, x in everything.items()})


@pytest.mark.parametrize("name", [*(f"{name}-geea" for name in BACKBONES), "mclea-neoea", "sea-neoea", "geea-small"])
def test_a_step_moves_every_weight(pair, name, device):
    pair = pair.to(device)
    model = PRESETS[name].build(pair)
    before = copy.deepcopy(model.state_dict())
    step = Stepper(model, replace(PRESETS[name].config, weight_decay=0))
    with torch.device("meta"):
        for epoch in range(2):
            assert step(pair.links[:, :100], epoch).isfinite()
    assert [key for key, value in model.named_parameters() if value.equal(before[key])] == []


@every_backbone
def test_learns_to_align(name):
    pair, preset = demo_pair(200, noise=0.05, dangling=0, triples_per_entity=6, image_channels=0), PRESETS[name]
    split, model = pair.split(0.6, 0), preset.build(pair)
    before = embedding_metrics(*embed(model), split.test, metric=model.metric)["mrr"]
    result = train(model, pair, split.train, config=replace(preset.config, epochs=max(preset.config.epochs // 8, 30)))
    after = embedding_metrics(result.left, result.right, split.test, metric=model.metric)["mrr"]
    assert after >= min(before + 0.15, 1)


@every_backbone
def test_the_pairs_links_are_never_read(pair, name):
    outputs = []
    for links in (pair.links, pair.links[:, :0]):
        torch.manual_seed(0)
        outputs.append(embed(PRESETS[name].build(replace(pair, links=links))))
    assert_close(*outputs, atol=0, rtol=0)


@every_backbone
def test_one_seed_a_hub_and_an_isolated_entity_give_a_finite_step(name):
    left = build_graph([("hall", "has", f"stall {i}") for i in range(40)], [("hall", "size", "3")], ["zzz"])
    right = build_graph([("a", "r", "b"), ("a", "r", "c")])
    pair, preset = KGPair(left, right, torch.tensor([[0], [0]])), PRESETS[f"{name}-geea"]
    model = preset.build(pair)
    assert Stepper(model, preset.config)(pair.links, 0).isfinite()
    assert all(z.isfinite().all() for z in embed(model))


@pytest.mark.parametrize("name", ["relational-geea", "mclea-geea", "eva-geea", "gcn-align-geea", "sea-neoea"])
def test_no_tensor_is_entities_by_entities(name, largest_tensor):
    pair = demo_pair(3000)
    step = Stepper(PRESETS[name].build(pair), PRESETS[name].config)
    with largest_tensor() as seen:
        step(pair.links[:, :200], 0)
    assert seen.numel < 3000**2 * 0.7


@pytest.mark.parametrize("kind", [MCLEA, EVA])
@pytest.mark.parametrize("modalities", [{"images": 5, "graph": 12}, {"names": 7}, {"attributes": 3, "relations": 9}])
def test_any_modalities_in_any_order_and_width(pair, kind, modalities):
    model = kind(pair, modalities)
    parts = model()
    assert [(name, x.size(1)) for name, x in parts[0].items()] == list(modalities.items())
    assert model.fuse(parts[0]).size(1) == sum(modalities.values())
    assert model.loss(Batch(parts, None, pair.links)).isfinite()


@pytest.mark.parametrize("name", ["mclea-geea", "eva-geea", "msnea-geea", "relational-geea"])
def test_what_lies_under_a_mask_changes_nothing(pair, name):
    other = replace(pair, left=copy.copy(pair.left))
    store = other.left["entity"]
    store.images = store.images.where(store.images_mask[:, None], torch.nan)
    losses = []
    for version in (pair, other):
        torch.manual_seed(0)
        model = PRESETS[name].build(version)
        losses.append(Stepper(model, PRESETS[name].config)(pair.links, 0))
    assert losses[0] == losses[1]
    if name != "relational-geea":
        assert encoder_of(model)()[0]["images"].any(1).equal(store.images_mask)


def test_a_modality_on_one_side_only_is_masked(pair):
    bare = replace(pair, right=copy.copy(pair.right))
    bare.right[ATTRIBUTES].edge_index = pair.links[:, :0]
    assert "attributes" not in MCLEA(bare).channels
    model = MCLEA(bare, ["graph", "attributes"])
    model.loss(Batch(model(), None, pair.links)).backward()
    assert model.log_variances.grad.ne(0).any(1).tolist() == [True, False]
    with pytest.raises(InputError, match="no modality 'sounds'"):
        MCLEA(pair, ["sounds"])


def test_links_that_share_an_entity_are_not_each_others_negatives():
    parts = {"id": torch.arange(5.0)[:, None]}
    batch = Batch((parts, parts), None, torch.tensor([[0, 0, 1, 2, 3], [0, 1, 2, 2, 3]]))
    seen = set()
    for _ in range(20):
        left, right = (side["id"][:, 0].tolist() for side in batch.ends())
        assert len(set(left)) == len(set(right)) == len(left) == 3
        seen |= set(zip(left, right, strict=True))
    assert len(seen) == 5


def test_gcn_align_matches_its_dense_formula():
    graph = build_graph([(0, "r", 1), (0, "r", 2), (0, "r", 3), (0, "r", 4), (1, "s", 2), (3, "s", 3)])
    model = GCNAlign(KGPair(graph, graph, torch.zeros(2, 0, dtype=torch.long)))
    a = torch.eye(5)
    a[0, 1:], a[1:, 0], a[1, 2], a[2, 1] = 1, 0.3, 1, 1
    scale = a.sum(1).rsqrt().diag()
    a = scale @ a @ scale
    assert_close(model()[1]["graph"], a @ (a @ model.inputs["graph"].table[5:]).relu())


def test_relation_bags_count_triples(pair):
    model = MCLEA(pair, ["relations"], vocabulary=None)
    counts, weight = torch.zeros(300, len(pair.left.relation_ids)), model.inputs["relations"].weight
    for end in pair.left[TRIPLES].edge_index:
        counts.index_put_((end, pair.left[TRIPLES].edge_type), torch.ones(()), accumulate=True)
    assert_close(model()[0]["relations"], F.normalize(counts @ weight[: counts.size(1)]))


def test_neoea_brings_the_graphs_distributions_together(pair):
    model = PRESETS["sea"].build(pair)
    model.maps.data.copy_(torch.eye(100))
    model.table.data[:300] += 0.1

    def gap():
        left, right = embed(model)
        return (left.mean(0) - right.mean(0)).norm()

    before = gap()
    regularised = NeoEA(model, pair, 500)
    for epochs, rate in ((60, 0), (25, 0.001)):  # The critics learn first.
        config = TrainConfig(epochs=epochs, learning_rate=rate, alignment_weight=0, head_learning_rate=0.01)
        train(regularised, pair, pair.links, config=config)
    assert gap() < 0.6 * before


def test_sampled_neighbourhoods_are_bounded_and_reach_every_edge(pair):
    bags, rows = arc_bags(pair), torch.arange(sum(pair.sizes))
    seen = set()
    for _ in range(40):
        (hop,) = bags.hops(rows[bags.pointer.diff() < 20], 1, fanout=5)
        count = bags.pointer.diff()[hop.own]
        assert torch.bincount(hop.edge_index[1], minlength=len(count)).equal(count.clamp(max=5))
        seen |= set(map(tuple, hop.edge_index.T.tolist()))
    assert seen == set(map(tuple, bags.hops(hop.own, 1)[0].edge_index.T.tolist()))
