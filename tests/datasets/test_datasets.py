import hashlib
import io
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from geea_pyg import InputError, load_dataset
from geea_pyg.datasets import DATASETS, Archive, Counts

ID_LAYOUT = {
    "ent_ids_1": "0\ta\n1\tb\n",
    "ent_ids_2": "2\tx\n3\ty\n",
    "triples_1": "0\t0\t1\n",
    "triples_2": "2\t1\t3\n",
    "ref_ent_ids": "0\t2\n1\t3\n",
}
STRINGS = {"rel_triples_1": "a\tr\tb\nb\tr\tc\nc\tr\td\nd\tr\te\n", "rel_triples_2": "x\ts\ty\ny\ts\tz\nz\ts\tw\n"}
LINKS = {"train_links": "a\tx\n", "valid_links": "b\ty\n", "test_links": "c\tz\n"}
UNLINKED = {f"{part}_unlinked_ent{side}": "" for part in ("train", "valid", "test") for side in (1, 2)}
UNLINKED |= {"train_unlinked_ent1": "d\n", "test_unlinked_ent1": "e\n", "test_unlinked_ent2": "w"}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


BASE = STRINGS | {"ent_links": "".join(LINKS.values())}
MMKG = {
    "FB15K/FB15K_EntityTriples.txt": "/m/a /film/by /m/b .\n",
    "FB15K/FB15K_NumericalTriples.txt": "/m/a\t<http://f.example/year>\t1977.0\n",
    "DB15K/DB15K_EntityTriples.txt": "<http://d.example/X_Inc.> <http://d.example/by> <http://d.example/Y> .\n",
    "DB15K/DB15K_SameAsLink.txt": "/m/a <SameAs> <http://d.example/X_Inc.> .\n/m/b <SameAs> <http://d.example/Y> .",
}
ARCHIVES = {
    "dbp15k/zh_en": under("repo/data/DBP15K/zh_en", ID_LAYOUT),
    "srprs/fr_en": under("repo/sets/SRPRS_FR_EN", ID_LAYOUT) | under("repo/sets/DBP_FR_EN", {"ent_ids_1": ""}),
    "openea/D_Y_100K_V2": under("v2/D_Y_100K_V2", BASE | under("721_5fold/3", LINKS)),
    "dbp2/ja_en": {"inner.zip": zipped(under("ja_en", BASE | under("splits", LINKS | UNLINKED)))},
    "mmkg/FBDB15K": under("repo", MMKG),
}


@pytest.fixture
def tiny(monkeypatch):
    """Makes the catalogue expect the files above."""
    for name in (*ARCHIVES, "dbp2/zh_en"):
        counts = Counts(5, 4, 3) if name.startswith(("openea", "dbp2")) else Counts(2, 2, 2)
        monkeypatch.setitem(DATASETS, name, DATASETS[name]._replace(counts=counts))


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Puts a dataset's archive on a local server, in place of its real address."""
    (site := tmp_path / "site").mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def put(name, content, known_hash=None):
        (site / "data.zip").write_bytes(content)
        archive = Archive("the makers' page", f"http://127.0.0.1:{server.server_port}/data.zip", known_hash)
        monkeypatch.setitem(DATASETS, name, DATASETS[name]._replace(archive=archive))
        return site / "data.zip"

    yield put
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("name", ARCHIVES)
@pytest.mark.usefixtures("tiny")
def test_downloads_once(name, publish, tmp_path):
    content = zipped(ARCHIVES[name])
    served = publish(name, content, f"sha256:{hashlib.sha256(content).hexdigest()}")
    pair = load_dataset(name, tmp_path / "root")
    served.unlink()
    assert load_dataset(name, tmp_path / "root").counts() == pair.counts()
    assert pair.is_benchmark
    assert pair.links.size(1) == (3 if "ent_links" in str(ARCHIVES[name]) else 2)


@pytest.mark.usefixtures("tiny")
def test_dbp2_keeps_test_dangling_apart_from_the_labelled(write, tmp_path):
    for name, content in under("dbp2/zh_en", BASE | under("splits", LINKS | UNLINKED)).items():
        write(name, content)
    pair = load_dataset("dbp2/zh_en", tmp_path, download=False)
    split, ids = pair.split(fold=1), pair.left["entity"].ids
    assert [ids[rows[0].numpy()].tolist() for rows in (split.labelled_dangling, split.dangling, split.test)] == [
        ["d"],
        ["e"],
        ["c"],
    ]


@pytest.mark.usefixtures("tiny")
def test_mmkg_terms(write, tmp_path):
    for name, content in under("mmkg", MMKG).items():
        write(name, content)
    pair = load_dataset("mmkg/FBDB15K", tmp_path, download=False)
    assert pair.right["entity"].ids.tolist() == ["http://d.example/X_Inc.", "http://d.example/Y"]
    assert pair.left["entity", "has", "attribute"].literal.tolist() == ["1977.0"]
    assert pair.links.tolist() == [[0, 1], [0, 1]]


@pytest.mark.parametrize("fault", ["hash", "page", "cut", "gone", "empty"])
def test_a_failed_download_leaves_nothing_and_says_where_the_files_go(fault, publish, tmp_path):
    content = zipped(ARCHIVES["dbp15k/zh_en"])
    content = {"page": b"<html>Sign in</html>", "cut": content[:200], "empty": b""}.get(fault, content)
    served = publish("dbp15k/zh_en", content, "sha256:" + "0" * 64 if fault == "hash" else None)
    if fault == "gone":
        served.unlink()
    with pytest.raises(InputError, match=r"(?s)could not be downloaded.*the makers' page and put its files in .*zh_en"):
        load_dataset("dbp15k/zh_en", tmp_path / "root")
    assert list((tmp_path / "root" / "dbp15k").iterdir()) == []


def test_a_copy_of_another_size_is_refused_with_its_files(write, tmp_path):
    for name, content in under("dbp15k/zh_en", ID_LAYOUT).items():
        write(name, content)
    with pytest.raises(InputError, match="holds 2 left entities, but dbp15k/zh_en has 19,388; found ent_ids_1, ent_"):
        load_dataset("dbp15k/zh_en", tmp_path, download=False)


def test_an_archive_without_the_benchmark_lists_what_it_holds(publish, tmp_path):
    publish("dbp15k/zh_en", zipped({"repo/README.md": "moved", "repo/src/run.py": ""}))
    with pytest.raises(InputError, match=r"found README\.md, src/"):
        load_dataset("dbp15k/zh_en", tmp_path / "root")


def test_unknown_or_absent(tmp_path):
    with pytest.raises(InputError, match="choose from dbp15k/zh_en"):
        load_dataset("dbp15k/de_en", tmp_path)
    with pytest.raises(InputError, match="is not here"):
        load_dataset("srprs/de_en", tmp_path, download=False)
