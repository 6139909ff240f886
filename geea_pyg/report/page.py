"""One self-contained page. The user's text reaches it escaped, or as JSON that the script shows as text."""

import base64
import hashlib
import os
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from geea_pyg.io import replacing
from geea_pyg.labels import local_names
from geea_pyg.report import plots
from geea_pyg.report.content import page_content
from geea_pyg.report.excerpt import as_json
from geea_pyg.run import Run

_SCRIPTS = (
    "elements",
    "tables",
    "search",
    "downloads",
    "stored",
    "served",
    "overview",
    "lists",
    "fields",
    "neighbours",
    "evidence",
    "entity",
    "threshold",
    "review",
    "page",
)


def render_report(run: Run, folder: Path | None = None) -> str:
    """The page of a run, which needs no server. Of a very large run, it holds the most doubtful part.

    Args:
        run: with its reasons.
        folder: the run folder, to show the entities that were synthesised into it.
    """
    return render(run, page_content(run, folder))


def write_report(folder: str | os.PathLike[str]) -> None:
    """Write a run's ``report.html`` anew, with the entities that were synthesised into its folder since.

    Args:
        folder: a run folder of format 2.
    """
    page = render_report(Run.open(folder), Path(folder))
    with replacing(Path(folder) / "report.html") as staged:
        staged.write_text(page, encoding="utf-8")


def render(run: Run, content: dict[str, Any] | None) -> str:
    """Without ``content``, the page asks the server that it came from."""

    def asset(name: str) -> str:
        return files(__package__).joinpath("assets", name).read_text("utf-8")

    script = "\n".join(['"use strict";', *(asset(f"{name}.js") for name in _SCRIPTS)])
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(asset("page.html")).render(
        run=run.record,
        summary=str(run).splitlines(),
        relations=_with_local_names(run.table("relations").rows()),
        attributes=_with_local_names(run.table("attributes").rows()),
        plots=plots.run_plots(run.record),
        frame=plots,
        is_served=content is None,
        content=as_json(content),
        style=asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _with_local_names(rows: list[Any]) -> list[Any]:
    left, right = (local_names(row[side] for row in rows) for side in (0, 1))
    return [(x, y, *row[2:]) for row, x, y in zip(rows, left, right, strict=True)]
