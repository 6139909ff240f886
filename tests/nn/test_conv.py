"""Every layer: fused path = message path = dense formula, in values and in gradients."""

from typing import NamedTuple

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close
from torch_geometric import EdgeIndex
from torch_geometric.explain import Explainer, GNNExplainer
from torch_geometric.explain.algorithm.utils import clear_masks, set_masks
from torch_geometric.nn import GATConv, MessagePassing, to_hetero
from torch_geometric.utils import coalesce, to_torch_csr_tensor

from geea_pyg.nn import (
    DiagonalGATConv,
    EntityToRelationAttention,
    FusedGATConv,
    HighwayGCNConv,
    NeighbourAttention,
    ReflectionConv,
    RelationToEntityAttention,
)

WIDTH, RELATIONS = 32, 4


class Case(NamedTuple):
    x: torch.Tensor
    r: torch.Tensor
    edges: torch.Tensor
    types: torch.Tensor


def make_case(nodes=9, edges=30, device="cpu", dtype=torch.double):
    """Has parallel edges, a self-loop, an isolated last node and an unused last relation."""
    index = torch.randint(nodes - 1, (2, edges), device=device)
    index[:, :2], index[0, 2:4], index[1, 2:4] = 0, 1, 2
    x, r = (torch.randn(n, WIDTH, device=device, dtype=dtype, requires_grad=True) for n in (nodes, RELATIONS))
    return Case(x, r, index, torch.randint(RELATIONS - 1, (edges,), device=device))


def attention(score, group, groups, values, slope=0.01):
    weight = (torch.arange(groups, device=group.device)[:, None] == group) * F.leaky_relu(score, slope).exp()
    return weight / weight.sum(1, keepdim=True).clamp(min=1e-30) @ values


def dense_gat(layer, c):
    loops = torch.arange(len(c.x), device=c.x.device).repeat(2, 1)
    j, i = torch.cat([c.edges[:, c.edges[0] != c.edges[1]], loops], 1)
    heads = [
        attention(h[j] @ a_src + h[i] @ a_dst, i, len(c.x), h[j], 0.2)
        for h, a_src, a_dst in zip(
            (c.x @ layer.lin.weight.T).chunk(layer.heads, 1), layer.att_src[0], layer.att_dst[0], strict=True
        )
    ]
    return (torch.cat(heads, 1) if layer.concat else sum(heads) / layer.heads) + layer.bias


def dense_highway(layer, c):
    adjacency = c.x.new_zeros(len(c.x), len(c.x)).index_put(tuple(c.edges.flip(0)), c.x.new_ones(()), True)
    scale = adjacency.sum(1).clamp(min=1).rsqrt().diag()
    gate = layer.gate(c.x).sigmoid()
    return gate * (scale @ adjacency @ scale @ c.x).relu() + (1 - gate) * c.x


def dense_neighbours(layer, c):
    j, i = c.edges
    return attention(torch.cat([c.x[i], c.x[j]], 1) @ layer.att.weight.flatten(), i, len(c.x), c.x[j]).relu()


def dense_to_relations(layer, c):
    ends = layer.lin_head(c.x[c.edges[0]]), layer.lin_tail(c.x[c.edges[1]])
    vectors = torch.cat([layer.att_head.weight, layer.att_tail.weight], 1)
    return sum(attention(torch.cat(ends, 1) @ a, c.types, RELATIONS, end) for a, end in zip(vectors, ends, strict=True))


def dense_to_entities(layer, c):
    r = c.r[c.types]
    scores = (
        c.x[end] @ a + r @ layer.att_relation.weight[0] for end, a in zip(c.edges, layer.att_entity.weight, strict=True)
    )
    return torch.cat([attention(score, end, len(c.x), r) for score, end in zip(scores, c.edges, strict=True)], 1)


def dense_diagonal(layer, c):
    j, i = c.edges
    heads = []
    for w, a in zip(layer.weight, torch.cat([*layer.att], 1), strict=True):
        score = -F.leaky_relu(torch.cat([w * c.x[i], w * c.x[j]], 1) @ a, 0.2)
        heads.append(attention(score, i, len(c.x), w * c.x[j], slope=1))
    return sum(heads) / len(heads)


def dense_reflection(layer, c):
    r = F.normalize(c.r)[c.types]
    mirrors = torch.eye(WIDTH, device=r.device) - 2 * r[:, :, None] * r[:, None]
    messages = (mirrors @ c.x[c.edges[0], :, None])[..., 0]
    return attention(r @ layer.att.weight[0], c.edges[1], len(c.x), messages, slope=1)


