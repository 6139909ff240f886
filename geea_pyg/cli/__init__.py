"""The ``geea`` command."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import TextIO

from cyclopts import CycloptsError

from geea_pyg.cli.commands import app
from geea_pyg.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. Bad input gives one message and exit code 2.

    Args:
        arguments: The command line; by default the program's own.
    """
    try:
        app(arguments, exit_on_error=False, print_error=False, result_action="return_value")
    except (InputError, CycloptsError) as error:
        print(f"geea: {error}", file=sys.stderr)
        return 2
    return 0


class _Output(io.TextIOWrapper):
    """Output that goes nowhere once its reader has left, as ``head`` does, so that the work is still saved."""

    def write(self, text: str) -> int:
        try:
            return super().write(text)
        except BrokenPipeError:
            self._discard()
            return len(text)

    def flush(self) -> None:
        try:
            super().flush()
        except BrokenPipeError:
            self._discard()

    def _discard(self) -> None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())


def _forgiving(stream: TextIO) -> TextIO:
    """Also escapes what the console's encoding cannot show."""
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    return _Output(stream.buffer, stream.encoding, "backslashreplace", line_buffering=True)


def run() -> None:
    """The program itself."""
    sys.stdout, sys.stderr = _forgiving(sys.stdout), _forgiving(sys.stderr)
    code = main()
    gc.freeze()  # Collecting torch's objects on the way out takes half a second.
    sys.exit(code)
