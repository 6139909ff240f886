"""Forward plus backward of our attention beside PyG's GATConv, at equal width and heads.

    python benchmarks/layers.py [--data data/dbp15k/zh_en] [--device cuda]

The graph is both sides together, with edges in both directions. Time is the median of the repeats, taken in
turns. Memory is the peak of the tensors that one pass allocates.
"""

import argparse
import statistics
import time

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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", help="a benchmark folder; by default the demo data")
    parser.add_argument("--entities", type=int, default=20000, help="per side, of the demo data")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    pair = geea_pyg.load_pair(args.data) if args.data else geea_pyg.demo_pair(args.entities)
    edges = torch.cat([pair.left[TRIPLES].edge_index, pair.right[TRIPLES].edge_index + pair.sizes[0]], dim=1)
    edges = to_undirected(edges).to(args.device)
    print(f"{sum(pair.sizes)} nodes, {edges.size(1)} edges, {args.device}\n")
    print("| Width | Heads | GATConv | FusedGATConv | Speed-up |\n|---|---|---|---|---|")
    for width, heads in ((300, 1), (300, 2), (128, 1), (128, 4)):
        x = torch.randn(sum(pair.sizes), width, device=args.device, requires_grad=True)
        inputs = x, edges, torch.randn_like(x)
        layers = [kind(width, width // heads, heads).to(args.device) for kind in (GATConv, FusedGATConv)]
        memory = [peak_mb(layer, *inputs) for layer in layers]  # Also the warm-up.
        turns = [[one_pass(layer, *inputs) for layer in layers] for _ in range(args.repeats)]
        seconds = [statistics.median(times) for times in zip(*turns, strict=True)]
        cells = " | ".join(f"{s:.3f} s, {mb:.0f} MB" for s, mb in zip(seconds, memory, strict=True))
        print(f"| {width} | {heads} | {cells} | {seconds[0] / seconds[1]:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
