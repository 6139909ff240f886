"""One self-contained page. The user's text reaches it escaped, or as JSON that the script shows as text."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from geea_pyg.report import plots


def render(run: Mapping[str, Any], *, pairs: Sequence[Sequence[Any]], **content: Any) -> str:
    """``pairs`` are nested lists, in the order that ``page.js`` unpacks them."""
    template, style, script = (
        files(__package__).joinpath(f"page.{suffix}").read_text("utf-8") for suffix in ("html", "css", "js")
    )
    texts: dict[str, int] = {}

    def pack(item: Any) -> Any:
        """Texts become negative indices into one list, as most occur many times."""
        if isinstance(item, str):
            return -texts.setdefault(item, len(texts) + 1)
        return round(item, 3) if isinstance(item, float) else item and list(map(pack, item))

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.from_string(template).render(
        run=run,
        data={"pairs": pack(pairs), "texts": list(texts)},
        plots=plots.run_plots(run),
        frame=plots,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **content,
    )
