"""Finding a named benchmark on disk, and downloading it if it is not there."""

import os
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import pooch

from geea_pyg.data import KGPair, load_pair
from geea_pyg.datasets.catalogue import DATASETS, Archive
from geea_pyg.errors import InputError
from geea_pyg.io import is_benchmark_folder, list_folder

_DOWNLOAD = "download"
# Published copies differ in a few entities that no triple names.
_TOLERANCE = 0.01


def load_dataset(
    name: str, root: str | os.PathLike[str] | None = None, *, download: bool = True, **options: Any
) -> KGPair:
    """A benchmark by name, checked against its known size.

    Args:
        name: Such as ``dbp15k/zh_en``. ``openea/...`` is release v2.0, and ``openea-v1.1/...`` the one with names.
        root: By default the folder that ``GEEA_DATA`` names, or else the user's cache folder.
        download: Fetch the benchmark if it is not there.
        **options: For :func:`load_pair`.
    """
    pair = load_pair(folder := find_dataset(name, root, download=download), **options)
    sizes = zip(
        ("left entities", "right entities", "links"),
        (*pair.sizes, pair.links.size(1)),
        DATASETS[name].counts,
        strict=True,
    )
    for kind, found, known in sizes:
        if known and abs(found - known) > _TOLERANCE * known:
            raise InputError(
                f"holds {found:,} {kind}, but {name} has {known:,}; {list_folder(folder)}. Get it again from "
                f"{DATASETS[name].archive.page}, or read a changed copy with load_pair(folder)",
                folder,
            )
    return pair


def find_dataset(name: str, root: str | os.PathLike[str] | None = None, *, download: bool = True) -> Path:
    """The folder of a benchmark: ``root/name``, or wherever its archive unpacked under ``root/family``.

    Args:
        name: such as ``dbp15k/zh_en``.
        root: by default the folder that ``GEEA_DATA`` names, or else the user's cache folder.
        download: fetch the benchmark if it is not there.
    """
    if name not in DATASETS:
        raise InputError(f"there is no dataset {name!r}; choose from {', '.join(DATASETS)}")
    root = Path(root or os.environ.get("GEEA_DATA") or pooch.os_cache("geea_pyg"))
    archive, family = DATASETS[name].archive, (root / name).parent
    cause = "is not here"
    if download and not _search(name, root) and not (family / _DOWNLOAD).exists():
        try:
            _download(archive, family)
        except (OSError, ValueError, zipfile.BadZipFile) as error:
            cause = f"could not be downloaded ({error})"
    if folder := _search(name, root):
        return folder
    place = next(path for path in (root / name, family / _DOWNLOAD, family) if path.exists() or path == family)
    while len(inside := list(place.glob("*"))) == 1 and inside[0].is_dir():  # Archives wrap everything in one folder.
        place = inside[0]
    raise InputError(
        f"{name} {cause}; get it from {archive.page} and put its files in {root / name}. "
        f"In {place}, {list_folder(place)}"
    )


def _search(name: str, root: Path) -> Path | None:
    family = (root / name).parent
    folders = sorted(path for path in family.rglob("*") if path.is_dir() and is_benchmark_folder(path))
    folders = [path for path in folders if not any(part.startswith(".") for part in path.relative_to(family).parts)]
    matches = (
        path for pattern in DATASETS[name].folders for path in folders if Path(str(path).lower()).match(pattern.lower())
    )
    return root / name if root / name in folders else next(matches, None)


def _download(archive: Archive, family: Path) -> None:
    """Nothing stays behind unless the whole archive arrived, passed its hash and unpacked."""
    family.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".geea-", dir=family) as name:
        files = Path(name) / _DOWNLOAD
        if not (fetched := Path(pooch.retrieve(archive.url, archive.known_hash, "archive.zip", name))).stat().st_size:
            raise ValueError("the server sent nothing, as some do to programs")
        with zipfile.ZipFile(fetched) as outer:
            outer.extractall(files)
        for inner in sorted(files.rglob("*.zip")):  # Repositories and figshare wrap the data's own zip in another.
            with zipfile.ZipFile(inner) as packed:
                packed.extractall(inner.with_suffix(""))
        files.rename(family / _DOWNLOAD)
