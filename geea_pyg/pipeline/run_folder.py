"""The files of a run folder that are for the program, and their version."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from geea_pyg.errors import InputError

FORMAT = 1
_STATE = "state.safetensors"


def write_state(folder: Path, state: Mapping[str, Tensor | list[Any]]) -> None:
    # Copies, because safetensors refuses views and tensors that share memory.
    tensors = {key: value.detach().contiguous().clone() for key, value in state.items() if isinstance(value, Tensor)}
    texts = json.dumps({key: value for key, value in state.items() if key not in tensors})
    tensors["json"] = torch.frombuffer(bytearray(texts, "ascii"), dtype=torch.uint8)
    (folder / _STATE).write_bytes(save(tensors))


@contextmanager
def read_run(folder: Path) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """``run.json`` and the state. Whatever the block finds missing in them is reported as damage."""
    if not (folder / "run.json").is_file():
        raise InputError("not a run folder, since it has no run.json; give the --out folder of geea align", folder)
    try:
        run = json.loads((folder / "run.json").read_bytes())
        version = run.pop("format")
        if version == FORMAT:
            tensors = load((folder / _STATE).read_bytes())
            yield run, json.loads(tensors.pop("json").numpy().tobytes()) | tensors
    except (OSError, ValueError, LookupError, TypeError, AttributeError, SafetensorError) as error:
        message = f"this run folder is damaged ({error!r}); restore it from a copy, or run geea align again"
        raise InputError(message, folder) from error
    if version != FORMAT:
        raise InputError(f"the run has format {version}, and this version reads {FORMAT}; upgrade geea_pyg", folder)
