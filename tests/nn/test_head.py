import copy
import re
from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close
from torch_geometric.data import HeteroData
from torch_geometric.nn import SAGEConv, to_hetero

from geea_pyg import GEEAHead, demo_pair
from geea_pyg.data import ATTRIBUTES, TRIPLES, from_pyg
from geea_pyg.evaluation import embedding_metrics
from geea_pyg.nn import PosteriorConfig
from geea_pyg.nn.decoders import LabelOutput
from geea_pyg.nn.targets import pair_targets


class Tables(torch.nn.Module):
    """Free embeddings, returned in whatever shape ``arrange`` gives them."""

    def __init__(self, arrange=lambda z: z, rows=600):
        super().__init__()
        self.z, self.arrange = torch.nn.Parameter(torch.randn(rows, 12)), arrange

    def forward(self, scale=1):
        return self.arrange(scale * self.z)


def modalities(z):
    return {"graph": z[:, :8], "images": z[:, 8:]}


CHANNELS = {"graph": 8, "images": 4}


@pytest.mark.parametrize("arrange", [lambda z: z, lambda z: z.chunk(2), lambda z: {"entity": z, "other": z[:3]}])
def test_a_lone_tensor_is_its_own_joint_and_reconstructs_everything(pair, arrange, device):
    model = Tables(arrange).to(device)
    head = GEEAHead(model, pair, 12)
    out = head(scale=2, links=pair.links[:, :50])
    assert_close(torch.cat([out.left, out.right]), 2 * model.z)
    priors = {f"prior/entity/{name}" for name in ("graph", "relations", "attributes", "images")}
    assert set(out.terms) == {"distribution/entity", "post", "posterior", *priors}
    assert_close(out.loss, sum(out.terms.values()))
    out.loss.backward()
    assert any(parameter is model.z for parameter in head.parameters())
    assert all(parameter.grad.abs().sum() > 0 for parameter in head.parameters())


@pytest.mark.parametrize("arrange", [modalities, lambda z: tuple(map(modalities, z.chunk(2)))])
def test_modalities_go_by_name(pair, arrange):
    model = Tables(arrange)
    out = GEEAHead(model, pair, {"images": 4, "graph": 8})(links=pair.links)
    assert_close(out.right, torch.cat([F.normalize(model.z[300:, 8:]), F.normalize(model.z[300:, :8])], 1))
    assert_close(out.modalities["graph"][0], model.z[:300, :8])
    assert {name for name in out.terms if "prior" in name} == {"prior/graph/graph", "prior/images/images"}


def test_terms_match_the_papers_equations(pair, device):
    pair, model = pair.to(device), Tables(modalities).to(device)
    fusion = {"fusion": lambda parts: parts["graph"][:, :4] + parts["images"]}
    head = GEEAHead(model, pair, CHANNELS, posterior=False, **fusion).eval()
    links, everyone = pair.links[:, :40], torch.arange(300, device=device)
    sides = [modalities(z) for z in model.z.chunk(2)]
    expected = dict.fromkeys(head(links=links).terms, 0)
    for source, target, weight in ((0, 0, 1), (1, 1, 1), (0, 1, 5), (1, 0, 5)):
        rows, goals = (everyone, everyone) if source == target else (links[source], links[target])
        rebuilt, graph = {}, pair.graphs[target]
        for name, vae in head.vaes.items():
            mean, log_var = vae.encode(sides[source][name][rows])
            rebuilt[name] = vae.decode(mean)
            if source == target:
                expected[f"distribution/{name}"] += 0.5 * 0.5 * (mean**2 + log_var.exp() - 1 - log_var).mean() / 2
        adjacency = torch.zeros(300, 300, device=device)
        adjacency[tuple(graph[TRIPLES].edge_index)] = 1
        adjacency = adjacency.maximum(adjacency.T)
        logits = head.decoders["graph/graph"](rebuilt["graph"], target)
        bce = F.binary_cross_entropy_with_logits(logits, adjacency[goals]) * 300 / adjacency.sum(1).mean()
        error = head.decoders["images/images"](rebuilt["images"], target) - F.normalize(graph["entity"].images)[goals]
        expected["prior/graph/graph"] += weight / 12 * bce
        expected["prior/images/images"] += (
            weight / 12 * error[graph["entity"].images_mask[goals]].square().sum(1).mean()
        )
        expected["post"] += weight / 12 * F.mse_loss(head.fusion(rebuilt), head.fusion(sides[target])[goals].detach())
    out = head(links=links)
    assert_close(out.terms, expected)
    assert_close(torch.autograd.grad(out.loss, model.z), torch.autograd.grad(sum(expected.values()), model.z))


