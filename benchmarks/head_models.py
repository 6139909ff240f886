"""Models of stock PyG layers, and the plain training loop that a user would write around them."""

import time

import torch
import torch.nn.functional as F
from torch_geometric.nn import GATConv, GCNConv, RGCNConv, SAGEConv
from torch_geometric.utils import to_undirected

from geea_pyg import GEEAHead
from geea_pyg.data import TRIPLES, directed_triples

CHANNELS = 128
# RGCNConv makes a pass per relation, so each graph's most frequent ones keep a type and all others share one.
_OWN_RELATIONS = 3
_EDGE_TYPES = 2 * (2 * _OWN_RELATIONS + 1)
LAYERS = {
    "GATConv": lambda: GATConv(CHANNELS, CHANNELS),
    "GCNConv": lambda: GCNConv(CHANNELS, CHANNELS),
    "SAGEConv": lambda: SAGEConv(CHANNELS, CHANNELS),
    "RGCNConv": lambda: RGCNConv(CHANNELS, CHANNELS, _EDGE_TYPES, num_bases=2),
}


class Stock(torch.nn.Module):
    """The model of examples/plug_in_head.py with any layer: a free table under two layers, the left rows first."""

    def __init__(self, layer, pair):
        super().__init__()
        self.x = torch.nn.Parameter(0.1 * torch.randn(sum(pair.sizes), CHANNELS))
        self.conv1, self.conv2 = LAYERS[layer](), LAYERS[layer]()
        edges = torch.cat([pair.left[TRIPLES].edge_index, pair.right[TRIPLES].edge_index + pair.sizes[0]], dim=1)
        self.graph = typed_edges(pair, edges) if layer == "RGCNConv" else (to_undirected(edges),)

    def forward(self):
        hidden = self.conv1(F.dropout(self.x, 0.3, self.training), *self.graph)
        return hidden + self.conv2(hidden.tanh(), *self.graph)


def typed_edges(pair, edges):
    kinds = []
    for side, graph in enumerate(pair.graphs):
        relation = graph[TRIPLES].edge_type
        place = torch.bincount(relation).argsort(descending=True, stable=True).argsort()[relation]
        kinds.append((1 + side * _OWN_RELATIONS + place).where(place < _OWN_RELATIONS, 0))
    kind = torch.cat(kinds)
    return torch.cat([edges, edges.flip(0)], dim=1), torch.cat([2 * kind, 2 * kind + 1])


def alignment_loss(left, right, links):
    """InfoNCE in both directions."""
    logits = (F.normalize(left[links[0]]) / 0.1) @ F.normalize(right[links[1]]).T
    return -(logits.log_softmax(0).diagonal() + logits.log_softmax(1).diagonal()).mean()


def fit(model, pair, links, epochs, head=None, channels=CHANNELS):
    """The model's own embeddings, the head if ``head`` has its arguments, and the seconds of training.

    The head's set-up is timed too. A model without weights trains only the head.
    """
    started, learns = time.perf_counter(), bool(list(model.parameters()))
    trained = model if head is None else GEEAHead(model, pair, channels, **head)
    optimizer = torch.optim.Adam(trained.parameters(), lr=0.005)
    for _ in range(epochs):
        optimizer.zero_grad()
        if head is None:
            loss = alignment_loss(*model().split(pair.sizes), links)
        else:
            out = trained(links=links)
            loss = out.loss + (alignment_loss(out.left, out.right, links) if learns else 0)
        loss.backward()
        optimizer.step()
    loss.item()  # Waits for the device.
    seconds = time.perf_counter() - started
    trained.eval()
    with torch.no_grad():
        z = model()
    return z.split(pair.sizes) if learns else z, trained, seconds


class Frozen(torch.nn.Module):
    """Two embedding spaces that no longer learn."""

    def __init__(self, left, right):
        super().__init__()
        self.register_buffer("left", left)
        self.register_buffer("right", right)

    def forward(self):
        return self.left, self.right


def embed_alone(graph, channels, steps=300):
    """Unit embeddings of one graph that know nothing of the other: TransE with in-batch negatives."""
    head, relation, tail, num_relations = directed_triples(graph)
    entities, relations = (
        torch.nn.Parameter(0.01 * torch.randn(size, channels, device=head.device))
        for size in (graph["entity"].num_nodes, num_relations)
    )
    optimizer = torch.optim.Adam([entities, relations], lr=0.01)
    for _ in range(steps):
        drawn = torch.randint(len(head), (2048,), device=head.device)
        h, t = (F.normalize(entities[ends[drawn]]) for ends in (head, tail))
        optimizer.zero_grad()
        alignment_loss(
            h + relations[relation[drawn]], t, torch.arange(2048, device=head.device).repeat(2, 1)
        ).backward()
        optimizer.step()
    return F.normalize(entities.detach())


def ridge(x, y, penalty):
    return torch.linalg.solve(x.T @ x + penalty * torch.eye(x.size(1), device=x.device), x.T @ y)


def procrustes(x, y):
    u, _, v = torch.linalg.svd(x.T @ y, full_matrices=False)
    return u @ v
