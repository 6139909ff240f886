import re
from pathlib import Path

import pytest

import geea_pyg

ROOT = Path(__file__).parent.parent
PAGES = [
    path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if "```python" in path.read_text("utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_blocks_run_in_order(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)), {})
    assert capsys.readouterr().out


def test_the_api_page_names_only_what_exists_and_all_of_the_top_level():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in geea_pyg.__all__ if f"`{name}" not in page] == []
    rows = re.findall(r"^\| `(\w+)` \| (.*)", page.partition("## Parts")[2], re.MULTILINE)
    names = [(package, name) for package, cell in rows for name in re.findall(r"`(\w+)`", cell)]
    assert len(names) > 30
    assert [name for package, name in names if not hasattr(getattr(geea_pyg, package), name)] == []
