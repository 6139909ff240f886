"""Time, memory and Hits@1 of the whole command on generated graphs of growing size.

    python benchmarks/scaling.py [--entities 100000 1000000] [--device cuda] [--processes 2] [-- options of geea align]

Each side has that many entities and three times as many triples, with names and years, in TSV files. 15% have no
counterpart, and 30% of the links are seeds. The default options are --model none.
"""

import argparse
import csv
import json
import tempfile
from pathlib import Path

from measure import in_fresh_process, remembered, run_command

import geea_pyg
from geea_pyg.data import ATTRIBUTES, TRIPLES
from geea_pyg.io import write_table


def write_files(folder, entities, seed=0):
    """The folders left and right, seeds.tsv and gold.tsv."""
    pair = geea_pyg.demo_pair(entities, triples_per_entity=3, image_channels=0, seed=seed)
    ids = [graph["entity"].ids for graph in pair.graphs]
    for name, graph, own in zip(("left", "right"), pair.graphs, ids, strict=True):
        (folder / name).mkdir()
        (head, tail), (owner, key) = graph[TRIPLES].edge_index.numpy(), graph[ATTRIBUTES].edge_index.numpy()
        tables = {
            "triples.tsv": (own[head], graph.relation_ids[graph[TRIPLES].edge_type.numpy()], own[tail]),
            "attributes.tsv": (own[owner], graph["attribute"].ids[key], graph[ATTRIBUTES].literal),
        }
        for file, columns in tables.items():
            write_table(folder / name / file, ("subject", "predicate", "object"), zip(*columns, strict=True))
    split = pair.split()
    for file, (left, right) in {"seeds.tsv": split.seeds.numpy(), "gold.tsv": split.test.numpy()}.items():
        write_table(folder / file, ("left", "right"), zip(ids[0][left], ids[1][right], strict=True))


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file, delimiter="\t")


def run(entities, args):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        in_fresh_process(write_files, folder, entities)
        program = ["torchrun", "--standalone", f"--nproc-per-node={args.processes}", "-m", "geea_pyg"]
        inputs = folder / "left", folder / "right", "--links", folder / "seeds.tsv", "--out", folder / "run"
        program = program if args.processes > 1 else ["geea"]
        seconds, gb = run_command(*program, "align", *inputs, "--device", args.device, *args.options)
        gold = {(row["left"], row["right"]) for row in read_rows(folder / "gold.tsv")}
        rows = read_rows(folder / "run" / "candidates.tsv")
        hits = sum(row["rank"] == "1" and (row["left"], row["right"]) in gold for row in rows)
        correct = [(row["left"], row["right"]) in gold for row in read_rows(folder / "run" / "links.tsv")]
        estimate = json.loads((folder / "run" / "run.json").read_bytes())["estimated_memory_gb"]
    quality = f"{hits / len(gold):.3f} | {sum(correct) / max(len(correct), 1):.3f} | {sum(correct) / len(gold):.3f}"
    return f"{quality} | {seconds:.0f} | {gb:.1f} | {estimate:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--entities", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--results", type=Path, default=Path("runs/scaling.jsonl"))
    parser.add_argument("options", nargs="*", default=["--model", "none"])
    args = parser.parse_args()
    print("| Entities a side | Hits@1 | Precision | Recall | Seconds | Peak GB | Estimated GB |\n" + "|---" * 7 + "|")
    for entities in args.entities:
        row = remembered(args.results, [entities, args.device, args.processes, args.options], run, entities, args)
        print(f"| {entities:,} | {row} |", flush=True)


if __name__ == "__main__":
    main()
