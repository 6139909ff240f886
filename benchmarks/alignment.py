"""Hits@1 on the public benchmarks over several random seeds, with time and peak memory.

    python benchmarks/alignment.py [--data data] [--model auto] [--only zh] [--results runs/alignment.jsonl]

Each run has a process of its own and is appended to the results file, so an interrupted table resumes.
Time is that of ``align``; memory includes Python, torch and loading.
"""

import argparse
import statistics
import time
from pathlib import Path
from typing import NamedTuple

from measure import in_fresh_process, peak_gb, remembered

import geea_pyg


class Case(NamedTuple):
    folder: str
    seed_ratio: float = 0.3
    protocol: str = "test"
    inputs: str = "structure"

    def __str__(self):
        return f"{self.folder} | {self.seed_ratio:.0%} | {self.protocol} | {self.inputs}"


DBP15K = [f"dbp15k/{language}_en" for language in ("zh", "ja", "fr")]
CASES = [
    *(Case(folder) for folder in DBP15K),
    *(Case(folder, protocol="all") for folder in DBP15K),
    Case("mmkg/FBDB15K", 0.2),
    Case("mmkg/FBYG15K", 0.2),
    Case("srprs/fr_en"),
    Case("dbp15k/zh_en", 0.05),
    Case("dbp15k/zh_en", 0.01),
    *(Case(folder, inputs="+ translated names") for folder in DBP15K),
    *(Case(folder, inputs="+ attribute keys") for folder in DBP15K),
]


def run(case, seed, args):
    folder = args.data / case.folder
    names = folder.parent / "translated_ent_name" / f"dbp_{folder.name}.json" if "names" in case.inputs else None
    pair = geea_pyg.load_pair(folder, names=names)
    started = time.perf_counter()
    result = geea_pyg.align(
        pair,
        model=args.model,
        names=names is not None,
        attributes="attribute" in case.inputs,
        split=pair.split(case.seed_ratio, seed=seed),
        protocol=case.protocol,
        seed=seed,
        device=args.device,
        progress=False,
    )
    return result.metrics | {"seconds": time.perf_counter() - started, "gb": peak_gb()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--model", default="auto")
    parser.add_argument("--only", default="", help="run the rows that hold this text")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--results", type=Path, default=Path("runs/alignment.jsonl"))
    args = parser.parse_args()
    print("| Data | Seeds | Protocol | Inputs | Hits@1 | Hits@10 | MRR | Seconds | Peak GB |\n" + "|---" * 9 + "|")
    for case in (case for case in CASES if args.only in str(case)):
        try:
            runs = [
                remembered(
                    args.results, [*case, seed, args.model, args.device], in_fresh_process, run, case, seed, args
                )
                for seed in range(args.seeds)
            ]
        except geea_pyg.InputError as error:
            print(f"| {case} | not run: {error} |")
            continue
        mean = {name: statistics.mean(run[name] for run in runs) for name in runs[0]}
        spread = f" ± {statistics.stdev(run['hits@1'] for run in runs):.3f}" if len(runs) > 1 else ""
        print(
            f"| {case} | {mean['hits@1']:.3f}{spread} | {mean['hits@10']:.3f} | {mean['mrr']:.3f} "
            f"| {mean['seconds']:.0f} | {max(run['gb'] for run in runs):.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