def test_the_pairs_links_are_never_read(pair):
    losses = []
    for links in (pair.links, pair.links[:, :0]):
        torch.manual_seed(1)
        losses.append(GEEAHead(Tables(), replace(pair, links=links), 12)(links=pair.links[:, :9]).loss)
    assert losses[0] == losses[1]


def test_sampled_nodes(pair):
    head = GEEAHead(Tables(), pair, 12, flow_weights={"xx": 0, "yy": 0}).eval()
    left, right = head.model().chunk(2)
    n_id = torch.randperm(300)[:200], torch.randperm(300)[:150]
    inside = torch.isin(pair.links[0], n_id[0]) & torch.isin(pair.links[1], n_id[1])
    sampled = head.loss(left[n_id[0]], right[n_id[1]], links=pair.links, n_id=n_id)
    assert_close(sampled.terms, head.loss(left, right, links=pair.links[:, inside]).terms)
    with pytest.raises(ValueError, match="n_id"):
        head.loss(left[:10], right, links=pair.links)


def test_targets_override_and_one_sided_features(pair):
    right = copy.copy(pair.right)
    del right["entity"].images
    targets = {"graph": (torch.randn(300, 3), torch.randn(300, 5)), "images": ["images", "attributes"]}
    out = GEEAHead(Tables(modalities), replace(pair, right=right), CHANNELS, targets=targets)(links=None)
    priors = {name for name in out.terms if "prior" in name}
    assert priors == {"prior/graph/given", "prior/images/images", "prior/images/attributes"}
    assert out.loss.isfinite()


def test_to_hetero_model(pair):
    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.conv = SAGEConv(4, 6)

        def forward(self, x, edge_index):
            return self.conv(x, edge_index)

    model = to_hetero(Net(), pair.left.metadata())
    outputs = [
        model(
            {kind: torch.randn(graph[kind].num_nodes, 4) for kind in graph.node_types},
            {kind: graph[kind].edge_index for kind in (TRIPLES, ATTRIBUTES)},
        )
        for graph in pair.graphs
    ]
    assert GEEAHead(model, pair, 6).loss(*outputs, links=pair.links).left is outputs[0]["entity"]


@pytest.mark.parametrize("names", [("a", "b"), ("c", "d")])
def test_a_tensor_per_node_type_is_read_in_the_graphs_order(names):
    def typed(first, second):
        graph = HeteroData({first: {"num_nodes": 2}, second: {"num_nodes": 3}})
        graph[first, "to", second].edge_index = torch.tensor([[0, 1], [2, 0]])
        return graph

    pair = from_pyg(typed("a", "b"), typed(*names), {("b", names[1]): torch.tensor([[0], [2]])})

    def by_type(z):
        left, right = {"b": z[2:5], "a": z[:2]}, {names[0]: None, names[1]: z[7:]}
        return (left, right) if "a" in names else left | right

    model = Tables(by_type, rows=10)
    out = GEEAHead(model, pair, 12)(links=pair.links)
    assert_close((out.left, out.right), (model.z[:5], F.pad(model.z[7:], (0, 0, 2, 0))))
    assert out.loss.isfinite()


def test_lazy_layers_and_the_compiler(pair):
    x, edges = torch.randn(600, 5), torch.randint(600, (2, 2000))
    head = GEEAHead(SAGEConv(-1, 6), pair, 6, posterior=PosteriorConfig(interval=1))
    head(x, edges, links=pair.links[:, :90])
    losses = []
    for version in (copy.deepcopy(head), torch.compile(head, backend="aot_eager")):
        torch.manual_seed(0)
        loss = version(x, edges, links=pair.links[:, :90]).loss
        losses.append((loss, torch.autograd.grad(loss, list(version.parameters()))))
    assert_close(*losses)


