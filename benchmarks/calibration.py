"""Requested against real precision when many entities have no counterpart, and the reliability plot.

    python benchmarks/calibration.py [--data data] [--plot docs/reliability.png]

Structure only, 30% seeds, all entities as candidates. One end of a share of the test links is deleted with its
triples, which leaves the other end dangling. Pairs of two entities that never had a link cannot be judged.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import torch
from measure import remembered

import geea_pyg
from geea_pyg.data import dangling_split
from geea_pyg.evaluation import link_metrics, reliability
from geea_pyg.matching import select_links

FOLDERS, DROPS, PRECISIONS = ("dbp15k/zh_en", "srprs/fr_en"), (0.3, 0.6), (0.95, 0.8)


def run(folder, drop, seed, device):
    pair = geea_pyg.load_pair(folder)
    pair, split, _ = dangling_split(pair, pair.split(seed=seed), drop, seed)
    scored = geea_pyg.align(
        pair, names=False, attributes=False, split=split, seed=seed, device=device, progress=False
    ).scored
    return {
        "links": [link_metrics(select_links(scored, wanted), split.test, split.dangling) for wanted in PRECISIONS],
        "reliability": reliability(scored, split.test, split.dangling)._asdict(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--plot", type=Path, default=Path("runs/reliability.png"))
    parser.add_argument("--results", type=Path, default=Path("runs/calibration.jsonl"))
    args = parser.parse_args()
    figure, axes = plt.subplots(1, len(FOLDERS), figsize=(9, 4.4), sharey=True, layout="constrained")
    columns = " | ".join(f"Precision at {wanted} | Recall" for wanted in PRECISIONS)
    print(f"| Data | Dropped | {columns} |\n" + "|---" * (2 + 2 * len(PRECISIONS)) + "|")
    for folder, axis in zip(FOLDERS, axes, strict=True):
        axis.plot([0, 1], [0, 1], color="0.6", linestyle="--", linewidth=1)
        for number, drop in enumerate(DROPS):
            runs = [
                remembered(
                    args.results, [folder, drop, seed, args.device], run, args.data / folder, drop, seed, args.device
                )
                for seed in range(args.seeds)
            ]
            table = torch.tensor([[[m["precision"], m["recall"]] for m in r["links"]] for r in runs]).flatten(1)
            cells = " | ".join(f"{values.mean():.3f} ({values.min():.3f})" for values in table.T)
            print(f"| {folder} | {drop:.0%} | {cells} |", flush=True)
            for seed, curve in enumerate(r["reliability"] for r in runs):
                label = None if seed else f"{drop:.0%} of test links dropped"
                axis.plot(curve["claimed"], curve["observed"], ".-", color=f"C{number}", linewidth=1, label=label)
        axis.set(title=folder, xlabel="stated probability")
    axes[0].set_ylabel("share of pairs that are right")
    axes[0].legend(frameon=False)
    figure.savefig(args.plot, dpi=110)


if __name__ == "__main__":
    main()
