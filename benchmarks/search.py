"""What approximate search costs in Hits@1, and how its speed compares with faiss.

    python benchmarks/search.py [--data data/dbp15k/zh_en] [--keys 200000] [--device cuda]

The alignment is run with every search exact, and with every search by clusters, as on large graphs. The speed is that
of finding 8 neighbours for each of as many queries as keys, with building the index; it needs pip install faiss-cpu.
"""

import argparse
import math
import time
from pathlib import Path
from unittest.mock import patch

import torch
import torch.nn.functional as F

import geea_pyg
from geea_pyg.ops import clustered_top_k, top_k

PROBES = 12


def accuracy(args):
    pair = geea_pyg.load_pair(args.data)
    print("| Search | Hits@1 | Seconds |\n|---|---|---|")
    for name, setting in {
        "exact": patch("geea_pyg.ops.search._CLUSTER_SIZE", 1 << 60),
        "by clusters": patch("geea_pyg.matching.search.EXACT_PAIRS", 0),
    }.items():
        with setting:
            result = geea_pyg.align(pair, names=False, attributes=False, device=args.device, progress=False)
        print(f"| {name} | {result.metrics['hits@1']:.4f} | {sum(result.run['timings'].values()):.0f} |", flush=True)


def by_faiss(queries, keys):
    import faiss

    lists = min(len(keys) // 256, 2 * math.isqrt(len(keys)))
    index = faiss.index_factory(keys.size(1), f"IVF{lists},Flat", faiss.METRIC_INNER_PRODUCT)
    index.train(keys[: 40 * lists].cpu().numpy())
    index.add(keys.cpu().numpy())
    index.nprobe = PROBES
    return torch.from_numpy(index.search(queries.cpu().numpy(), 8)[1]).to(keys.device)


def speed(args):
    torch.manual_seed(0)
    latent = torch.randn(args.keys, 32) @ torch.randn(32, 256)
    queries, keys = (F.normalize(latent + 8 * torch.randn_like(latent)).to(args.device) for _ in range(2))
    best = top_k(queries[:2000], keys, 1, "dot")[1]
    print("\n| Index | Nearest key found | Seconds |\n|---|---|---|")
    for name, search in {"ours": lambda *x: clustered_top_k(*x, 8, PROBES)[1], "faiss IVF": by_faiss}.items():
        started = time.perf_counter()
        found = (search(queries, keys)[:2000] == best).any(1).float().mean().item()
        print(f"| {name} | {found:.3f} | {time.perf_counter() - started:.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("data/dbp15k/zh_en"))
    parser.add_argument("--keys", type=int, default=200_000, help="0 leaves the comparison with faiss out")
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    accuracy(args)
    if args.keys:
        speed(args)


if __name__ == "__main__":
    main()
