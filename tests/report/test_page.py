import shutil

import pytest

from geea_pyg import align, demo_pair
from geea_pyg.data import entity_labels, object_array

MARKUP = '</script><img src=x onerror="window.ran=1"><b>&amp; {{ 1 }}'


@pytest.fixture(scope="module")
def result():
    pair = demo_pair(450, seed=2)
    pair.left["entity"].labels = object_array([f"{label} {MARKUP}" for label in entity_labels(pair.left)])
    pair.left.relation_ids = object_array([f"{name} {MARKUP}" for name in pair.left.relation_ids])
    return align(pair)


@pytest.fixture(scope="module")
def page(result, tmp_path_factory):
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on the PATH")
    result.save(folder := tmp_path_factory.mktemp("run"))
    with api.sync_playwright() as playwright:
        page, troubles = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.goto((folder / "report.html").as_uri())
        for event in ("pageerror", "console", "request"):
            page.on(event, lambda item: troubles.append(str(item)))
        page.reload()
        yield page
        assert [trouble for trouble in troubles if "/report.html'" not in trouble] == []


def test_the_page_shows_the_run(page, result):
    assert page.locator(".tiles b").first.inner_text() == str(len(result.links))
    titles = ["Precision against coverage", "Reliability", "Training loss", "Validation"]
    assert page.locator("figure:has(polyline) h3").all_inner_texts() == titles
    assert page.locator(".halves tbody tr").count() == len(result.relations) + len(result.attributes)
    page.click("#more")
    assert page.locator("#rows tr").count() == len(result.links)


def test_a_link_is_found_with_its_evidence(page, result):
    why = next(why for link in result.links if 2 < len((why := result.explain(link.left)).support) <= 5)
    page.fill("#search", f"{why.left.id} {why.right.label.upper()}")
    assert page.locator("#rows td").all_text_contents() == [why.left.label, why.right.label, f"{why.probability:.3f}"]
    assert all(item.right[1] in page.inner_text("#evidence") for item in why.support)
    assert page.locator(".picture line.same").count() == len(why.support) + len(why.values_for)


def test_markup_stays_text(page):
    assert MARKUP in page.text_content("#rows")
    assert MARKUP in page.text_content(".halves")
    assert page.locator("img").count() == 0
    assert page.evaluate("window.ran") is None
