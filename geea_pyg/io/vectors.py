"""Vectors by id, such as image features, from npz, safetensors, JSON or a pickle. No file can run code."""

import json
import pickle
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from geea_pyg.errors import InputError
from geea_pyg.io.files import check_file_size, read_text

_FORMS = "give one vector per id in a .npz, .safetensors, .json or .pkl file, or a .npz with 'ids' and 'vectors'"
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, EOFError, OverflowError)


def read_vectors(path: Path) -> dict[str, Any]:
    """Each id's entry, unchecked.

    Args:
        path: A file of vectors by id.
    """
    check_file_size(path)
    if (suffix := path.suffix.lower()) not in _READERS:
        raise InputError(f"unknown kind of file; {_FORMS}", path)
    try:
        return {str(key): value for key, value in _READERS[suffix](path).items()}
    except InputError:
        raise
    except (*_DAMAGE, OSError, pickle.UnpicklingError, zipfile.BadZipFile, SafetensorError) as error:
        raise InputError(f"cannot be read as vectors by id ({error}); {_FORMS}", path) from error


def stack_vectors(entries: Mapping[str, Any], keys: list[str], path: Path) -> tuple[np.ndarray, np.ndarray]:
    """A row per key, and the mask of those that have a vector other than zero.

    Args:
        entries: What :func:`read_vectors` gave.
        keys: The entities' ids.
        path: The file, for messages.
    """
    vectors, width = np.zeros((len(keys), 0), np.float32), None
    for row, key in enumerate(keys):
        if entries.get(key) is None:
            continue
        try:
            vector = np.array(entries[key], dtype=np.float32).flatten()
        except _DAMAGE as error:
            raise InputError(f"the entry of {key!r} is not a vector of numbers; {_FORMS}", path) from error
        if width is None:
            width = len(vector)
            vectors = np.zeros((len(keys), width), np.float32)
        if len(vector) != width or not np.isfinite(vector).all():
            cause = "holds NaN or infinite values" if len(vector) == width else f"is {len(vector)} wide, not {width}"
            raise InputError(f"the vector of {key!r} {cause}; correct it or leave it out", path)
        vectors[row] = vector
    return vectors, np.count_nonzero(vectors, axis=1) > 0


def _read_npz(path: Path) -> Mapping[Any, Any]:
    with np.load(path, allow_pickle=False) as arrays:
        if set(arrays) != {"ids", "vectors"}:
            return dict(arrays)
        ids = arrays["ids"].astype(str).tolist()
        if len(set(ids)) < len(ids):
            raise ValueError("an id repeats")
        return dict(zip(ids, arrays["vectors"], strict=True))


def _read_safetensors(path: Path) -> Mapping[Any, Any]:
    with safe_open(path, "pt") as file:  # As tensors, since NumPy has no bfloat16.
        return {key: file.get_tensor(key).float().numpy() for key in file.keys()}  # noqa: SIM118


class _Dtype:
    """Stands in for ``numpy.dtype``, whose own pickled state could describe pointers."""

    def __init__(self, code: str, *_: object) -> None:
        self.dtype = np.dtype(code)
        if self.dtype.kind not in "fiuU":
            raise pickle.UnpicklingError(f"it holds an array of {self.dtype}, and only numbers are read")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    """Stands in for a pickled ``numpy.ndarray``."""

    def __init__(self, *_: object) -> None:
        self.values = np.zeros(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.values = _from_buffer(state[4], state[2])

    def __array__(self, dtype: Any = None, copy: object = None) -> np.ndarray:
        return self.values.astype(dtype)


def _from_buffer(data: bytes | str, dtype: _Dtype, *_: object) -> np.ndarray:
    return np.frombuffer(_as_bytes(data), dtype.dtype)


def _as_bytes(data: bytes | str, *_: object) -> bytes:
    """Old protocols write bytes as Latin-1 text."""
    return data.encode("latin1") if isinstance(data, str) else bytes(memoryview(data))


_STAND_INS = {
    ("numpy", "dtype"): _Dtype,
    ("numpy", "ndarray"): _Array,
    ("numpy", "_reconstruct"): _Array,
    ("numpy", "_frombuffer"): lambda data, dtype, *_: _from_buffer(data, dtype).tolist(),
    ("numpy", "scalar"): lambda dtype, data: _from_buffer(data, dtype).item(),
    ("_codecs", "encode"): _as_bytes,
    ("collections", "OrderedDict"): dict,
}


class _ArrayUnpickler(pickle.Unpickler):
    """Imports nothing: each name that NumPy's pickles use is answered by a stand-in, and any other is refused."""

    def find_class(self, module: str, name: str) -> Any:
        if (key := (module.partition(".")[0], name)) not in _STAND_INS:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only NumPy arrays are read")
        return _STAND_INS[key]


def _read_pickle(path: Path) -> Mapping[Any, Any]:
    with path.open("rb") as file:
        return _ArrayUnpickler(file, encoding="latin1").load()


_READERS = {
    ".npz": _read_npz,
    ".safetensors": _read_safetensors,
    ".json": lambda path: json.loads(read_text(path)[0]),
    ".pkl": _read_pickle,
    ".pickle": _read_pickle,
}
