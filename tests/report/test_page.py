"""The page in a browser, both as report.html and from geea review."""

import csv
import re
from urllib.parse import urlencode

import numpy as np
import pytest

from geea_pyg import ReadOptions, Run
from geea_pyg.io import read_answers, unprotected
from geea_pyg.report import content, render_report
from geea_pyg.run.stored import Pairs


class Page:
    def __init__(self, tab, address):
        self.tab, self.address, self.is_served = tab, address, address.startswith("http")

    def open(self, view="", **parameters):
        self.tab.goto(self.address)
        self.settle()
        self.tab.evaluate("(hash) => go(hash)", f"#{view}?{urlencode(parameters)}")

    def settle(self):
        self.tab.wait_for_function("() => !isActing && byId('view').ariaBusy === 'false' && !source.scoring")

    def press(self, key):
        self.tab.keyboard.press(key)
        self.settle()

    def shows(self, text):
        self.tab.locator("main[aria-busy=false]", has_text=text).wait_for()

    def texts(self, selector):
        return self.tab.locator(selector).all_text_contents()

    def ids(self):
        return tuple(self.texts(".records:first-of-type thead small")[:2])

    def download(self, name):
        with self.tab.expect_download() as started:
            self.tab.get_by_role("button", name=name).press("Enter")
        return started.value.path()


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


@pytest.fixture(params=["static", "served"])
def page(request, tab, saved, served):
    address = (saved / "report.html").as_uri() if request.param == "static" else served[1]
    page, troubles = Page(tab, address), []
    listeners = {
        "pageerror": lambda error: troubles.append(str(error)),
        "request": lambda asked: asked.url.startswith(address.partition("?")[0]) or troubles.append(asked.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.goto("about:blank")
    tab.set_viewport_size({"width": 1100, "height": 800})
    yield page
    page.open()
    tab.evaluate("async () => { while (source.undoable) await source.undo(); }")
    page.settle()
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert [trouble for trouble in troubles if trouble != "about:blank"] == []


def ids_of(run, pairs):
    left, right = (source.ids for source in run.sources)
    return [(left[x], right[y]) for x, y in zip(pairs.left, pairs.right, strict=True)]


def numbers(run, left, right):
    return {"left": left, "right": right + len(run.sources[0].ids)}


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter="\t"))


def runs_as_formula(rows):
    return [cell for row in rows for cell in row if re.search(r"(^|[;,])\s*[=+\-@]", cell)]