def test_reset_parameters_starts_over(pair):
    head = GEEAHead(torch.nn.Embedding(600, 8), pair, 8, directed=True, posterior=PosteriorConfig(interval=1))
    fresh = copy.deepcopy(head.state_dict())
    for _ in range(2):
        head(torch.arange(600), links=pair.links[:, :90])
    for parameter in head.parameters():
        parameter.data.fill_(7)
    head.reset_parameters()
    assert all((parameter != 7).all() for parameter in head.parameters())
    fixed = [
        name for name in fresh if re.search("posterior|gate|kept|directions|(graph|relations).outputs.*bias", name)
    ]
    assert_close({name: head.state_dict()[name] for name in fixed}, {name: fresh[name] for name in fixed})
    assert head.posterior.guesses.size(1) == 0


@pytest.mark.parametrize("width", [12, 7])
def test_translate_joins_two_separate_spaces(pair, width):
    left, right = torch.randn(300, 12), torch.randn(300, width)
    right[pair.links[1]] = left[pair.links[0]] @ torch.randn(12, width)
    channels, (seeds, others) = 12 if width == 12 else (12, width), pair.links.tensor_split(2, dim=1)
    head = GEEAHead(torch.nn.Identity(), pair, channels, posterior=False, skip=True, targets={"entity": None})
    optimizer = torch.optim.Adam(head.parameters(), 0.03)
    for _ in range(120):
        optimizer.zero_grad()
        head((left, right), links=seeds).loss.backward()
        optimizer.step()
    assert embedding_metrics(head.translate(left), right, others)["hits@1"] > 0.9
    assert head.translate({"entity": right}, "yx")["entity"].shape == left.shape


def test_device_and_dtype_follow_the_model(pair):
    head = GEEAHead(Tables().double(), pair, 12)
    with torch.device("meta"):
        loss = head(links=pair.links).loss
        loss.backward()
    assert (loss.device.type, loss.dtype) == ("cpu", torch.double)


def test_in_batch_negatives_estimate_the_same_loss(pair):
    target = pair_targets(pair)["graph"][0]
    whole, sampled = LabelOutput(4, target, 300), LabelOutput(4, target, 20, in_batch=True)
    sampled.load_state_dict(whole.state_dict())
    hidden, entities = torch.randn(8, 4), torch.arange(8)
    mean = torch.stack([sampled.loss(hidden, entities) for _ in range(400)]).mean(0)
    assert_close(mean, whole.loss(hidden, entities), rtol=0.02, atol=0)


def test_nothing_is_batch_by_entities(largest_tensor):
    pair = demo_pair(5000)
    sizes = {"hidden_channels": [8], "latent_channels": 8, "decoder_channels": [8]}
    head = GEEAHead(Tables(rows=10000), pair, 12, batch_size=500, negatives=32, posterior=False, **sizes)
    with largest_tensor() as seen:
        head(links=pair.links).loss.backward()
    assert seen.numel <= 10000 * 12


def test_cross_flows_learn_the_counterparts_neighbours(pair):
    head = GEEAHead(Tables(), pair, 12, targets={"entity": "graph"}, hidden_channels=[64], latent_channels=32)
    optimizer = torch.optim.Adam(head.parameters(), 0.01)
    for _ in range(150):
        optimizer.zero_grad()
        head(links=pair.links).loss.backward()
        optimizer.step()
    rebuilt = head.eval().vaes["entity"]({"xy": head.model.z[pair.links[0]]})["xy"].output
    guess = head.decoders["entity/graph"](rebuilt, 1).argmax(1)
    edges = {frozenset(edge) for edge in pair.right[TRIPLES].edge_index.T.tolist()}
    assert sum(frozenset(edge) in edges for edge in torch.stack([pair.links[1], guess], 1).tolist()) > 0.8 * len(guess)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (Tables(), {"channels": 10}, "10 wide"),
        (Tables(rows=500), {"channels": 12}, "500 rows"),
        (Tables(modalities), {"channels": 12}, "channels={name: width}"),
        (Tables(), {"channels": 12, "targets": {"entity": "sound"}}, "no feature 'sound'"),
        (Tables(), {"channels": 12, "loss_weights": {"kl": 1}}, "unknown keys"),
    ],
)
def test_mistakes_are_named(pair, model, options, message):
    with pytest.raises(ValueError, match=message):
        GEEAHead(model, pair, **options)(links=pair.links)
