"""Aligning real files with default options and no seeds, and D-W with the seeds of its first fold.

    python benchmarks/practice.py [--data data] [--only Abt] [--part dev] [--delete 0.5]

Defaults were chosen on the part ``dev``: 30% of each reference, and for D-W the seeds of fold 1. ``test`` is the rest.
A reference that covers one class judges the links of that class. Time and memory are those of the whole command.
--delete removes one end of a share of the reference's links first, so that many entities have no counterpart.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch
from measure import run_command

import geea_pyg
from geea_pyg.data import TRIPLES, Split, delete_entities, divide_links, entity_index
from geea_pyg.evaluation import link_metrics
from geea_pyg.io import read_links


class Case(NamedTuple):
    folder: str
    files: tuple[str, ...] = ()
    options: tuple[str, ...] = ()


CASES = {
    "D-W 15K": Case("openea/D_W_15K_V1", options=("--seed-ratio", "0")),
    "D-W 15K, fold 1": Case("openea/D_W_15K_V1", options=("--fold", "1")),
    "Persons1": Case(
        "practice/Persons1", ("person11.nt", "person12.nt", "dataset11_dataset12_goldstandard_person.xml")
    ),
    "Restaurants": Case(
        "practice/Restaurants", ("restaurant1.nt", "restaurant2.nt", "restaurant1_restaurant2_goldstandard.rdf")
    ),
    "DBLP-ACM": Case("practice/DBLP-ACM", ("DBLP2.csv", "ACM.csv", "DBLP-ACM_perfectMapping.csv")),
    "Abt-Buy": Case("practice/Abt-Buy", ("Abt.csv", "Buy.csv", "abt_buy_perfectMapping.csv")),
    "DOREMUS": Case("practice/doremus", ("source.ttl", "target.ttl", "refDHT.rdf")),
}
# A search and replace has damaged the ids in restaurant2.nt, but not those in its reference. It hits 23 of 112 links.
MISSPELT = b"restaurant2-Restaurant1", b"restaurant2-restaurant2"


def load(case, data):
    """The pair, with the whole reference as its links, and the part of it that is for development."""
    folder = data / case.folder
    if not case.files:
        pair = geea_pyg.load_pair(folder)
        return pair, pair.split(fold=1).seeds
    pair = geea_pyg.load_pair(folder / case.files[0], folder / case.files[1])
    with tempfile.TemporaryDirectory() as copies:
        reference = Path(copies) / case.files[2]
        reference.write_bytes((folder / case.files[2]).read_bytes().replace(*MISSPELT))
        gold = torch.from_numpy(read_links(reference, list(map(entity_index, pair.graphs)), geea_pyg.ReadOptions(), []))
    return replace(pair, links=gold), divide_links(gold, 0.3, 0)[0]


def of_the_class(graph, linked):
    """The entities that have the type of a linked one; all of them in a graph without types."""
    is_type = torch.tensor([str(name).endswith("#type") for name in graph.relation_ids], dtype=torch.bool)
    entity, kind = graph[TRIPLES].edge_index[:, is_type[graph[TRIPLES].edge_type]]
    kinds = kind[torch.isin(entity, linked)]
    return entity[torch.isin(kind, kinds)] if len(kinds) else torch.arange(graph["entity"].num_nodes)


def score(result, pair, dev, part):
    """A link belongs to the part of its left end. Left ends without a counterpart are shared out alike."""
    left, right = (of_the_class(graph, ends) for graph, ends in zip(pair.graphs, pair.links, strict=True))
    in_dev = torch.rand(pair.sizes[0], generator=torch.Generator().manual_seed(0)) < 0.3
    in_dev[pair.links[0]], in_dev[dev[0]] = False, True
    judged = {"dev": in_dev, "test": ~in_dev, "all": torch.ones_like(in_dev)}[part]
    judged[result.pair.links[0]] = False
    links, gold = result.accepted, pair.links[:, judged[pair.links[0]]]
    links = links[judged[links.left] & (torch.isin(links.left, left) | torch.isin(links.right, right))]
    return {"hits@1": result.evaluate(gold)["hits@1"]} | link_metrics(links, gold, tuple(links.links))


def with_deletions(pair, dev, share):
    broken = divide_links(pair.links, share, 1)[0]
    none = pair.links[:, :0]
    pair, _, rows = delete_entities(pair, Split(none, none, pair.links), (broken[0, ::2], broken[1, 1::2]))
    return pair, pair.links[:, torch.isin(pair.links[0], rows[0][dev[0]])]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--only", nargs="*", default=[""], help="run the rows that start with one of these")
    parser.add_argument("--part", choices=["dev", "test", "all"], default="all")
    parser.add_argument("--delete", type=float, default=0)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    print("| Data | Hits@1 | Precision | Recall | F1 | Seconds | Peak GB |\n" + "|---" * 7 + "|")
    for name, case in CASES.items():
        if not name.startswith(tuple(args.only)) or ("--fold" in case.options and (args.delete or args.part == "dev")):
            continue
        (pair, dev), cost = load(case, args.data), "|"
        if args.delete:
            pair, dev = with_deletions(pair, dev, args.delete)
            result = geea_pyg.align(pair, split=pair.split(0), device=args.device, progress=False)
        else:
            inputs = [args.data / case.folder / file for file in case.files[:2] or [""]]
            with tempfile.TemporaryDirectory() as out:
                seconds, gb = run_command(
                    "geea", "align", *inputs, "--out", out, "--device", args.device, *case.options
                )
                result, cost = geea_pyg.Alignment.load(out), f"{seconds:.0f} | {gb:.1f}"
        figures = " | ".join(f"{x:.3f}" for x in score(result, pair, dev, args.part).values())
        print(f"| {name} | {figures} | {cost} |", flush=True)


if __name__ == "__main__":
    main()
