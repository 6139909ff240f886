"""What the head is worth to models that were not written for it.

    python benchmarks/head.py stock dangling [--data data] [--splits 3] [--device cuda] [--workers 8]

stock      Hits@1 of four models of stock PyG layers: alone, with the paper's head, and with the default head.
dangling   The GAT again, with one end of half the test links deleted.
presets    The library's own encoders without and with the head, selected on validation links.
translate  The x -> y flow beside the raw embeddings, and between separate spaces beside Procrustes and ridge.
terms      The GAT with parts of the head left out.
time       Training time with the default head over that with the paper's. Run it alone, with one worker.

Hits@1 is of the model's own embeddings by CSLS, with 30% seeds and no names, among all entities that are no seeds.
Finished runs are appended to the results file, so a table resumes.
"""

import argparse
import multiprocessing
import statistics
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import torch
from head_models import CHANNELS, LAYERS, Frozen, Stock, embed_alone, fit, procrustes, ridge
from measure import remembered, stored

import geea_pyg
from geea_pyg.data import dangling_split
from geea_pyg.datasets import find_dataset
from geea_pyg.evaluation import embedding_metrics
from geea_pyg.nn import PosteriorConfig
from geea_pyg.training import PRESETS, encoder_of, train

DATASETS = {"zh_en": "dbp15k/zh_en", "D-W": "openea/D_W_15K_V1"}
EPOCHS, FROZEN_EPOCHS, NARROW = 60, 200, 96
HEADS = {
    "alone": None,
    "paper's head": {"posterior": False},
    "default head": {},
    "skip paths alone": {"posterior": False, "skip": True},
    "posterior term alone": {"loss_weights": {"distribution": 0, "prior": 0, "post": 0}},
    "guessing without neighbours": {"posterior": PosteriorConfig(neighbour_weight=0)},
    "guessing without profiles": {"posterior": PosteriorConfig(profile_weight=0)},
}
BACKBONES = ["mclea", "relational", "eva", "gcn-align", "msnea", "sea", "mtranse"]


@cache
def load(dataset, data, device):
    return geea_pyg.load_pair(find_dataset(DATASETS[dataset], data)).to(device)


def hits(left, right, pair, split, metric="cosine"):
    csls_k = 0 if metric == "l1" else 10
    return embedding_metrics(left, right, split.test, pair.pools(split), metric=metric, csls_k=csls_k)["hits@1"]


def stock(pair, seed, layer, head, deleted=0):
    split = pair.split(0.3, 0, seed=seed)
    if deleted:
        pair, split, _ = dangling_split(pair, split, deleted, seed)
    (left, right), trained, _ = fit(Stock(layer, pair).to(pair.links.device), pair, split.train, EPOCHS, HEADS[head])
    result = {"hits@1": hits(left, right, pair, split)}
    if HEADS[head] is not None:
        result["translated"] = hits(trained.translate(left), right, pair, split)
    return result


def timed(pair, seed, layer):
    def seconds(head, epochs):
        return fit(Stock(layer, pair).to(links.device), pair, links, epochs, HEADS[head])[2]

    links = pair.split(0.3, 0, seed=seed).train
    seconds("default head", 12)  # A warm-up that includes an update.
    paper, default = seconds("paper's head", EPOCHS), seconds("default head", EPOCHS)
    return {"paper's head": paper, "default head": default, "ratio": default / paper}


def preset(pair, seed, name):
    split, model = pair.split(0.3, 0.1, seed=seed), PRESETS[name].build(pair)
    result = train(model, pair, split.train, split.val, PRESETS[name].config, progress=False)
    return {"hits@1": hits(result.left, result.right, pair, split, encoder_of(model).metric)}


