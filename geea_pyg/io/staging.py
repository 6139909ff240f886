"""Files and folders that appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from safetensors import SafetensorError

from geea_pyg.errors import InputError

_STAGING = ".geea-"


@contextmanager
def replacing(path: Path, remedy: str = "name another file") -> Iterator[Path]:
    """A staging file that becomes ``path`` if the block writes it and ends well. A bad place fails at once.

    Args:
        path: The file to write or replace.
        remedy: What to tell the user if it cannot be written.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=_STAGING, dir=path.parent) as folder:
            yield (staged := Path(folder) / path.name)
            if staged.exists():
                staged.replace(path)
    except (OSError, SafetensorError) as error:
        raise InputError(f"cannot be written ({_cause(error)}); {remedy}", path) from error


def _cause(error: Exception) -> object:
    return getattr(error, "strerror", None) or error


def check_output_folder(folder: Path) -> None:
    """Refuse a folder that holds something or cannot be made. Cheap, so call it before long work.

    Args:
        folder: The folder to write. What a killed save left in it does not count.
    """
    try:
        is_free = folder.is_dir() and all(path.name.startswith(_STAGING) for path in folder.iterdir())
        if folder.exists() and not is_free:
            raise InputError("already holds something, which is never overwritten; name a new folder", folder)
        tempfile.TemporaryFile(dir=_nearest_existing(folder)).close()
    except OSError as error:
        raise InputError(f"cannot be written ({_cause(error)}); name another folder", folder) from error


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.absolute().parents) if path.exists())


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """A staging file to fill, which becomes ``path`` only if the block ends well.

    Args:
        path: The file to write, which must not exist.
    """
    if path.exists():
        raise InputError("already exists, and is never overwritten; name a new file", path)
    with replacing(path) as staged:
        yield staged


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A staging folder to fill, whose files become ``folder`` only if the block ends well.

    Args:
        folder: The folder to write, which must be new or empty.
    """
    check_output_folder(folder)
    try:
        with tempfile.TemporaryDirectory(prefix=_STAGING, dir=_nearest_existing(folder)) as name:
            staging = Path(name) / "run"
            staging.mkdir()
            yield staging
            check_output_folder(folder)  # Another run may have finished first.
            if folder.exists():  # It may be the working directory or a mount, which must not be replaced.
                for file in staging.iterdir():
                    file.rename(folder / file.name)
            else:
                folder.parent.mkdir(parents=True, exist_ok=True)
                staging.rename(folder)
    except (OSError, SafetensorError) as error:
        raise InputError(f"cannot be written ({_cause(error)}); name another folder", folder) from error
    for leftover in folder.glob(f"{_STAGING}*/run"):
        shutil.rmtree(leftover.parent, ignore_errors=True)


def save_or_keep(save: Callable[[Path], None], folder: Path) -> None:
    """Save a result that took long to make. If that fails, keep it in another place, and say where in the error.

    Args:
        save: Writes the result to a new folder through :func:`new_folder`.
        folder: Where the user wants it.
    """
    try:
        return save(folder)
    except InputError as error:
        failure = error
    for place in (None, os.path.expanduser("~"), os.curdir):  # None is the system's folder for temporary files.
        with suppress(OSError), ExitStack() as unless_saved:
            spare = Path(tempfile.mkdtemp(prefix="geea-kept-", dir=place)).absolute()
            unless_saved.callback(spare.rmdir)
            try:
                save(spare)
            except InputError:
                continue
            unless_saved.pop_all()
            cause = str(failure).rpartition("; ")[0]
            raise InputError(f"{cause}. The result is kept in {spare}; move it to where you want it") from failure
    raise failure
