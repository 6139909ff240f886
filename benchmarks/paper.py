"""Run a table or figure of the GEEA or RAGA paper, and print it beside the published figures.

    python benchmarks/paper.py 11 [--data data] [--only "mclea zh_en"] [--seeds 3] [--images FOLDER]
    python benchmarks/paper.py docs    # rewrite the tables and plots of docs/paper.md from the results

Each finished run is appended to the results file and each running one is checkpointed, so a table resumes.
Datasets that are not under --data are downloaded. Without --images, models train without images.
"""

import argparse
import re
import statistics
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from measure import remembered, stored
from paper_cells import run
from paper_tables import TABLES

import geea_pyg

HERE = Path(__file__).parent
DOCS = HERE.parent / "docs"


def run_table(table, args):
    cells = (table.cell(row, column, bool(args.images)) for row in table.rows if row.model for column in table.columns)
    for cell in dict.fromkeys(cells):
        words = " ".join(map(str, cell._replace(variant=cell.variant or "plain"))).replace("/", " ").split()
        if not set(args.only.split()) <= set(words):
            continue
        try:
            if cell.images and not args.images:
                raise geea_pyg.InputError("it needs --images")
            for seed in range(args.seeds):
                remembered(args.results, [*cell, seed], run, cell, seed, args)
        except geea_pyg.InputError as error:
            print(f"not run: {cell.model} on {cell.dataset}: {error}", file=sys.stderr)


def runs_of(table, row, column, args):
    cell = list(table.cell(row, column, bool(args.images)))
    return [result for key, result in stored(args.results) if key[:-1] == cell]


def figure_text(runs, metrics):
    if not runs:
        return "not run"
    means = [statistics.mean(run[name] for run in runs) for name in metrics]
    texts = [f"{mean:.3f}".removeprefix("0") if mean < 10 else f"{mean:,.0f}" for mean in means]
    if len(runs) > 1:
        texts[0] += f" ± {statistics.stdev(run[metrics[0]] for run in runs):.3f}".replace(" 0.", " .")
    return " / ".join(texts)


def markdown(table, args):
    has_published = any(row.published for row in table.rows)
    header = [name for column in table.columns for name in [column, "published"][: 1 + has_published]]
    lines = [[" / ".join(table.metrics).replace("_", " "), *header], ["---"] * (1 + len(header))]
    for row in table.rows:
        published, cells = iter(row.published.split("|")), [row.label]
        for column in table.columns:
            ours = figure_text(runs_of(table, row, column, args), row.metrics or table.metrics) if row.model else ""
            cells += [ours, " / ".join(next(published, "").split())][: 1 + has_published]
        lines.append(cells)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def sweep_curves(table, args):
    for row in table.rows:
        metric = (row.metrics or table.metrics)[0]
        points = {seeds: runs_of(table, row, column, args) for column, (_, seeds) in table.columns.items()}
        yield row.label, {x: statistics.mean(run[metric] for run in runs) for x, runs in points.items() if runs}


def convergence_curves(table, args):
    for row in table.rows:
        for result in runs_of(table, row, "FBDB15K", args)[:1]:
            yield row.label, {int(epoch): mrr for epoch, mrr in result["validation_mrr"].items()}


def plot(path, args):
    """A panel for each figure of which some curve has been run."""
    sweep = "share of the links as seeds", "test Hits@1"
    panels = {
        ("FBDB15K", *sweep): sweep_curves(TABLES["seed-ratio"], args),
        ("zh_en, names", *sweep): sweep_curves(TABLES["raga-seed-ratio"], args),
        ("FBDB15K, 20% seeds", "epoch", "validation MRR"): convergence_curves(TABLES["convergence"], args),
    }
    panels = {labels: {name: curve for name, curve in curves if len(curve) > 1} for labels, curves in panels.items()}
    panels = {labels: curves for labels, curves in panels.items() if curves}
    figure = plt.figure(figsize=(1 + 4 * len(panels), 3.8), layout="constrained")
    for number, ((title, x, y), curves) in enumerate(panels.items(), 1):
        axis = figure.add_subplot(1, len(panels), number, title=title, xlabel=x, ylabel=y)
        for name, curve in curves.items():
            axis.plot(list(curve), list(curve.values()), ".-", label=name)
        axis.legend(frameon=False)
    figure.savefig(path, dpi=100)


def write_docs(args):
    page = DOCS / "paper.md"
    filled = re.sub(
        r"(?m)^(<!-- table (\S+) -->\n)(\|.*\n)*",
        lambda match: f"{match[1]}{markdown(TABLES[match[2]], args)}\n",
        page.read_text("utf-8"),
    )
    page.write_text(filled, "utf-8")
    plot(DOCS / "paper.png", args)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", choices=[*TABLES, "docs"])
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--images", type=Path, help="a folder with the benchmarks' *_id_img_feature_dict.pkl files")
    parser.add_argument(
        "--only", default="", help="run the cells that have all these words: preset, dataset, share, variant or plain"
    )
    parser.add_argument("--seeds", type=int, default=1, help="0 runs nothing, and prints what is there")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--results", type=Path, default=HERE / "paper.jsonl")
    parser.add_argument("--checkpoints", type=Path, default=Path("runs/checkpoints"))
    args = parser.parse_args()
    if args.table == "docs":
        write_docs(args)
        return
    run_table(TABLES[args.table], args)
    print(markdown(TABLES[args.table], args))
    if args.table.endswith(("seed-ratio", "convergence")):
        args.checkpoints.parent.mkdir(parents=True, exist_ok=True)
        plot(args.checkpoints.parent / "paper.png", args)


if __name__ == "__main__":
    main()
