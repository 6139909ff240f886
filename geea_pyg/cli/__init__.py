"""The ``geea`` command."""

import gc
import sys
from collections.abc import Sequence

from cyclopts import CycloptsError

from geea_pyg.cli.commands import app
from geea_pyg.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. Bad input gives one message and exit code 2."""
    try:
        app(arguments, exit_on_error=False, print_error=False, result_action="return_value")
    except (InputError, CycloptsError) as error:
        print(f"geea: {error}", file=sys.stderr)
        return 2
    return 0


def run() -> None:
    """The program itself."""
    code = main()
    gc.freeze()  # Collecting torch's objects on the way out takes half a second.
    sys.exit(code)
