"""The one binary file format: arrays and JSON values in a safetensors file, under a versioned header."""

import hashlib
import json
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl
from safetensors import SafetensorError, safe_open

from geea_pyg.errors import InputError

_HEADER = "geea_pyg"
# JSON values are stored as arrays of bytes, since safetensors limits its header to 100 MB.
_JSON = "json"
_DAMAGE = (OSError, SafetensorError, ValueError, LookupError, TypeError, AttributeError, RuntimeError)


def write_container(
    path: Path, contents: Mapping[str, Any], version: int, header: Mapping[str, Any] | None = None
) -> None:
    """Write a container. Call it inside :func:`replacing` or :func:`new_folder`, so that no half file stays.

    Args:
        path: The file to write.
        contents: By name, NumPy arrays of numbers, torch tensors, columns of text, or any JSON values.
        version: The version of the caller's layout.
        header: A few small JSON values that describe the contents.
    """
    torch = sys.modules.get("torch")  # Whoever holds a tensor has imported it.
    arrays: dict[str, Any] = {}
    for name, value in contents.items():
        if torch and isinstance(value, torch.Tensor):
            arrays[name] = value.detach().cpu()
        elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            arrays[name] = np.require(value, requirements=["C", "W"])
        else:
            plain = value.to_list() if isinstance(value, pl.Series) else value
            text = json.dumps(plain.tolist() if isinstance(plain, np.ndarray) else plain)
            arrays[f"{_JSON}/{name}"] = np.frombuffer(bytearray(text, "ascii"), np.uint8)
    path.touch()
    mode = path.stat().st_mode
    _save(arrays, path, {_HEADER: json.dumps({"format": version, **(header or {})})})
    path.chmod(mode)  # safetensors ignores the umask.


def _save(arrays: Mapping[str, Any], path: Path, metadata: dict[str, str]) -> None:
    if all(isinstance(array, np.ndarray) for array in arrays.values()):
        from safetensors.numpy import save_file as save_arrays

        return save_arrays(dict(arrays), path, metadata)
    from safetensors.torch import save_file as save_tensors

    tensors, storages = {}, set()
    for name, array in arrays.items():
        tensor = sys.modules["torch"].as_tensor(array, device="cpu").contiguous()
        storage = tensor.untyped_storage()
        # safetensors refuses views, and tensors that share memory.
        is_shared = storage.data_ptr() in storages or storage.nbytes() != tensor.nbytes
        tensors[name] = tensor.clone() if is_shared else tensor
        storages.add(storage.data_ptr())
    return save_tensors(tensors, path, metadata)


class Container(Mapping[str, Any]):
    """An open container. An entry is read only when it is asked for, and outlives the file.

    Args:
        file: The open safetensors file.

    Attributes:
        header: What was given as the header, with the version under ``format``.
    """

    def __init__(self, file: Any) -> None:
        self._file, self._stored = file, dict.fromkeys(file.keys())
        # The first run folders have no header, and one entry for all their JSON values.
        is_bundled = _JSON in self._stored and not file.metadata()
        self.header: dict[str, Any] = {"format": 1} if is_bundled else json.loads(file.metadata()[_HEADER])
        self._bundle = self._decode(_JSON) if is_bundled else {}
        if is_bundled:
            del self._stored[_JSON]

    @property
    def version(self) -> int:
        """The version of the layout."""
        return self.header["format"]

    @cached_property
    def _names(self) -> dict[str, None]:
        return dict.fromkeys([*(name.removeprefix(f"{_JSON}/") for name in self._stored), *self._bundle])

    def _decode(self, name: str) -> Any:
        array = self._file.get_tensor(name)
        return json.loads((array if isinstance(array, np.ndarray) else array.numpy()).tobytes())

    def __getitem__(self, name: str) -> Any:
        if name in self._stored:
            array = self._file.get_tensor(name)
            return array if isinstance(array, np.ndarray) else array.clone()  # A tensor would map the file.
        return self._decode(f"{_JSON}/{name}") if f"{_JSON}/{name}" in self._stored else self._bundle[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


@contextmanager
def open_container(
    path: Path, versions: Collection[int], remedy: str, arrays: Literal["numpy", "torch"] = "numpy"
) -> Iterator[Container]:
    """Open a container. Whatever the block finds missing or malformed in it is reported as damage.

    Args:
        path: The file.
        versions: The versions that the caller can read.
        remedy: What to tell the user if the file is damaged.
        arrays: What the arrays come as. Only torch can hold bfloat16.
    """
    try:
        with safe_open(path, "pt" if arrays == "torch" else "np") as file:
            container = Container(file)
            if container.version not in versions:
                known = " and ".join(map(str, sorted(versions)))
                raise InputError(f"has format {container.version}, and this version reads {known}; upgrade", path)
            yield container
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"is damaged, or another kind of file ({error!r:.200}); {remedy}", path) from error


def digest(*columns: Iterable[object]) -> str:
    """A hash by which a file recognises the data that it was made for.

    Args:
        *columns: NumPy arrays of numbers, or columns of anything else, which is hashed as text.
    """
    state = hashlib.sha256()
    for column in columns:
        if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
            state.update(column.ravel().data)
        else:
            state.update(ascii(list(map(str, column))).encode())
        state.update(b"|")
    return state.hexdigest()
