"""Files and folders that appear whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError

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


def check_output_folder(folder: Path) -> None:
    """Refuse a folder that holds something or cannot be made. Cheap, so call it before long work."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError("already holds something, which is never overwritten; name a new folder", folder)
        tempfile.TemporaryFile(dir=_nearest_existing(folder)).close()
    except OSError as error:
        raise InputError(f"cannot be written ({error.strerror}); name another folder", folder) from error


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.absolute().parents) if path.exists())


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """A staging file to fill, which becomes ``path`` only if the block ends well."""
    if path.exists():
        raise InputError("already exists, and is never overwritten; name a new file", path)
    with replacing(path) as staged:
        yield staged


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A staging folder to fill, whose files become ``folder`` only if the block ends well."""
    check_output_folder(folder)
    try:
        with tempfile.TemporaryDirectory(prefix=".geea-", dir=_nearest_existing(folder)) as name:
            staging = Path(name) / "run"
            staging.mkdir()
            yield staging
            if folder.exists():  # It may be the working directory or a mount, which must not be replaced.
                for file in staging.iterdir():
                    file.rename(folder / file.name)
            else:
                folder.parent.mkdir(parents=True, exist_ok=True)
                staging.rename(folder)
    except (OSError, SafetensorError) as error:
        raise InputError(f"cannot be written ({error}); name another folder", folder) from error
