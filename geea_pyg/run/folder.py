"""The files of a run folder that are for the program, and their formats."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from geea_pyg.errors import InputError
from geea_pyg.io import open_container, write_container
from geea_pyg.run.record import Record

FORMAT = 2
STATE_FILE, MATCHER_FILE, SYNTHESIZER_FILE = "state.safetensors", "matcher.safetensors", "synthesizer.safetensors"
_REMEDY = "restore it from a copy, or run geea align again"


class StoredState(Mapping[str, Any]):
    """The entries of a run's state file. Each is read when it is asked for."""

    def __init__(self, folder: Path, arrays: Literal["numpy", "torch"] = "numpy") -> None:
        self._path, self._arrays = folder.resolve() / STATE_FILE, arrays
        with open_container(self._path, range(1, FORMAT + 1), _REMEDY, arrays) as file:
            self._names, self.version = dict.fromkeys(file), file.version

    def __getitem__(self, name: str) -> Any:
        with open_container(self._path, {self.version}, _REMEDY, self._arrays) as file:
            return file[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self._names else default

    def read_all(self) -> dict[str, Any]:
        with open_container(self._path, {self.version}, _REMEDY, self._arrays) as file:
            return dict(file)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def read_record(folder: Path) -> Record:
    """``run.json``, in the current format."""
    if not (folder / "run.json").is_file():
        raise InputError("not a run folder, since it has no run.json; give the --out folder of geea align", folder)
    try:
        record = json.loads((folder / "run.json").read_bytes())
        version = record.pop("format")
        if version == 1:
            record["settings"]["cardinality"], record["estimates"]["audit"] = "one-to-one", None
            record = {
                "look_alikes": [],
                "baseline": None,
                "curves": {},
                "processes": 1,
                "estimated_memory_gb": 0,
            } | record
        if version in range(1, FORMAT + 1) and (missing := Record.__required_keys__ - record.keys()):
            raise KeyError(min(missing))
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"this run folder is damaged ({error!r}); {_REMEDY}", folder) from error
    if version not in range(1, FORMAT + 1):
        raise InputError(
            f"the run has format {version}, and this version reads up to {FORMAT}; upgrade geea_pyg", folder
        )
    return record


def write_record(folder: Path, record: Record, state: Mapping[str, Any]) -> None:
    write_container(folder / STATE_FILE, state, FORMAT)
    text = json.dumps({"format": FORMAT, **record}, indent=2, ensure_ascii=False)
    (folder / "run.json").write_text(text + "\n", encoding="utf-8")
