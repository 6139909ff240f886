import json
import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import torch
from safetensors.numpy import save_file

from geea_pyg import InputError
from geea_pyg.data import build_graph, graph_identity
from geea_pyg.io import open_container, write_container


def test_arrays_tensors_and_text_come_back(tmp_path):
    weights = torch.arange(6.0).view(2, 3)
    contents = {"half": weights.bfloat16(), "whole": weights, "again": weights, "row": weights[1], "turned": weights.T}
    write_container(tmp_path / "a", contents | {"rows": np.arange(3), "ids": pl.Series(["é", ""])}, 2, {"run": "x"})
    with open_container(tmp_path / "a", {1, 2}, "", "torch") as file:
        assert (file.version, file.header["run"], file["ids"]) == (2, "x", ["é", ""])
        assert all(file[name].equal(x) and file[name].dtype == x.dtype for name, x in contents.items())
    with open_container(tmp_path / "a", {2}, "") as file:
        assert np.array_equal(file["rows"], [0, 1, 2])
        assert set(file) == {*contents, "rows", "ids"}
    with pytest.raises(InputError, match="has format 2"), open_container(tmp_path / "a", {1}, ""):
        pass
    with pytest.raises(InputError, match=r"damaged.*redo"), open_container(tmp_path / "a", {2}, "redo") as file:
        file["missing"]


def test_the_first_run_folders_open(tmp_path):
    text = np.frombuffer(json.dumps({"left/ids": ["a"]}).encode(), np.uint8)
    save_file({"json": text, "seeds": np.ones(2)}, tmp_path / "state")
    with open_container(tmp_path / "state", {1}, "") as file:
        assert {name: list(value) for name, value in file.items()} == {"seeds": [1, 1], "left/ids": ["a"]}


@pytest.mark.skipif(os.name != "posix", reason="no umask")
def test_a_container_follows_the_umask(tmp_path):
    write_container(tmp_path / "a", {"x": np.ones(1)}, 1)
    (tmp_path / "b").touch()
    assert (tmp_path / "a").stat().st_mode == (tmp_path / "b").stat().st_mode


def test_a_graph_without_edges_can_be_hashed():
    first, second = (graph_identity(build_graph([], [(entity, "name", "Ida")])) for entity in "ab")
    assert first["content"] != second["content"]


def test_inspect_imports_no_torch(write):
    graph = write("a.tsv", "a\tr\tb\n")
    code = "import sys; from geea_pyg.cli import main; sys.exit(main(sys.argv[1:]) or 'torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, "inspect", graph, graph], capture_output=True).returncode == 0