def test_the_opening_counts_the_run_and_its_lists_are_whole(page, run):
    page.open()
    sure = int((run.accepted.score >= 0.95).sum())
    assert page.texts("h1")[0].startswith(f"{run.record['links']} new links")
    assert page.texts(".tile b")[:2] == [str(sure), str(run.record["links"] - sure)]
    assert "Against true links" in page.texts("section")[0]
    page.tab.click(".tile.sure")
    page.shows(f"Showing 1 to 50 of {sure}.")
    page.open("list", name="sure", page=(sure - 1) // 50)
    assert page.texts("tbody a")[-1] == run.sources[0].labels[run.accepted.left[0]]
    page.open("details")
    assert page.texts("figure:has(polyline) h3") == [
        "Precision against coverage",
        "Reliability",
        "Training loss",
        "Validation",
    ]


def test_the_search_finds_entities_in_any_state_by_any_value(page, run):
    right, unlinked = run.sources[1], run.unmatched(1)["id"][0]
    page.open()
    page.press("/")
    page.tab.keyboard.insert_text(right.ids[unlinked].replace("http://example.org/id", "https://other.example"))
    page.shows("for “https")
    assert page.texts("tbody td > a")[0] == right.labels[unlinked]
    assert page.texts("tbody .badge")[0] == "unlinked"
    page.open("search", q=right.ids[run.seeds.right[0]])
    assert page.texts("tbody .badge")[0] == "known link"
    texts, (owners, _) = run.state["right/attributes/literal"], run.state["right/attributes/edge_index"]
    at = max(range(len(texts)), key=lambda at: len(texts[at]))
    page.open("search", q="-".join(re.findall(r"\w", texts[at].upper())))
    assert right.labels[owners[at]] in page.texts("tbody td > a")
    page.open("search", q="no such thing")
    assert page.texts("h1") == ["0 entities for “no such thing”"]


def test_both_searches_rank_alike(tab, saved, served):
    queries = ["a", "Ra ne", "r1", "ÉL", "example", "=", "http://x.example/R12/", "onerror 19"]
    found = []
    for address in ((saved / "report.html").as_uri(), served[1]):
        Page(tab, address).open()
        ask = "async (q) => { const { total, items } = await source.search(q, 0); return [total, items]; }"
        found.append([tab.evaluate(ask, query) for query in queries])
    assert found[0] == found[1]
    assert [bool(total) for total, _ in found[0]] == [True, True, True, True, False, False, True, True]


def test_a_pair_shows_its_records_evidence_neighbours_and_rivals(page, run, result, markup):
    at, why = next(
        (at, why)
        for at, why in enumerate(run.explain_rows(run.accepted))
        if 2 < len(why.support) < 8 and any(value.verdict == "same" for value in why.values_for)
    )
    left, right = run.accepted.left[at], run.accepted.right[at]
    page.open("pair", **numbers(run, left, right))
    texts, (owners, _) = run.state["right/attributes/literal"], run.state["right/attributes/edge_index"]
    assert set(page.texts(".records td:nth-child(2) .value")) == {why.right.label, *np.array(texts)[owners == right]}
    same = next(value for value in why.values_for if value.verdict == "same")
    assert "".join([*same.left, *same.right, "same"]) in page.texts(".records tr")
    assert "Accepted: it is" in page.texts(".outcome")[0]
    weights = result.weigh(Pairs.of([[left], [right]]))
    points = [float(text.replace("\N{MINUS SIGN}", "-")) for text in page.texts(".weights td:last-child")[:-1]]
    assert points[-1] == pytest.approx(weights.log_odds.sum(), abs=0.5)
    assert sum(points[:-1]) == pytest.approx(points[-1], abs=0.01)
    assert page.tab.locator(".picture .joined").count() >= 3
    assert markup in page.texts(".title")[0]
    assert markup in page.texts("details")[0]
    assert page.tab.locator("img").count() == 0
    assert page.tab.evaluate("window.ran") is None

    page.open("pair", **numbers(run, left, run.accepted.right[at + 1]))
    assert "one of the two is linked to" in page.texts(".outcome")[0]
    assert why.right.label in page.texts("section:has(h2:text('Rivals')) td")
    assert page.tab.locator("td mark").count() > 0
    assert page.tab.locator(".weights").count() == page.is_served


def test_clusters_and_synthesised_entities_have_views(page, run, markup):
    labels = [source.labels[run.accepted[side][0]] for side, source in enumerate(run.sources)]
    page.open("list", name="clusters")
    assert page.texts("h1") == [f"{run.clusters()['cluster'].n_unique()} clusters"]
    page.open("cluster", entity=run.accepted.left[0])
    assert page.texts(".halves h2") == labels
    page.open("list", name="made")
    page.tab.click("tbody a")
    page.shows("This entity is invented")
    assert page.texts("tbody td") == [
        markup + labels[1],
        "carried",
        "75%",
        "bornhas some value",
        f"inferred from {run.sources[0].ids[run.accepted.left[0]]}",
        "60%",
    ]


def test_the_threshold_gives_the_links_of_export(page, run):
    page.open("threshold", precision=1)
    page.tab.focus("#precision")
    page.press("ArrowLeft")
    page.tab.reload()
    page.shows("--min-precision 0.999")
    wanted = run.links_at(0.999)
    assert 0 < len(wanted) < run.record["links"]
    assert page.texts(".tile b")[1:3] == [str(len(wanted)), str(round((1 - wanted["probability"]).sum()))]
    header, *rows = rows_of(page.download("Download these links"))
    assert header == wanted.columns
    assert [(unprotected(x, run.sources[0].index), y, float(p)) for x, y, p in rows] == wanted.rows()
    assert runs_as_formula(rows) == []


def test_a_review_by_keyboard_outlives_a_reload_and_gives_its_answers(page, run, served):
    queue = [(x.removeprefix("'"), y) for *_, x, y, _ in rows_of(served[0] / "review.tsv")[1:]]
    page.open("review")
    asked = []
    for key in "ynuy":
        asked.append(page.ids())
        page.press(key)
    assert asked[0] == queue[0]
    assert len(set(asked)) == 4
    assert page.is_served or asked == queue[:4]
    page.press("z")
    assert page.ids() == asked[3]
    page.tab.reload()
    page.shows("3 answers")
    assert page.ids() == asked[3]
    path = served[0] / "answers.tsv" if page.is_served else page.download("Download the answers")
    assert [row[0] for row in rows_of(path)] == ["answer", "yes", "no", "unsure"]
    assert runs_as_formula(rows_of(path)) == []
    marks = read_answers([path], [source.index for source in run.sources], ReadOptions(), [])
    assert marks == {(run.row(0, x), run.row(1, y)): at == 0 for at, (x, y) in enumerate(asked[:2])}

    page.open("threshold")
    links = {(x.removeprefix("'"), y): float(p) for x, y, p in rows_of(page.download("Download these links"))[1:]}
    assert links[asked[0]] == 1
    assert asked[1] not in links


def test_a_second_partner_is_refused(page, run):
    page.open("pair", **numbers(run, run.seeds.left[0], run.accepted.right[0]))
    page.press("y")
    assert "known link already" in page.texts("#problem")[0]
    assert page.tab.evaluate("source.marks.size") == 0


@pytest.mark.parametrize("page", ["served"], indirect=True)
def test_the_audit_narrows_and_the_new_run_is_written(page, served):
    page.open("review", only="audit")
    asked = []
    for _ in range(3):
        asked.append(page.ids())
        page.press("y")
    assert page.texts(".audit td:last-child") == ["2.5% to 100%", "16% to 100%", "29% to 100%"]
    page.tab.get_by_role("button", name="Write the new run").press("Enter")
    page.shows("The new run is in")
    new = Run.open(served[0].with_name("run-reviewed"))
    assert set(ids_of(new, Pairs.of(new.state["answers/yes"]))) == set(asked)
    assert set(asked) <= set(ids_of(new, new.accepted.only(new.accepted.score == 1)))


def test_back_and_tab_work_and_each_view_fits_a_phone(page, run):
    page.tab.set_viewport_size({"width": 390, "height": 800})
    page.open("list", name="seeds")
    page.press("Tab")
    page.tab.keyboard.press("Enter")
    page.shows("You gave this as a known link")
    page.tab.go_back()
    page.shows("You gave these as seeds")
    views = "", "review", "threshold", "details", "search?q=a", "entity?entity=1", "list?name=look", "made?number=0"
    for view in (*views, f"cluster?entity={run.seeds.left[0]}"):
        page.tab.evaluate("(hash) => go(hash)", f"#{view}")
        assert page.texts("h1") != ["This cannot be shown"]
        assert page.tab.evaluate("document.documentElement.scrollWidth") <= 390, view
    for view in ("pair?left=1&right=99999", "pair?left=1&right=2", "list?name=constructor", "entity?entity=x", "x"):
        page.tab.evaluate("(hash) => go(hash)", f"#{view}")
        assert page.texts("h1") == ["This cannot be shown"], view


def test_the_page_of_a_large_run_says_what_it_lacks(tab, run, tmp_path, monkeypatch):
    monkeypatch.setattr(content, "MOST_ROWS", 100)
    monkeypatch.setattr(content, "MOST_LINKS", 60)
    (path := tmp_path / "report.html").write_text(render_report(run), "utf-8")
    page = Page(tab, path.as_uri())
    page.open()
    assert "too large for one file" in page.texts(".notice")[0]
    page.open("list", name="sure")
    assert re.match(r"This page holds \d+ of them", page.texts(".notice")[0])
    page.open("review")
    assert page.ids() == ids_of(run, run.questions[0])[0]
