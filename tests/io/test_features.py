import json
import os
import pickle
import sys
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from geea_pyg import InputError, SentenceEmbedder, align, load_pair

GRAPHS = nx.path_graph([0, 1, 2]), nx.path_graph([10, 11])
VECTORS = {0: np.array([1.0, 2], np.float32), np.int64(2): np.array([[3.0, 4]], ">f8"), 11: np.array([5, 6])}
BY_TEXT = {str(key): vector.astype(np.float32).ravel() for key, vector in VECTORS.items()}
WRITERS = {
    "keys.npz": lambda path: np.savez(path, **BY_TEXT),
    "table.npz": lambda path: np.savez(path, ids=list(VECTORS), vectors=list(BY_TEXT.values())),
    "x.safetensors": lambda path: save_file(BY_TEXT, path),
    "x.json": lambda path: path.write_text(json.dumps({key: x.tolist() for key, x in BY_TEXT.items()})),
    **{f"{n}.pkl": lambda path, n=n: path.write_bytes(pickle.dumps(VECTORS, n)) for n in (0, 2, 4, 5)},
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_masked_vectors(name, tmp_path):
    WRITERS[name](tmp_path / name)
    pair = load_pair(*GRAPHS, images=tmp_path / name)
    left, right = (graph["entity"] for graph in pair.graphs)
    assert left.images.tolist() + right.images.tolist() == [[1, 2], [0, 0], [3, 4], [0, 0], [5, 6]]
    assert left.images_mask.tolist() == [True, False, True]
    assert f"{name}: images for 1 of 2 right entities" in pair.notes
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-9])
    with pytest.raises(InputError, match="cannot be read as vectors"):
        load_pair(*GRAPHS, images=tmp_path / name)


def test_a_pickle_runs_no_code(write, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    for content in ({0: MakesAFolder()}, {0: np.array([MakesAFolder()])}):
        with pytest.raises(InputError, match=r"only (NumPy arrays|numbers) are read"):
            load_pair(*GRAPHS, images=write("x.pkl", pickle.dumps(content)))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"0": [1, 2], "1": [1], "10": [1, 2]}', "'1' is 1 wide, not 2"),
        ('{"0": [NaN], "10": [1]}', "'0' holds NaN"),
        ('{"0": "cat.png", "10": [1]}', "not a vector of numbers"),
        ('{"0": [1]}', "no entity of the right graph"),
    ],
)
def test_bad_vectors(write, content, message):
    with pytest.raises(InputError, match=message):
        load_pair(*GRAPHS, images=write("x.json", content))


def test_ids_that_both_graphs_use_need_a_file_each(write):
    files = write("left.json", '{"0": [1]}'), write("right.json", '{"0": [2]}')
    with pytest.raises(InputError, match="'0' is in both graphs"):
        load_pair(GRAPHS[0], GRAPHS[0], images=files[0])
    assert [graph["entity"].images[0] for graph in load_pair(GRAPHS[0], GRAPHS[0], images=files).graphs] == [1, 2]


def test_an_embedder_links_names_that_share_no_letter():
    words = {"one": "一", "two": "二", "three": "三", "four": "四", "five": "五"}
    meaning = {word: number for number, both in enumerate(words.items()) for word in both}
    graphs = nx.empty_graph(words), nx.empty_graph(words.values())
    pair = load_pair(*graphs, embedder=lambda texts: np.eye(5)[[meaning[text] for text in texts]])
    assert {row.left: row.right for row in align(pair).candidates if row.rank == 1} == words
    with pytest.raises(InputError, match="one vector per text"):
        load_pair(*graphs, embedder=lambda texts: torch.ones(3))


def test_the_sentence_embedder_says_what_is_missing(monkeypatch):
    def absent(name, **options):
        raise OSError("no such model\nmore")

    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match="needs the text extra"):
        SentenceEmbedder()
    monkeypatch.setitem(sys.modules, "sentence_transformers", SimpleNamespace(SentenceTransformer=absent))
    with pytest.raises(InputError, match=r"'mine' \(no such model\)"):
        SentenceEmbedder("mine")
