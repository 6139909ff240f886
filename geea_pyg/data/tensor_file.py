"""Files that are replaced whole or not at all, and tensors stored in them under a versioned JSON header."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from geea_pyg.errors import InputError


@contextmanager
def replacing(path: Path, remedy: str = "name another file") -> Iterator[Path]:
    """A staging file that becomes ``path`` if the block writes it and ends well. A bad place fails at once."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".geea-", dir=path.parent) as folder:
            yield (staged := Path(folder) / path.name)
            if staged.exists():
                staged.replace(path)
    except (OSError, SafetensorError) as error:
        raise InputError(f"cannot be written ({error}); {remedy}", path) from error


def write_tensors(path: Path, tensors: Mapping[str, Tensor], version: int, header: Mapping[str, Any]) -> None:
    packed = {name: tensor.contiguous() for name, tensor in tensors.items()}
    save_file(packed, path, {"geea_pyg": json.dumps({"format": version, **header})})


@contextmanager
def read_tensors(path: Path, version: int, remedy: str) -> Iterator[tuple[dict[str, Any], dict[str, Tensor]]]:
    """The header and the tensors. Whatever the block finds missing in them is reported as damage."""
    try:
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()["geea_pyg"])
            if header["format"] != version:
                raise InputError(f"has format {header['format']}, and this version reads {version}; upgrade", path)
            tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
        yield header, tensors
    except (OSError, SafetensorError, json.JSONDecodeError, KeyError, TypeError, RuntimeError) as error:
        raise InputError(f"is damaged, or another kind of file ({error!r:.200}); {remedy}", path) from error
