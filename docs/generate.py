"""Write the generated parts of the manual from the docstrings: all of api.md's names, and the schema of run.json.

python docs/generate.py
"""

import inspect
import re
import types
import typing
from functools import cached_property
from pathlib import Path

import geea_pyg
from geea_pyg.run import Record

MARK = "<!-- Generated from the docstrings by docs/generate.py. Do not edit below this line. -->\n"
# None stands for all of a package's __all__. The other packages export more, for each other's use.
PARTS = {
    "matching": None,
    "run": "Explanation Reasons NotStoredError",
    "data": "Candidates build_graph from_networkx to_networkx entity_labels name_features delete_entities "
    "dangling_split synthesis_split",
    "evaluation": None,
    "nn": None,
    "training": "train TrainConfig TrainResult load_weights",
    "ops": "top_k clustered_top_k weighted_sum edge_dot together",
}
_TYPES = {str: "text", int: "integer", float: "number", bool: "boolean", type(None): "null", typing.Any: "any"}


def public(package: str = "") -> dict[str, typing.Any]:
    """The classes and functions that the page lists for a package, or for the top level."""
    module = getattr(geea_pyg, package) if package else geea_pyg
    names = PARTS[package].split() if PARTS.get(package) else module.__all__
    found = {name: getattr(module, name) for name in names if not package or name not in geea_pyg.__all__}
    return {name: x for name, x in found.items() if inspect.isclass(x) or inspect.isfunction(x)}


def members(thing: typing.Any) -> dict[str, typing.Any]:
    """A class's own public methods and properties."""
    kinds = types.FunctionType, classmethod, property, cached_property
    own = vars(thing).items() if inspect.isclass(thing) else ()
    return {name: getattr(thing, name) for name, x in own if isinstance(x, kinds) and not name.startswith("_")}


def parameters(thing: typing.Any) -> list[inspect.Parameter]:
    """Without ``self``."""
    try:
        return [x for x in inspect.signature(thing).parameters.values() if x.name != "self"]
    except (TypeError, ValueError):
        return []


def _call(name: str, thing: typing.Any) -> str:
    if not callable(thing):
        return f"`{name}`"

    def default(x: inspect.Parameter) -> str:
        is_plain = x.default is None or isinstance(x.default, str | int | float | tuple)
        return "" if x.default is x.empty else f"={x.default!r}" if is_plain else "=…"

    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    shown = [stars.get(x.kind, "") + x.name + default(x) for x in parameters(thing)]
    kinds = [x.kind for x in parameters(thing)]
    if inspect.Parameter.KEYWORD_ONLY in kinds and inspect.Parameter.VAR_POSITIONAL not in kinds:
        shown.insert(kinds.index(inspect.Parameter.KEYWORD_ONLY), "*")
    return f"`{name}({', '.join(shown)})`"


def _inline(text: str) -> str:
    return re.sub(r":\w+:(?=`)", "", " ".join(text.split())).replace("``", "`").replace("|", r"\|")


def _sections(thing: typing.Any) -> tuple[list[str], dict[str, dict[str, str]]]:
    """A docstring's paragraphs of prose, and the entries of its lists of arguments and attributes."""
    prose, lists = [], {}
    for block in (inspect.getdoc(thing) or "").split("\n\n"):
        title, _, body = block.partition(":\n")
        if title in ("Args", "Attributes"):
            entries = re.findall(r"^    (\S[^:]*): (.*(?:\n     .*)*)", body, re.MULTILINE)
            lists[title] = {names: _inline(text) for names, text in entries}
        elif not re.match(r">>>|Examples?:|\.\. |\s", block):
            prose.append(_inline(block))
    return prose, lists


def _table(header: tuple[str, ...], rows: typing.Iterable[tuple[str, ...]]) -> list[str]:
    lines = ["| " + " | ".join(row) + " |" for row in (header, ("---",) * len(header), *rows)]
    return ["\n".join(lines)] if len(lines) > 2 else []


def _in_full(name: str, thing: typing.Any) -> list[str]:
    prose, lists = _sections(thing)
    blocks = [f"### `{name}`", _call(name, thing), *prose]
    for title, entries in lists.items():
        rows = ((", ".join(f"`{x}`" for x in names.split(", ")), text) for names, text in entries.items())
        blocks += _table(("Argument" if title == "Args" else "Attribute", "Meaning"), rows)
    return blocks + _in_brief("Member", {name: x for name, x in members(thing).items() if inspect.getdoc(x)})


def _in_brief(title: str, things: dict[str, typing.Any]) -> list[str]:
    rows = ((_call(name, x), "".join(_sections(x)[0][:1])) for name, x in things.items())
    return _table((title, "Purpose"), rows)


def api() -> list[str]:
    top = dict(sorted(public().items(), key=lambda item: (inspect.isclass(item[1]), item[0].lower())))
    blocks = ["## `geea_pyg`", " · ".join(f"[`{name}`](#{name.lower()})" for name in top)]
    blocks += [block for name, thing in top.items() for block in _in_full(name, thing)]
    for package in PARTS:
        blocks += [f"## `geea_pyg.{package}`", *_in_brief("Name", public(package))]
    return blocks


def _type(hint: typing.Any, found: list[type]) -> str:
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if typing.is_typeddict(hint):
        found += [hint] * (hint not in found)
        return f"[{hint.__name__}](#{hint.__name__.lower()})"
    if origin is typing.Literal:
        return ", ".join(f"`{choice}`" for choice in inner)
    if origin in (list, dict):
        return f"{'list' if origin is list else 'object'} of {_type(inner[-1], found)}"
    return " or ".join(_type(x, found) for x in inner) if inner else _TYPES[hint]


def schema() -> list[str]:
    blocks, found = [], [Record]
    for record in found:
        (prose, lists), hints = _sections(record), typing.get_type_hints(record)
        rows = [
            (
                f"`{key}`",
                _type(hint, found) + ", optional" * (key in record.__optional_keys__),
                lists["Attributes"][key],
            )
            for key, hint in hints.items()
        ]
        blocks += [f"### {record.__name__}", *prose, *_table(("Key", "Type", "Meaning"), rows)]
    return blocks


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    paths = {Path(__file__).with_name(name): make for name, make in (("api.md", api), ("run-folder.md", schema))}
    return {
        path: "\n\n".join([path.read_text("utf-8").partition(MARK)[0] + MARK.strip(), *make()]) + "\n"
        for path, make in paths.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
