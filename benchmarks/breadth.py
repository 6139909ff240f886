"""Every interface, through Python and through the command, on generated graphs of one size and of ten times that.

    python benchmarks/breadth.py [--entities 2000] [--device cuda] [--only Load Train]

Linear work takes up to ten times as long at ten times the size. Encoders are timed for one epoch, with building.
"""

import argparse
import tempfile
import time
from functools import cached_property, partial
from pathlib import Path

import rdflib
import torch
from measure import run_command
from scaling import read_rows, write_files

import geea_pyg
from geea_pyg.io import iri, write_ntriples
from geea_pyg.matching import csls_scores, nearest_candidates, stable_assignment
from geea_pyg.training import PRESETS, train

ENCODERS = ["relational", "mclea", "eva", "msnea", "sea", "mtranse", "gcn-align", "raga", "mclea-geea"]


class Work:
    """Files and results of one size. What a task needs from another is made before its clock starts."""

    def __init__(self, folder, entities, device):
        self.folder, self.device = folder, device
        write_files(folder, entities, seed=11)
        self.files = folder / "left", folder / "right"
        self.pair = geea_pyg.load_pair(*self.files, folder / "seeds.tsv").to(device)
        self.vectors = torch.nn.functional.normalize(torch.randn(2, entities, 128, device=device), dim=2)
        self.dump = folder / "dump.nt"
        rows = read_rows(folder / "left" / "triples.tsv")
        write_ntriples(self.dump, ([iri(cell, "http://example.org/") for cell in row.values()] for row in rows))

    @cached_property
    def result(self):
        return geea_pyg.align(self.pair, model="none", progress=False)

    @cached_property
    def run(self):
        self.result.save(self.folder / "run")
        return self.folder / "run"

    @cached_property
    def synthesized(self):
        geea_pyg.synthesize(self.run, progress=False)
        return self.run

    def new(self, name):
        return Path(tempfile.mkdtemp(dir=self.folder)) / name

    def train(self, name):
        preset = PRESETS[name].change(epochs=1)
        train(preset.build(self.pair), self.pair, self.pair.links, config=preset.config, progress=False)


def python(*arguments):
    return partial(run_command, "python", *arguments)


def geea(*arguments):
    return partial(run_command, "geea", *arguments)


# Each gives the call to time.
TASKS = {
    "`import geea_pyg`": lambda w: python("-c", "import geea_pyg"),
    "The same, with torch and PyG": lambda w: python("-c", "from geea_pyg import align"),
    "Load TSV": lambda w: partial(geea_pyg.load_pair, *w.files),
    "Load N-Triples, twice": lambda w: partial(geea_pyg.load_pair, w.dump, w.dump),
    "Load the same with rdflib (peer)": lambda w: lambda: [rdflib.Graph().parse(w.dump) for _ in range(2)],
    **{f"Train `{name}`": lambda w, name=name: partial(w.train, name) for name in ENCODERS},
    "Match: exact search, CSLS, stable": lambda w: (
        lambda: stable_assignment(csls_scores(nearest_candidates(*w.vectors)))
    ),
    "`align`, no encoder": lambda w: lambda: w.result,
    "`save`, with the report": lambda w: partial(w.result.save, w.new("run")),
    "`explain`, opening the folder": lambda w: partial(explain, w.run, w.result.links[0].left),
    "`export`": lambda w: partial(w.result.export, w.new("links.sssom.tsv")),
    "`synthesize`, training": lambda w: w.run and (lambda: w.synthesized),
    "`synthesize`, from the folder": lambda w: partial(geea_pyg.synthesize, w.synthesized),
    "`geea --help`": lambda w: geea("--help"),
    "`geea inspect`": lambda w: geea("inspect", *w.files),
    "`geea align`": lambda w: geea(
        "align", *w.files, "--links", w.folder / "seeds.tsv", "--out", w.new("run"), "--device", w.device
    ),
    "`geea explain`": lambda w: geea("explain", w.run, w.result.links[0].left),
    "`geea evaluate`": lambda w: geea("evaluate", w.run, "--gold", w.folder / "gold.tsv"),
    "`geea export`": lambda w: geea("export", w.run, w.new("links.nt")),
    "`geea synthesize`": lambda w: geea("synthesize", w.synthesized, "--out", w.new("made")),
}


def explain(folder, entity):
    return geea_pyg.Alignment.load(folder).explain(entity)


def seconds(call):
    started = time.perf_counter()
    call()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--entities", type=int, default=2000)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", nargs="*", default=[""], help="run the rows that hold one of these")
    args = parser.parse_args()
    sizes = args.entities, 10 * args.entities
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        works = [Work(Path(folder), size, args.device) for folder, size in zip((small, large), sizes, strict=True)]
        works[0].train(ENCODERS[0])  # Pays for the imports that torch makes on first use.
        print(f"| Seconds | {sizes[0]:,} a side | {sizes[1]:,} a side | Ratio |\n" + "|---" * 4 + "|")
        for name, task in TASKS.items():
            if any(text in name for text in args.only):
                times = [seconds(task(work)) for work in works]
                print(f"| {name} | {times[0]:.2f} | {times[1]:.2f} | {times[1] / times[0]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
