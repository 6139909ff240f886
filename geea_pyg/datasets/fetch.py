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
from geea_pyg.io import is_benchmark_folder

_DOWNLOAD = "download"


def load_dataset(
    name: str, root: str | os.PathLike[str] | None = None, *, download: bool = True, **options: Any
) -> KGPair:
    """A benchmark such as ``dbp15k/zh_en``. See :func:`find_dataset`; ``options`` go to :func:`load_pair`."""
    return load_pair(find_dataset(name, root, download=download), **options)


def find_dataset(name: str, root: str | os.PathLike[str] | None = None, *, download: bool = True) -> Path:
    """The folder of a benchmark: ``root/name``, or wherever its archive unpacked under ``root/family``.

    Args:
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
    raise InputError(f"{name} {cause}; get it from {archive.page} and put its files in {root / name}")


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
        with zipfile.ZipFile(pooch.retrieve(archive.url, archive.known_hash, "archive.zip", name)) as outer:
            outer.extractall(files)
        for inner in sorted(files.rglob("*.zip")):  # Repositories and figshare wrap the data's own zip in another.
            with zipfile.ZipFile(inner) as packed:
                packed.extractall(inner.with_suffix(""))
        files.rename(family / _DOWNLOAD)
