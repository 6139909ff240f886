"""How often the stated 95% interval for precision holds the truth, on varied runs with 300 random seeds.

    python benchmarks/intervals.py [--data data] [--splits 2] [--only febrl]

Each real task is cut to at most 1,500 links and run as it is, thinned (one end of 40% of the links is deleted), with
look-alikes, and with both. A look-alike is made from 15% of the links: two values of the right end (one, if it has
no more than two) are replaced by another record's, or in a long text a digit, and the pair then counts as wrong.
"""

import argparse
import random
import re
from collections import defaultdict
from itertools import product
from pathlib import Path

import torch
from measure import remembered

import geea_pyg
from geea_pyg.data import ATTRIBUTES, KGPair, Split, delete_entities, divide_links

TASKS = {
    "abt_buy": ("tasks/links/abt_buy", "left.csv", "right.csv", "gold.csv"),
    "febrl4": ("tasks/links/febrl4", "left.csv", "right.csv", "gold.csv"),
    "transactions": ("tasks/links/transactions", "left.csv", "right.csv", "gold.csv"),
    "tmdb_tvdb": ("tasks/links/tmdb_tvdb", "left.csv", "right.csv", "gold.csv"),
    "tracks_graph": ("tasks/links/tracks_graph", "left", "right", "gold.csv"),
    "DBLP-ACM": ("practice/DBLP-ACM", "DBLP2.csv", "ACM.csv", "DBLP-ACM_perfectMapping.csv"),
    "anatomy": ("tasks/links/anatomy", "left.owl", "right.owl", "gold.csv"),
}
MOST_LINKS, SEEDS, THINNED, LOOK_ALIKES = 1500, 300, 0.4, 0.15


def make_look_alikes(graph, entities, rng):
    (owner, key), literal = graph[ATTRIBUTES].edge_index.tolist(), graph[ATTRIBUTES].literal.copy()
    rows, column = defaultdict(list), defaultdict(list)
    for row, (entity, name) in enumerate(zip(owner, key, strict=True)):
        rows[entity].append(row)
        column[name].append(literal[row])
    for entity in entities:
        own = [row for row in rows[entity] if len(set(column[key[row]][:200])) > 5]
        for row in rng.sample(own, min(len(own), 2 if len(own) > 2 else 1)):
            text = literal[row]
            if len(text) > 25 and re.search(r"\d", text):
                literal[row] = re.sub(r"\d(?=\D*\b)", lambda digit: str((int(digit[0]) + 3) % 10), text)
            else:
                literal[row] = rng.choice(
                    [other for other in rng.sample(column[key[row]], 6) if other != text] or ["x"]
                )
    graph[ATTRIBUTES].literal = literal


def run(data, name, thinned, look_alikes, seed):
    folder, *files = TASKS[name]
    pair = geea_pyg.load_pair(*(data / folder / file for file in files))
    links, left_out = divide_links(pair.links, min(MOST_LINKS / pair.links.size(1), 1), seed)
    seeds, test = divide_links(links, SEEDS / links.size(1), seed)
    broken, test = divide_links(test, THINNED * thinned, seed)
    false, test = divide_links(test, LOOK_ALIKES * look_alikes, seed + 1)
    make_look_alikes(pair.right, false[1].tolist(), random.Random(seed))
    gone = torch.cat([left_out[0], broken[0, ::2]]), torch.cat([left_out[1], broken[1, 1::2]])
    split = Split(seeds, seeds[:, :0], test, (torch.cat([broken[0], false[0]]), torch.cat([broken[1], false[1]])))
    pair, split, _ = delete_entities(KGPair(*pair.graphs, links), split, gone)
    result = geea_pyg.align(pair, split=split, model="none", seed=seed, progress=False)
    return {"stated": result.run["estimates"]["precision"], **{x: result.metrics[x] for x in ("precision", "recall")}}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--splits", type=int, default=2)
    parser.add_argument("--only", default="", help="run the tasks that hold this text")
    parser.add_argument("--results", type=Path, default=Path("runs/intervals.jsonl"))
    args = parser.parse_args()
    print("| Task | Runs | Interval stated | Holds the truth | Furthest below | Mean width | Lowest precision |")
    print("|---" * 7 + "|")
    everything = []
    for name in [*(name for name in TASKS if args.only in name), "All"]:
        cases = [] if name == "All" else product((False, True), (False, True), range(args.splits))
        runs = [remembered(args.results, [name, *case], run, args.data, name, *case) for case in cases] or everything
        everything = everything + runs
        stated = [(x["stated"]["low"], round(x["precision"], 4), x["stated"]["high"]) for x in runs if x["stated"]]
        held, below = sum(low <= x <= high for low, x, high in stated), max([0, *(low - x for low, x, _ in stated)])
        width = sum(high - low for low, _, high in stated) / max(len(stated), 1)
        lowest = min(x["precision"] for x in runs)
        print(
            f"| {name} | {len(runs)} | {len(stated)} | {held} | {below:.3f} | {width:.3f} | {lowest:.3f} |", flush=True
        )


if __name__ == "__main__":
    main()
