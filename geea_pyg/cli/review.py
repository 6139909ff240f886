"""``geea review``, which shows its page before torch is imported."""

import sys
import threading
import webbrowser
from pathlib import Path

import geea_pyg
from geea_pyg.cli.parameters import Flag


def review(folder: Path, /, *, out: Path | None = None, port: int = 0, no_browser: Flag = False) -> None:
    """Check a run in the browser. Each answer is saved and scored in at once, and a button writes the new run.

    Args:
        folder: A run folder. The answers go to its answers.tsv, and are taken up again from there.
        out: A new or empty folder for the new run. By default, the run's name with -reviewed.
        port: The port on this machine. By default, any free one.
        no_browser: Only print the address.
    """
    from geea_pyg.report.review import Review
    from geea_pyg.report.server import serve

    if out is not None:
        geea_pyg.io.check_output_folder(out)
    work = Review(folder, lambda: geea_pyg.pipeline.Rescoring(folder), out)

    def ready(address: str) -> None:
        print(f"Open {address}\nAnswers are saved in {work.journal.path}. Stop with Ctrl-C.", flush=True)
        if not no_browser and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    serve(work, port, ready)
    if written := work.progress()["written"]:
        print(f"The new run is in {written}.")
    elif work.journal.entries:
        print(f"Your answers are in {work.journal.path}, but in no new run yet; geea review goes on from them.")
