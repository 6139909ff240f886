import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from geea_pyg import Run, Synthesis, align, demo_pair
from geea_pyg.data import entity_labels, object_array
from geea_pyg.pipeline.entities import NewAttribute, NewEntity, NewTriple
from geea_pyg.report import write_report

MARKUP = '</script><img src=x onerror="window.ran=1"><b>&amp; {{ 1 }}'
# Chromium would otherwise call its makers.
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def result():
    """A run whose left graph has markup in its labels and relations, and formulas for ids."""
    pair = demo_pair(450, seed=2)
    entities = pair.left["entity"]
    entities.labels = object_array([f"+{label} ,=1 {MARKUP}" for label in entity_labels(pair.left)])
    entities.ids = object_array([f'={name}&"x"' for name in entities.ids])
    pair.left.relation_ids = object_array([f"{name} {MARKUP}" for name in pair.left.relation_ids])
    pair.right["entity"].labels = object_array(entity_labels(pair.right))
    pair.right["entity"].ids = object_array([f"http://example.org/id/{name}" for name in pair.right["entity"].ids])
    return align(pair, cardinality="one-to-one", progress=False)


@pytest.fixture(scope="session")
def saved(result, tmp_path_factory):
    result.save(folder := tmp_path_factory.mktemp("report") / "run")
    link, name = result.links[0], "urn:geea:new:right:1"
    triples = [NewTriple(name, MARKUP, link.right, 0.75, 0.8, "carried")]
    new = NewEntity(name, "right", link.left, "label", triples, [NewAttribute("born", 0.6)], None)
    Synthesis([new], result.pair).save(folder / "synthesized")
    write_report(folder)
    return folder


@pytest.fixture(scope="session")
def run(saved):
    return Run.open(saved)


@pytest.fixture
def folder(saved, tmp_path):
    """A copy that a test may answer in."""
    return shutil.copytree(saved, tmp_path / "run")


@pytest.fixture(scope="session")
def serving():
    @contextmanager
    def serve(folder):
        command = [sys.executable, "-m", "geea_pyg", "review", str(folder), "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield process.stdout.readline().split()[1]
            finally:
                process.kill()

    return serve


@pytest.fixture(scope="session")
def served(saved, serving, tmp_path_factory):
    """A copy of the run, and the address at which it is served."""
    folder = shutil.copytree(saved, tmp_path_factory.mktemp("served") / "run")
    with serving(folder) as address:
        yield folder, address


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
