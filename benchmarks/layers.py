"""Forward plus backward of our attention beside PyG's GATConv, at equal width and heads.

    python benchmarks/layers.py [--data data/dbp15k/zh_en] [--device cuda] [--sparse]

The graph is both sides together, with edges in both directions. Time is the median of the repeats, taken in
turns. Memory is the peak of the tensors that one pass allocates. --sparse times both layers with and without
torch-scatter and torch-sparse instead.
"""

import argparse
import statistics
import time
from unittest.mock import patch

import torch
from torch.profiler import ProfilerActivity, profile
from torch_geometric.nn import GATConv
from torch_geometric.utils import to_undirected

import geea_pyg
from geea_pyg.data import TRIPLES
from geea_pyg.nn import FusedGATConv


def one_pass(layer, x, edge_index, grad):
    started = time.perf_counter()
    torch.autograd.grad(layer(x, edge_index), [x, *layer.parameters()], grad)
    if x.is_cuda:
        torch.cuda.synchronize()
    return time.perf_counter() - started


def peak_mb(layer, x, *inputs):
    if x.is_cuda:
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        one_pass(layer, x, *inputs)
        return (torch.cuda.max_memory_allocated() - before) / 1e6
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as trace:
        one_pass(layer, x, *inputs)
    events = [event for event in trace.profiler.kineto_results.events() if event.name() == "[memory]"]
    changes = [event.nbytes() for event in sorted(events, key=lambda event: event.start_ns())]
    return torch.tensor(changes).cumsum(0).max().item() / 1e6


def compare_extensions(edges, size, repeats):
    from torch_sparse import SparseTensor

    x = torch.randn(size, 300, device=edges.device, requires_grad=True)
    adjacency = SparseTensor.from_edge_index(edges.flip(0), sparse_sizes=(size, size))
    cases = {"neither": (False, edges), "torch-scatter": (True, edges), "`SparseTensor`": (True, adjacency)}
    print("| Seconds |", " | ".join(cases), "|\n|---|---|---|---|")

    def timed(layer, present, graph):
        with patch.multiple("torch_geometric.typing", WITH_TORCH_SCATTER=present, WITH_TORCH_SPARSE=present):
            return one_pass(layer, x, graph, x)

    for kind in (GATConv, FusedGATConv):
        layer = kind(300, 300).to(x.device)
        turns = [[timed(layer, *case) for case in cases.values()] for _ in range(1 + repeats)]
        seconds = [statistics.median(times) for times in zip(*turns[1:], strict=True)]
        print(f"| `{kind.__name__}` |", " | ".join(f"{s:.2f}" for s in seconds), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", help="a benchmark folder; by default the demo data")
    parser.add_argument("--entities", type=int, default=20000, help="per side, of the demo data")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--sparse", action="store_true")
    args = parser.parse_args()
    pair = geea_pyg.load_pair(args.data) if args.data else geea_pyg.demo_pair(args.entities)
    edges = torch.cat([pair.left[TRIPLES].edge_index, pair.right[TRIPLES].edge_index + pair.sizes[0]], dim=1)
    edges = to_undirected(edges).to(args.device)
    print(f"{sum(pair.sizes)} nodes, {edges.size(1)} edges, {args.device}\n")
    if args.sparse:
        compare_extensions(edges, sum(pair.sizes), args.repeats)
        return
    print("| Width | Heads | GATConv | FusedGATConv | Speed-up |\n|---|---|---|---|---|")
    for width, heads in ((300, 1), (300, 2), (128, 1), (128, 4)):
        x = torch.randn(sum(pair.sizes), width, device=args.device, requires_grad=True)
        inputs = x, edges, torch.randn_like(x)
        layers = [kind(width, width // heads, heads).to(args.device) for kind in (GATConv, FusedGATConv)]
        memory = [peak_mb(layer, *inputs) for layer in layers]  # Also the warm-up.
        turns = [[one_pass(layer, *inputs) for layer in layers] for _ in range(args.repeats)]
        seconds = [statistics.median(times) for times in zip(*turns, strict=True)]
        cells = " | ".join(f"{1000 * s:.3g} ms, {mb:.0f} MB" for s, mb in zip(seconds, memory, strict=True))
        print(f"| {width} | {heads} | {cells} | {seconds[0] / seconds[1]:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
