import errno
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from geea_pyg import InputError
from geea_pyg.io import new_folder, save_or_keep


def test_a_result_that_cannot_be_saved_is_kept_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def save(folder):
        with new_folder(folder) as staging:
            (staging / "links.tsv").write_text("a\tb\n")
            if folder.name == "run":
                raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(InputError, match=r"No space left.*The result is kept in") as error:
        save_or_keep(save, tmp_path / "run")
    kept = Path(str(error.value).partition("kept in ")[2].partition("; ")[0])
    assert (list(tmp_path.iterdir()), (kept / "links.tsv").read_text()) == ([kept], "a\tb\n")


def test_a_killed_save_does_not_block_the_next(write):
    folder = write("run/.geea-x1/run/links.tsv", "half").parents[2]
    with new_folder(folder) as staging:
        (staging / "links.tsv").write_text("whole")
    assert [path.read_text() for path in folder.iterdir()] == ["whole"]


def test_a_narrow_console_and_a_closed_pipe_stop_no_command(write):
    graph = write("北京.csv", "id,name\n1,北京\n")
    command = [sys.executable, "-m", "geea_pyg", "inspect", graph, graph]
    narrow = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (narrow.returncode, rb"name: \u5317\u4eac" in narrow.stdout) == (0, True)
    reader, writer = os.pipe()
    os.close(reader)
    closed = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (closed.returncode, closed.stderr) == (0, b"")
