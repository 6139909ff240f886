"""The report's speed in a browser, and what answers are worth.

python benchmarks/report.py static BENCHMARK_FOLDER   # writing and opening report.html
python benchmarks/report.py served [RUN]              # geea review; by default at a million entities a side
python benchmarks/report.py next TASK                 # from a key press to the next question, re-scored
python benchmarks/report.py answers TASK...           # F1 against the number of answers

A task is a folder with left.*, right.*, gold.csv, perhaps seeds.csv, and a task.json whose "judge" is "all" if the gold
is complete.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

import geea_pyg
from geea_pyg.io import read_links
from geea_pyg.report import render_report
from geea_pyg.report.content import pairs_on_page
from geea_pyg.report.review import Review
from geea_pyg.run import SIDES, Run
from geea_pyg.run.folder import write_record
from geea_pyg.run.stored import Pairs

ANSWERS, DRAWS = (0, 10, 20, 40, 80, 160), 3
READY = "main[aria-busy=false]"


@contextmanager
def timed(title, *processes):
    """Prints the wall time, and the CPU time of this process and of the given ones."""

    def cpu():
        return time.process_time() + sum(sum(process.cpu_times()[:2]) for process in processes)

    started, used = time.perf_counter(), cpu()
    yield
    wall, used = time.perf_counter() - started, cpu() - used
    print(f"{title:<44}{wall:7.2f} s{used:7.2f} s CPU   load {os.getloadavg()[0]:.1f}", flush=True)


@contextmanager
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()


@contextmanager
def server(run):
    command = [sys.executable, "-m", "geea_pyg", "review", str(run), "--no-browser"]
    process = psutil.Popen(command, stdout=subprocess.PIPE, text=True)
    try:
        yield process, process.stdout.readline().split()[1]
    finally:
        process.kill()


def load_task(task):
    left, right = (next(task.glob(f"{side}.*")) for side in SIDES)
    return geea_pyg.load_pair(left, right, next(task.glob("seeds.*"), None))


def true_links(task, run):
    return read_links(task / "gold.csv", [source.index for source in run.sources], geea_pyg.ReadOptions(), [])


def search(page, query):
    page.evaluate("(q) => go(address('search', { q }))", query)
    return page.inner_text("h1")


def static(work, benchmark):
    result = geea_pyg.align(geea_pyg.load_pair(benchmark), model="none", progress=False)
    with timed("save the run, with its report"):
        result.save(work / "run")
    with timed("  of that, weigh the evidence"):
        result.weigh(pairs_on_page(result.data))
    with timed(f"  of that, the page of {len(result.accepted)} links"):
        print(f"  {len(render_report(result.data).encode()) / 1e6:.1f} MB")
    with browser() as page:
        with timed("open the page"):
            page.goto((work / "run" / "report.html").as_uri())
            page.wait_for_selector(READY)
        with timed("the first question"):
            page.evaluate("go('#review')")
        for title, link in (("the first search", result.links[0]), ("the next search", result.links[1])):
            with timed(title):
                search(page, link.right)


def enlarged(folder, entities=1_000_000, size=2000):
    """Copies of a generated run side by side, each with its own texts. There is no matcher to re-score it."""
    geea_pyg.align(geea_pyg.demo_pair(size), model="none", progress=False).save(folder / "small")
    run = Run.open(folder / "small")
    sizes = np.array([[len(source.ids)] for source in run.sources])
    copies = range(-(-entities // int(sizes.min())))
    state = {name: run.state[name] for name in run.state if not name.startswith(("reasons/", "explained", "similar"))}

    def tile(name, step=0):
        state[name] = np.concatenate([state[name] + step * copy for copy in copies], axis=-1)

    for side, (count,) in zip(SIDES, sizes, strict=True):
        for name in (f"{side}/entity/ids", f"labels/{side}", f"{side}/attributes/literal"):
            state[name] = [f"{text}-{copy}" for copy in copies for text in state[name]]
        tile(f"pool/{side}", count)
        tile(f"{side}/triples/edge_index", count)
        tile(f"{side}/triples/edge_type")
        tile(f"{side}/attributes/edge_index", np.array([[count], [0]]))
        run.record["data"][side] = {name: x * len(copies) for name, x in run.record["data"][side].items()}
    tile("seeds", sizes)
    for name in ("scored", "accepted"):
        tile(f"{name}/links", sizes)
        tile(f"{name}/probability")
    order = np.argsort(-state["accepted/probability"], kind="stable")
    state |= {name: state[name][..., order] for name in ("accepted/links", "accepted/probability")}
    run.record["links"] = len(order)
    (folder / "large").mkdir()
    write_record(folder / "large", run.record, state)
    return folder / "large"


def served(work, folder=None):
    run = Run.open(folder := folder or enlarged(work))
    print(run.record["data"]["left"])
    left, right = run.sources
    queries = [right.labels[len(right.labels) // 2], str(left.ids[-1]), left.labels[7][:4], "a", "no such thing"]
    with browser() as page:
        started = time.perf_counter()
        with server(folder) as (process, address):
            page.goto(address)
            page.wait_for_selector(READY)
            for title in ("the overview", "the first search's results"):
                wall, used = time.perf_counter() - started, sum(process.cpu_times()[:2])
                print(f"from the command to {title}: {wall:.2f} s, {used:.2f} s CPU, load {os.getloadavg()[0]:.1f}")
                search(page, queries[0])
            for query in queries:
                with timed("search", process):
                    print(f"  {search(page, query)}")
            with timed("the first question", process):
                page.evaluate("go('#review')")
            print(f"the server holds {process.memory_info().rss / 1e9:.1f} GB")


def next_question(work, task, count=30):
    geea_pyg.align(load_task(task), progress=False).save(work / "run")
    run = Run.open(work / "run")
    true = {(x, y + len(run.sources[0].ids)) for x, y in true_links(task, run).T.tolist()}
    with browser() as page, server(work / "run") as (process, address):
        page.goto(f"{address}#review")
        page.wait_for_selector(READY)
        while process.cpu_percent(1) > 5:  # The matcher loads while a person reads the first question.
            pass
        seconds, used = [], sum(process.cpu_times()[:2])
        for number in range(1, count + 1):
            key = "y" if tuple(page.evaluate("source.questions[0].slice(0, 2)")) in true else "n"
            started = time.perf_counter()
            page.keyboard.press(key)
            page.wait_for_function(f"() => byId('progress').textContent.startsWith('{number} answer')")
            seconds.append(time.perf_counter() - started)
            assert not page.evaluate("source.scoring || source.problem")
            page.wait_for_timeout(300)
        used = (sum(process.cpu_times()[:2]) - used) / count
    print(f"median {statistics.median(seconds):.3f} s, slowest {max(seconds):.3f} s, {used:.3f} s CPU in the server")
    print(f"load {os.getloadavg()[0]:.1f}")


def f1_of(run, gold, is_complete):
    """An incomplete gold judges only the links of which it knows an end."""
    links, true = run.accepted, Pairs.of(gold)
    true = true.only(~true.among(run.seeds))
    links = links.only(is_complete | np.isin(links.left, true.left) | np.isin(links.right, true.right))
    return 2 * links.among(true).sum() / (len(links.left) + len(true.left))


def answered(pairs, true):
    """Yes on the pairs that the gold has, and no on all others."""
    kinds = ([pair for pair in pairs if (pair in true) == is_true] for is_true in (True, False))
    return [Pairs.of(np.array(own, np.int64).reshape(-1, 2).T) for own in kinds]


def answers(work, *tasks):
    print("| Task | Questions |", " | ".join(map(str, ANSWERS)), "|")
    for task in tasks:
        geea_pyg.align(load_task(task), cardinality="auto", progress=False).save(folder := work / task.name)
        run, rescoring = Run.open(folder), geea_pyg.pipeline.Rescoring(folder)
        gold = true_links(task, run)
        true, review = set(map(tuple, gold.T.tolist())), Review(folder, lambda own=rescoring: own)
        judged = gold, json.loads((task / "task.json").read_bytes()).get("judge", "all") == "all"
        rows = {"ours": [f1_of(run, *judged)]}
        for number in range(1, ANSWERS[-2] + 1):
            for left, right, _ in review.questions()[:1]:
                review.answer((left, right), "yes" if (left, right - len(run.sources[0].ids)) in true else "no")
                review.wait()
            rows["ours"] += [f1_of(review.standing.run, *judged)] * (number in ANSWERS)
        review.close()
        # Someone without a queue would look at entities at random, each beside its best candidate.
        best = run.scored.frame().sort("probability", descending=True).unique("left", keep="first").sort("left")
        pairs = best.select("left", "right").rows()
        draws = [[pairs[at] for at in np.random.default_rng(seed).permutation(len(pairs))] for seed in range(DRAWS)]
        rows["random"] = [
            np.mean([f1_of(rescoring.rescore(*answered(draw[:count], true))[0], *judged) for draw in draws])
            for count in ANSWERS
        ]
        for name, row in rows.items():
            print(f"| {task.name} | {name} |", " | ".join(f"{x:.3f}" for x in row), "|", flush=True)


if __name__ == "__main__":
    commands = {"static": static, "served": served, "next": next_question, "answers": answers}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as work:
        commands[sys.argv[1]](Path(work), *map(Path, sys.argv[2:]))
