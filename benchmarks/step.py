"""One GEEA training step at the paper's shapes, and beside a plain dense formulation at a size that fits.

    python benchmarks/step.py [--data data/dbp15k/zh_en] [--entities 8000] [--device cuda]

The step has the ``geea`` preset's sizes: 2,500 links, 2 x 2,800 sampled entities, four modalities with generated
2,048-d image vectors for three entities in four, forward, backward and update. The dense formulation has the same
weights and terms, but an entities x entities attention matrix, dense bags, every row projected, and every label scored.
Time is the median of the repeats after a warm-up; memory is the peak of a fresh process.
"""

import argparse
import statistics
import time

import torch
import torch.nn.functional as F
from measure import in_fresh_process, peak_gb

import geea_pyg
from geea_pyg.training import PRESETS, Stepper

PRESET = PRESETS["geea"]


def as_matrix(bags):
    edges, values = bags.select(torch.arange(bags.size, device=bags.values.device))
    return values.new_zeros(bags.size, bags.num_labels).index_put_(tuple(edges.as_tensor().flip(0)), values)


class DenseAttention(torch.nn.Module):
    def __init__(self, sparse):
        super().__init__()
        self.sparse, self.apart = sparse, as_matrix(sparse.neighbours) == 0

    def layer(self, conv, x):
        heads = []
        for weight, as_target, as_source in zip(conv.weight, *conv.att, strict=True):
            u = weight * x
            score = -F.leaky_relu((u @ as_target)[:, None] + u @ as_source, 0.2)
            heads.append(score.masked_fill(self.apart, -torch.inf).softmax(1) @ u)
        return sum(heads) / len(heads)

    def forward(self, rows):
        first, last = self.sparse.convs
        return self.layer(last, F.elu(self.layer(first, self.sparse.table)))[rows]


class DenseBags(torch.nn.Module):
    def __init__(self, sparse):
        super().__init__()
        self.sparse, self.counts = sparse, as_matrix(sparse.bags)

    def forward(self, rows):
        return ((self.counts @ self.sparse.weight + self.sparse.bias) * self.counts.any(1, keepdim=True))[rows]


def build(pair, dense):
    head = PRESET.build(pair)
    if dense:
        inputs, rows = head.model.inputs, torch.arange(sum(pair.sizes), device=pair.links.device)
        expected = head.model.encode(rows)
        inputs["graph"] = DenseAttention(inputs["graph"])
        inputs.update({name: DenseBags(inputs[name]) for name in ("relations", "attributes")})
        with torch.no_grad():
            torch.testing.assert_close(head.model.encode(rows), expected, atol=1e-4, rtol=1e-3)
        head.model.needs_all_rows = True
        for module in head.modules():
            if hasattr(module, "negatives"):
                module.negatives = module.linear.out_features
    return head


def time_steps(source, dense, args):
    pair = geea_pyg.demo_pair(source) if isinstance(source, int) else geea_pyg.load_pair(source)
    torch.manual_seed(0)
    for graph, size in zip(pair.graphs, pair.sizes, strict=True):
        graph["entity"].images, graph["entity"].images_mask = torch.randn(size, 2048), torch.rand(size) < 0.75
    pair = pair.to(args.device)
    step, seconds = Stepper(build(pair, dense), PRESET.change(bfloat16=args.bfloat16).config), []
    for epoch in range(args.repeats + 1):
        links = pair.links[:, torch.randperm(pair.links.size(1))[: PRESET.config.batch_size]]
        started = time.perf_counter()
        step(links, epoch).item()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds[1:]), torch.cuda.max_memory_allocated() / 1e9 if links.is_cuda else peak_gb()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", help="a benchmark folder")
    parser.add_argument("--entities", type=int, default=8000, help="per side of the generated pair; 0 skips it")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--bfloat16", action=argparse.BooleanOptionalAction, help="by default, if it is fast")
    args = parser.parse_args()
    print("| Data | Formulation | Seconds | Peak GB |\n|---|---|---|---|")
    for source, dense in ((args.data, False), (args.entities, False), (args.entities, True)):
        if source:
            seconds, gb = in_fresh_process(time_steps, source, dense, args)
            name = source if source == args.data else f"generated, {source} a side"
            print(f"| {name} | {'dense' if dense else 'ours'} | {seconds:.3g} | {gb:.1f} |", flush=True)


if __name__ == "__main__":
    main()
