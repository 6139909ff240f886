"""A model of stock PyG layers gains GEEAHead without an edit. The three marked lines are all it takes.

python examples/plug_in_head.py [BENCHMARK_FOLDER]
"""

import sys
import time

import torch
import torch.nn.functional as F
from torch_geometric.nn import GATConv
from torch_geometric.utils import to_undirected

import geea_pyg
from geea_pyg.evaluation import embedding_metrics


class MyGAT(torch.nn.Module):
    """Encodes both graphs side by side, the left rows first."""

    def __init__(self, num_nodes, channels):
        super().__init__()
        self.x = torch.nn.Parameter(0.1 * torch.randn(num_nodes, channels))
        self.conv1, self.conv2 = GATConv(channels, channels), GATConv(channels, channels)

    def forward(self, edge_index):
        hidden = self.conv1(F.dropout(self.x, 0.3, self.training), edge_index)
        return hidden + self.conv2(hidden.tanh(), edge_index)


def alignment_loss(left, right, links):
    logits = F.normalize(left[links[0]]) @ F.normalize(right[links[1]]).T / 0.1
    answer = torch.arange(len(logits))
    return F.cross_entropy(logits, answer) + F.cross_entropy(logits.T, answer)


pair = geea_pyg.load_pair(sys.argv[1]) if len(sys.argv) > 1 else geea_pyg.demo_pair(500)
split = pair.split(seed_ratio=0.3, val_ratio=0)
left_edges, right_edges = (graph["entity", "to", "entity"].edge_index for graph in pair.graphs)
edge_index = to_undirected(torch.cat([left_edges, right_edges + pair.sizes[0]], dim=1))


def train_and_score(with_head):
    torch.manual_seed(0)
    model = MyGAT(sum(pair.sizes), 128)
    head = geea_pyg.GEEAHead(model, pair, channels=128) if with_head else None  # 1. Wrap it.
    optimizer = torch.optim.Adam((head or model).parameters(), lr=0.005)
    for _ in range(60):
        optimizer.zero_grad()
        if head:
            out = head(edge_index, links=split.train)  # 2. Pass the training links too.
            loss = alignment_loss(out.left, out.right, split.train) + out.loss  # 3. Add the head's loss.
        else:
            loss = alignment_loss(*model(edge_index).split(pair.sizes), split.train)
        loss.backward()
        optimizer.step()
    left, right = model.eval()(edge_index).split(pair.sizes)  # The head is no longer needed.
    return embedding_metrics(left, right, split.test, pair.pools(split), csls_k=10)


print("The model's own embeddings: 30% seeds, no names, all candidates, CSLS")
for label, with_head in (("without the head", False), ("with the head", True)):
    started = time.perf_counter()
    metrics = "  ".join(f"{name} {value:.3f}" for name, value in train_and_score(with_head).items())
    print(f"{label:<17} {metrics}  ({time.perf_counter() - started:.0f} s)", flush=True)