def separate(pair, seed):
    """Ridge regression takes its best penalty on the test links, which favours it."""
    split, left, right = (
        pair.split(0.3, 0, seed=seed),
        embed_alone(pair.left, CHANNELS),
        embed_alone(pair.right, NARROW),
    )
    x, y = left[split.train[0]], right[split.train[1]]
    result = {
        "Procrustes": hits(left @ procrustes(x, y), right, pair, split),
        "ridge": max(hits(left @ ridge(x, y, penalty), right, pair, split) for penalty in (0.01, 0.1, 1, 10)),
    }
    for name in ("paper's head", "skip paths alone", "default head"):
        _, head, _ = fit(Frozen(left, right), pair, split.train, FROZEN_EPOCHS, HEADS[name], (CHANNELS, NARROW))
        result[name] = hits(head.translate(left), right, pair, split)
    return result


def by_head(layer, heads, figure="hits@1", *more):
    return {head: ((stock, layer, head, *more), figure) for head in heads}


# Per table, row and column: the run, as a function with its arguments, and which of its figures is shown.
MAIN, TERMS = list(HEADS)[:3], list(HEADS)[2:]
TABLES = {
    "stock": {layer: by_head(layer, MAIN) for layer in LAYERS},
    "dangling": {"GATConv": by_head("GATConv", MAIN[::2], "hits@1", 0.5)},
    "presets": {
        name: {"alone": ((preset, name), "hits@1"), "default head": ((preset, f"{name}-geea"), "hits@1")}
        for name in BACKBONES
    },
    "translate": {
        "GATConv, raw": by_head("GATConv", MAIN[1:]),
        "GATConv, translated": by_head("GATConv", MAIN[1:], "translated"),
        "separate spaces": {name: ((separate,), name) for name in (*MAIN[1:], TERMS[1], "Procrustes", "ridge")},
    },
    "terms": {head: {"GATConv": ((stock, "GATConv", head), "hits@1")} for head in TERMS},
    "time": {layer: {name: ((timed, layer), name) for name in (*MAIN[1:], "ratio")} for layer in LAYERS},
}


def key_of(dataset, run, seed):
    return [dataset, run[0].__name__, *run[1:], seed]


def measure(args, job):
    dataset, (function, *arguments), seed = job

    def compute():
        torch.manual_seed(seed)
        result = function(load(dataset, args.data, args.device), seed, *arguments)
        torch.cuda.empty_cache()
        return result

    remembered(args.results, key_of(*job), compute)


def show(table, args):
    columns = list(dict.fromkeys(column for cells in table.values() for column in cells))
    results = {tuple(key): result for key, result in stored(args.results)}
    print("\n| | Data |", " | ".join(columns), "|\n|---|---|" + "---|" * len(columns))
    for dataset in args.datasets:
        for row, cells in table.items():
            texts = dict.fromkeys(columns, "")
            for column, (run, figure) in cells.items():
                keys = (tuple(key_of(dataset, run, seed)) for seed in range(args.splits))
                values = [results[key][figure] for key in keys if key in results]
                texts[column] = f"{statistics.mean(values):.3f}".removeprefix("0") if values else "not run"
                texts[column] += f" ± {statistics.stdev(values):.3f}".replace(" 0.", " .") if len(values) > 1 else ""
            print(f"| {row} | {dataset} |", " | ".join(texts.values()), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="+", choices=TABLES)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--datasets", nargs="+", choices=DATASETS, default=list(DATASETS))
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--workers", type=int, default=1, help="0 runs nothing, and prints what is there")
    parser.add_argument("--results", type=Path, default=Path("runs/head.jsonl"))
    args = parser.parse_args()
    runs = dict.fromkeys(run for name in args.tables for cells in TABLES[name].values() for run, _ in cells.values())
    jobs = [(dataset, run, seed) for seed in range(args.splits) for run in runs for dataset in args.datasets]
    if args.workers:
        with ProcessPoolExecutor(args.workers, multiprocessing.get_context("spawn")) as pool:
            list(pool.map(partial(measure, args), jobs))
    for name in args.tables:
        show(TABLES[name], args)


if __name__ == "__main__":
    main()