LAYERS = {
    "diagonal": (lambda: DiagonalGATConv(WIDTH, heads=3), dense_diagonal),
    "reflection": (lambda: ReflectionConv(WIDTH), dense_reflection),
    "gat": (lambda: FusedGATConv(WIDTH, 16, heads=2), dense_gat),
    "gat-mean": (lambda: FusedGATConv(WIDTH, 8, heads=3, concat=False), dense_gat),
    "highway": (lambda: HighwayGCNConv(WIDTH), dense_highway),
    "neighbours": (lambda: NeighbourAttention(WIDTH), dense_neighbours),
    "to-relations": (lambda: EntityToRelationAttention(WIDTH, WIDTH), dense_to_relations),
    "to-entities": (lambda: RelationToEntityAttention(WIDTH, WIDTH), dense_to_entities),
}
every_layer = pytest.mark.parametrize("name", LAYERS)


def run(layer, c):
    if isinstance(layer, EntityToRelationAttention):
        return layer(c.x, c.edges, c.types, RELATIONS)
    if isinstance(layer, RelationToEntityAttention):
        return torch.cat(layer(c.x, c.r, c.edges, c.types), 1)
    if isinstance(layer, ReflectionConv):
        return layer(c.x, c.r, c.edges, c.types)
    return layer(c.x, c.edges)


def with_gradients(out, layer, c):
    inputs = [c.x, c.r, *layer.parameters()]
    return out, torch.autograd.grad(out.sin().sum(), inputs, materialize_grads=True)


@every_layer
@pytest.mark.parametrize("edges", [0, 30])
@pytest.mark.parametrize("fuse", [True, False])
def test_matches_dense_formula(name, edges, fuse, device):
    make, dense = LAYERS[name]
    layer, case = make().to(device, torch.double), make_case(edges=edges, device=device)
    assert isinstance(layer, MessagePassing)
    layer.fuse = fuse
    assert_close(with_gradients(run(layer, case), layer, case), with_gradients(dense(layer, case), layer, case))


@every_layer
@pytest.mark.parametrize("form", ["EdgeIndex", "sorted EdgeIndex", "int32", "SparseTensor"])
def test_edge_forms_agree(name, form):
    layer, case = LAYERS[name][0]().double(), make_case()
    if form == "SparseTensor":
        sparse = pytest.importorskip("torch_sparse").SparseTensor
        matrix = sparse(row=case.edges[1], col=case.edges[0], value=case.types, sparse_sizes=(9, 9))
        other = case._replace(edges=matrix, types=None)
    elif form == "sorted EdgeIndex":
        edges, order = EdgeIndex(case.edges).sort_by("col")
        other = case._replace(edges=edges, types=case.types[order])
    else:
        other = case._replace(edges=case.edges.int() if form == "int32" else EdgeIndex(case.edges))
    assert_close(with_gradients(run(layer, other), layer, case), with_gradients(run(layer, case), layer, case))


@every_layer
def test_only_the_message_path_allocates_edges_by_channels(name, largest_tensor):
    nodes, edges = 600, 8000
    layer, case = LAYERS[name][0](), make_case(nodes, edges, dtype=torch.float)
    largest = {}
    for layer.fuse in (True, False):
        with largest_tensor() as seen:
            run(layer, case).sum().backward()
        largest[layer.fuse] = seen.numel
    assert largest[True] < min(edges * WIDTH, nodes * nodes) / 4
    assert largest[False] >= edges * 24


@every_layer
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.double])
def test_device_and_dtype_follow_the_inputs(name, dtype):
    layer, case = LAYERS[name][0]().to(dtype), make_case(dtype=dtype)
    with torch.device("meta"):
        out = run(layer, case)
        out.sum().backward()
    assert (out.device.type, out.dtype) == ("cpu", dtype)
    assert case.x.grad.isfinite().all()


@every_layer
def test_autocast(name, device):
    layer, case = LAYERS[name][0]().to(device), make_case(device=device, dtype=torch.float)
    with torch.autocast(device.type, torch.bfloat16):
        out = run(layer, case)
    out.sum().backward()
    assert_close(out.float(), run(layer, case), atol=0.1, rtol=0.1)


def test_huge_scores_keep_the_softmax_finite():
    case = make_case()
    assert NeighbourAttention(WIDTH).double()(1e6 * case.x, case.edges).isfinite().all()


def masked(layer, case, mask):
    set_masks(layer, mask, case.edges, apply_sigmoid=False)
    out = run(layer, case)
    clear_masks(layer)
    return out


@every_layer
def test_an_edge_mask_hits_its_own_edge(name):
    """The edges join distinct nodes by distinct relations, so masking one changes only what that edge reaches."""
    layer, case = LAYERS[name][0]().double(), make_case()
    case = case._replace(edges=torch.tensor([[0, 1, 2], [5, 4, 3]]), types=torch.tensor([2, 1, 0]))
    assert_close(masked(layer, case, torch.ones(3)), run(layer, case))
    changed = (masked(layer, case, torch.tensor([0.0, 1, 1])) - run(layer, case)).abs().sum(1) > 1e-9
    assert changed.nonzero()[:, 0].tolist() == {"to-relations": [2], "to-entities": [0, 5]}.get(name, [5])


