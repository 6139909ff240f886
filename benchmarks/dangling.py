"""Dangling-entity detection in DBP2.0's two steps (Table 13 of the GEEA paper).

    python benchmarks/dangling.py [--data data/dbp15k/zh_en] [--model mtranse] [--only Refiner MR]

Structure only. Data with dangling labels, such as DBP2.0, keep their own split. Otherwise one end of 30% of the test
links is deleted, and of 30% of the seeds, which gives the labelled dangling entities. Half of those train MR and BR.
The other half and the validation links choose their threshold and fit NNC. The refiner needs no such labels.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import torch
from measure import remembered

import geea_pyg
from geea_pyg.data import complement, dangling_split
from geea_pyg.evaluation import best_threshold, detection_metrics, two_step_metrics
from geea_pyg.matching import csls_scores, nearest_candidates
from geea_pyg.nn import DanglingAware, NearestNeighbourClassifier, nearest_distance
from geea_pyg.ops import segment_rank
from geea_pyg.training import PRESETS, train

DETECTORS = ["Refiner", *(f"{name}{head}" for name in ("NNC", "MR", "BR") for head in ("", " + head"))]
COLUMNS = ["auroc", "mcc", "precision", "recall", "f1", "f1_all_dangling", "step two f1"]


def labelled(dangling, matchable):
    sources = torch.cat([dangling, matchable.unique()])
    return sources, torch.arange(len(sources), device=sources.device) < len(dangling)


def by_refiner(pair, split, sources, args):
    result = geea_pyg.align(pair, split=split, names=False, attributes=False, seed=args.seed, device=args.device)
    chance = torch.ones(pair.sizes[0]).index_put((result.pools[0],), result.dangling_probability(0).float())
    return chance[sources], 0.5, result.scored


def by_embeddings(name, pair, split, sources, args):
    method, preset = name.split()[0].lower(), PRESETS[args.model + "-geea"]
    known = split.labelled_dangling[0][torch.randperm(len(split.labelled_dangling[0]))]
    targets = complement(split.train[1], pair.sizes[1])
    pair, split, known, targets, sources = (x.to(args.device) for x in (pair, split, known, targets, sources))
    model = replace(preset, head=None).build(pair, ["graph", "relations"])
    if method != "nnc":
        model = DanglingAware(model, pair, known[::2], targets, method)
    if "head" in name:
        model = geea_pyg.GEEAHead(model, pair, model.channels, fusion=model.fuse, **preset.head)
    trained = train(model, pair, split.train, split.val, preset.config)
    left, right = trained.left, trained.right[targets]
    found = csls_scores(nearest_candidates(left, trained.right, (sources, pair.pools(split)[1])))
    if method == "nnc":
        examples, truth = labelled(known, split.val[0])
        classifier = NearestNeighbourClassifier(left.size(1))
        classifier.fit(left[examples], right, truth)
        return classifier.predict(left[sources], right), 0.5, found
    examples, truth = labelled(known[1::2], split.val[0])
    return nearest_distance(left[sources], right), best_threshold(nearest_distance(left[examples], right), truth), found


def run(name, args):
    pair = geea_pyg.load_pair(args.data)
    if pair.dangling and pair.folds:
        split = pair.split(fold=1)
    else:
        pair, split, _ = dangling_split(pair, pair.split(seed=args.seed), seed=args.seed, labelled=not args.all_seeds)
    sources, is_dangling = labelled(split.dangling[0], split.test[0])
    torch.manual_seed(args.seed)
    inputs = pair, split, sources, args
    score, threshold, found = by_refiner(*inputs) if name == "Refiner" else by_embeddings(name, *inputs)
    score, found = score.cpu(), found.to("cpu")
    found = found[torch.isin(found.left, sources[score < threshold])]
    second = two_step_metrics(found[segment_rank(found.score, found.left) == 0], split.test)
    return detection_metrics(score, is_dangling, threshold) | {f"step two {name}": x for name, x in second.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("data/dbp15k/zh_en"))
    parser.add_argument("--model", default="mtranse", help="the backbone of NNC, MR and BR")
    parser.add_argument("--only", nargs="*", default=[""], help="run the detectors that start with one of these")
    parser.add_argument("--all-seeds", action="store_true", help="delete no seed; only the refiner can run then")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--results", type=Path, default=Path("runs/dangling.jsonl"))
    args = parser.parse_args()
    print("| Detector |", " | ".join(COLUMNS).replace("_", " "), "|\n" + "|---" * (1 + len(COLUMNS)) + "|")
    for name in ["Refiner"] if args.all_seeds else (name for name in DETECTORS if name.startswith(tuple(args.only))):
        scores = remembered(
            args.results, [str(args.data), args.model, args.all_seeds, args.seed, name], run, name, args
        )
        print(f"| {name} |", " | ".join(f"{scores[column]:.3f}" for column in COLUMNS), "|", flush=True)


if __name__ == "__main__":
    main()
