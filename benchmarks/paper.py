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


def plot(path, args):
    figure, axes = plt.subplots(1, 3, figsize=(12, 3.8), layout="constrained")
    for axis, name, title in zip(axes, ("seed-ratio", "raga-seed-ratio"), ("FBDB15K", "zh_en, names"), strict=False):
        table = TABLES[name]
        for row in table.rows:
            metric = (row.metrics or table.metrics)[0]
            points = {column: runs_of(table, row, column, args) for column in table.columns}
            means = {
                table.columns[c][1]: statistics.mean(r[metric] for r in runs) for c, runs in points.items() if runs
            }
            axis.plot(list(means), list(means.values()), ".-", label=row.label)
        axis.set(title=title, xlabel="share of the links as seeds", ylabel="test Hits@1")
    table = TABLES["convergence"]
    for row in table.rows:
        for result in runs_of(table, row, "FBDB15K", args)[:1]:
            curve = result["validation_mrr"]
            axes[2].semilogx(list(map(int, curve)), list(curve.values()), label=row.label)
    axes[2].set(title="FBDB15K, 20% seeds", xlabel="epoch", ylabel="validation MRR")
    for axis in axes:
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
