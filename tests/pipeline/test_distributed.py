import os
import subprocess
import sys
import time

import psutil
import pytest

from geea_pyg import Alignment, align, demo_pair, load_pair
from geea_pyg.data import to_networkx
from geea_pyg.io import open_container
from geea_pyg.training.checkpoint import FORMAT

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, pair = tmp_path_factory.mktemp("graphs"), demo_pair(600, triples_per_entity=5, image_channels=0)
    for name, graph in zip(("left", "right"), pair.graphs, strict=True):
        (folder / name).mkdir()
        network = to_networkx(graph)
        years = [(node, key, x) for node, data in network.nodes(data=True) for key, x in data.items() if x.isdigit()]
        tables = {"attr": years, "triples": [(h, r, t) for h, t, r in network.edges(data="relation")]}
        tables["records"] = [("id",), *zip(network)]
        for table, rows in tables.items():
            (folder / name / f"{table}.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    seeds = [f"{pair.left['entity'].ids[x]},{pair.right['entity'].ids[y]}\n" for x, y in pair.links[:, :150].T.tolist()]
    (folder / "seeds.csv").write_text("".join(seeds))
    return folder


def torchrun(folder, *options):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = ["--nproc-per-node=2", "-m", "geea_pyg", "align", "left", "right", "--links", "seeds.csv", *options]
    return subprocess.Popen([*launcher, *command], cwd=folder, env=ONE_THREAD)


def agreement(folder, out, **options):
    alone = align(load_pair(folder / "left", folder / "right", folder / "seeds.csv"), **options)
    shared = Alignment.load(folder / out)
    assert shared.run["processes"] == 2
    one, two = ({link[:2] for link in result.links} for result in (alone, shared))
    assert len(one) > 300
    return len(one & two) / len(one | two)


def test_two_ranks_find_the_links_of_one(folder):
    assert torchrun(folder, "--out", "plain", "--model", "none").wait(300) == 0
    assert agreement(folder, "plain", model="none") >= 0.99


def test_a_killed_rank_ends_the_job_and_the_checkpoint_resumes_it(folder):
    options = "--out", "trained", "--checkpoint", "checkpoint.safetensors"
    job = torchrun(folder, *options)
    while job.poll() is None and not (folder / options[-1]).exists():
        time.sleep(0.02)
    next(rank for rank in psutil.Process(job.pid).children() if rank.environ().get("RANK") == "1").kill()
    assert job.wait(120) != 0
    assert not (folder / "trained").exists()
    saved = read_history(folder / options[-1])
    assert torchrun(folder, *options).wait(300) == 0
    assert Alignment.load(folder / "trained").run["training"]["history"][: len(saved)] == saved != []
    assert agreement(folder, "trained") >= 0.97


def read_history(path):
    with open_container(path, {FORMAT}, "") as file:
        return file.header["history"]
