import inspect
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
GENERATOR, TRANSCRIPT = (runpy.run_path(str(ROOT / "docs" / name)) for name in ("generate.py", "transcript.py"))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_code_blocks_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    exec("".join(blocks(page, "python")), {})


def test_the_tutorial_shows_what_its_commands_print():
    def parts(text):
        return [float(x) if n % 2 else x for n, x in enumerate(re.split(r"(\d\.\d+)", text))]

    shown, printed = (ROOT / "docs" / "tutorial.md").read_text("utf-8"), TRANSCRIPT["replayed"]()
    assert shown.count("$ geea") > 5
    # Probabilities differ a little between processors.
    assert parts(shown) == pytest.approx(parts(printed), abs=0.02), "run python docs/transcript.py, and check the text"


def test_the_generated_pages_are_current():
    stale = [path.name for path, text in GENERATOR["pages"]().items() if path.read_text("utf-8") != text]
    assert not stale, "run python docs/generate.py"


@pytest.mark.parametrize("package", ["", *GENERATOR["PARTS"]], ids=lambda package: package or "top level")
def test_every_public_docstring_names_all_arguments(package):
    things = GENERATOR["public"](package)
    if not package:
        things |= {f"{name}.{own}": x for name in things for own, x in GENERATOR["members"](things[name]).items()}
    assert things
    missing = {}
    for name, thing in things.items():
        # A dataclass without a docstring gets its signature as one.
        text = re.sub(rf"^{name}\(.*", "", inspect.getdoc(thing) or "")
        text += "".join(base.__doc__ or "" for base in getattr(thing, "__mro__", ())[1:])
        named = " ".join(re.findall(r"``.*?``|^ +[\w, *]+:", text, re.MULTILINE))
        if lacks := [x.name for x in GENERATOR["parameters"](thing) if not re.search(rf"\b{x.name}\b", named)]:
            missing[name] = lacks
    assert missing == {}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    def anchors(path):
        titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    links = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    targets = [(page.parent / name if name else page, anchor) for name, anchor in links]
    assert [f"{x.name}#{at}" for x, at in targets if not x.exists() or (at and at not in anchors(x))] == []
