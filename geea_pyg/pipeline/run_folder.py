"""The files of a run folder that are for the program, and their version."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torch import Tensor

from geea_pyg.errors import InputError
from geea_pyg.io import open_container, write_container

FORMAT = 1
_STATE = "state.safetensors"


def write_state(folder: Path, state: Mapping[str, Tensor | list[Any]]) -> None:
    write_container(folder / _STATE, state, FORMAT)


@contextmanager
def read_run(folder: Path) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """``run.json`` and the state. Whatever the block finds missing in them is reported as damage."""
    if not (folder / "run.json").is_file():
        raise InputError("not a run folder, since it has no run.json; give the --out folder of geea align", folder)
    try:
        run = json.loads((folder / "run.json").read_bytes())
        version = run.pop("format")
        if version == FORMAT:
            with open_container(folder / _STATE, {FORMAT}, "restore it from a copy", "torch") as file:
                state = dict(file)
            yield run, state
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        message = f"this run folder is damaged ({error!r}); restore it from a copy, or run geea align again"
        raise InputError(message, folder) from error
    if version != FORMAT:
        raise InputError(f"the run has format {version}, and this version reads {FORMAT}; upgrade geea_pyg", folder)
