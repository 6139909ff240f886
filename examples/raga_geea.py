"""Train RAGA inside GEEAHead, align locally and globally, and print the test metrics.

python examples/raga_geea.py                             # the demo data
python examples/raga_geea.py --data data/dbp15k/zh_en    # with its translated names, if they are there
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import torch

import geea_pyg
from geea_pyg.data import name_features
from geea_pyg.evaluation import candidate_metrics
from geea_pyg.matching import fine_grained_scores, greedy_assignment, nearest_candidates
from geea_pyg.training import PRESETS, train

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--data", type=Path, help="a benchmark folder")
parser.add_argument("--names", type=Path, help="JSON names or name vectors by id")
parser.add_argument("--no-head", action="store_true")
parser.add_argument("--no-rgat", action="store_true", help="without relation-aware attention")
parser.add_argument("--no-bna", action="store_true", help="without the highway GCN layers")
parser.add_argument("--no-refiner", action="store_true")
parser.add_argument("--epochs", type=int, help="train exactly this long, instead of stopping early")
parser.add_argument("--protocol", choices=["test", "all"], default="test")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--device", default="cpu")
args = parser.parse_args()
started = time.perf_counter()

if args.data:
    translated = args.data.parent / "translated_ent_name" / f"dbp_{args.data.name}.json"
    names = args.names or (translated if translated.exists() else None)
    pair = geea_pyg.load_pair(args.data, names=names).to(args.device)
else:
    pair = geea_pyg.demo_pair(1000).to(args.device)
split = pair.split(seed_ratio=0.3, seed=args.seed)
pools = pair.pools(split, args.protocol)
print(*pair.notes, f"30% seeds, protocol {args.protocol}, inputs: structure and names", sep="\n")


def show(decoder, metrics):
    print(f"{decoder:<32}", "  ".join(f"{name} {value:.3f}" for name, value in metrics.items()), flush=True)


def show_links(decoder, links):
    show(decoder, {"hits@1": candidate_metrics(links, split.test)["hits@1"]})


features = name_features(pair.left, pair.right)
show(
    "features only (Init-Emb)",
    candidate_metrics(nearest_candidates(*features, pools, metric="l1"), split.test),
)

torch.manual_seed(args.seed)
model = geea_pyg.RAGA(
    pair, features=features, relation_channels=0 if args.no_rgat else 100, gcn_layers=0 if args.no_bna else 2
)
if not args.no_head:
    model = geea_pyg.GEEAHead(model, pair, model.channels)
    print("the head reconstructs:", ", ".join(name.removeprefix("entity/") for name in model.decoders))
config = PRESETS["raga-geea"].config
if args.epochs is not None:
    config = replace(config, epochs=args.epochs, patience=None)
trained = train(model, pair, split.train, split.val, config)

candidates = nearest_candidates(trained.left, trained.right, pools, metric="l1")
show("local", candidate_metrics(candidates, split.test))
show_links("global, no fine-grained matrix", greedy_assignment(candidates))
show_links("global", greedy_assignment(fine_grained_scores(candidates)))

if not args.no_refiner:
    embeddings = {"raga": (trained.left, trained.right)}
    result = geea_pyg.refine(pair, embeddings, trained_on=split.train, split=split, protocol=args.protocol)
    show("refined", {name: result.metrics[name] for name in ("hits@1", "hits@10", "mrr")})
print(f"best epoch {trained.best_epoch} of {len(trained.history)}, {time.perf_counter() - started:.0f} s in all")