def test_gnn_explainer_gives_pygs_masks():
    theirs, ours, case = GATConv(WIDTH, 4, heads=2), FusedGATConv(WIDTH, 4, heads=2), make_case(dtype=torch.float)
    ours.load_state_dict(theirs.state_dict())
    config, masks = {"mode": "regression", "task_level": "node", "return_type": "raw"}, []
    for layer in (theirs, ours):
        torch.manual_seed(0)
        explainer = Explainer(layer, GNNExplainer(epochs=5), "model", config, edge_mask_type="object")
        masks.append(explainer(case.x.detach(), case.edges, index=2).edge_mask)
    assert masks[0].any()
    assert_close(*masks)


@every_layer
def test_message_hooks_see_the_messages(name):
    layer, case, seen = LAYERS[name][0]().double(), make_case(), []
    layer.register_message_forward_hook(lambda layer, inputs, messages: seen.append(len(messages)))
    run(layer, case)
    assert min(seen) >= 28


@every_layer
def test_compiles(name):
    torch.compiler.reset()
    layer, case = LAYERS[name][0]().double(), make_case()
    expected = with_gradients(run(layer, case), layer, case)
    assert_close(with_gradients(torch.compile(run, backend="eager")(layer, case), layer, case), expected)


@every_layer
def test_reset_parameters_draws_every_weight_anew(name):
    layer = LAYERS[name][0]()
    for parameter in layer.parameters():
        parameter.data.fill_(7)
    layer.reset_parameters()
    assert all((parameter != 7).all() for parameter in layer.parameters())


GAT_OPTIONS = [
    ((WIDTH, 5), {}),
    ((WIDTH, 5, 2, False, 0.1, 0.5), {}),
    ((WIDTH, 5), {"heads": 2, "concat": False, "add_self_loops": False, "bias": False}),
    ((-1, 5), {"heads": 3, "residual": True}),
    ((WIDTH, 5), {"heads": 2, "edge_dim": 3, "fill_value": "add"}),
    (((WIDTH, 7), 5), {"heads": 2, "residual": True}),
    (((-1, -1), 5), {"add_self_loops": False}),
    ((WIDTH, 5), {"aggr": "max"}),
    ((WIDTH, 5), {"flow": "target_to_source"}),
]


@pytest.mark.parametrize(("args", "options"), GAT_OPTIONS)
def test_gat_is_a_drop_in_for_pyg(args, options, device):
    case = make_case(device=device, dtype=torch.float)
    x = (case.x, torch.randn(8, 7, device=device)) if isinstance(args[0], tuple) else case.x
    inputs = x, case.edges, torch.randn(30, 3, device=device) if "edge_dim" in options else None
    theirs, ours = (kind(*args, **options).to(device) for kind in (GATConv, FusedGATConv))
    theirs(*inputs), ours(*inputs)
    ours.load_state_dict(theirs.state_dict())
    results = []
    for layer in (theirs, ours):
        torch.manual_seed(0)  # For the same dropout.
        out, attention = layer(*inputs, return_attention_weights=True)
        results.append((with_gradients(out, layer, case), attention))
    assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.filterwarnings("ignore:Sparse")
def test_gat_reads_a_torch_sparse_matrix_as_pyg_does():
    layer, case = FusedGATConv(WIDTH, 5, heads=2), make_case(dtype=torch.float)
    edges = coalesce(case.edges)
    matrix = to_torch_csr_tensor(edges.flip(0), size=(9, 9))
    assert_close(layer(case.x, matrix), layer(case.x, edges))
    layer.add_self_loops = False
    assert_close(layer(case.x, matrix, return_attention_weights=True)[0], layer(case.x, edges))


def test_gat_goes_through_to_hetero():
    class Net(torch.nn.Module):
        def __init__(self, kind):
            super().__init__()
            self.conv = kind((-1, -1), 4, add_self_loops=False)

        def forward(self, x, edge_index):
            return self.conv(x, edge_index)

    x = {"a": torch.randn(4, 3), "b": torch.randn(6, 5)}
    edges = {("a", "r", "b"): torch.randint(4, (2, 9)), ("b", "s", "a"): torch.randint(4, (2, 7))}
    theirs, ours = (to_hetero(Net(kind), (list(x), list(edges))) for kind in (GATConv, FusedGATConv))
    theirs(x, edges), ours(x, edges)
    ours.load_state_dict(theirs.state_dict())
    assert_close(ours(x, edges), theirs(x, edges))
