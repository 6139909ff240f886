"""geea review from outside. Every request goes to the server that the test started."""

import json
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest


def ask(address, path="/summary", query="", method="GET", token=None, **headers):
    url = urlsplit(address)
    connection = HTTPConnection(url.hostname, url.port)
    connection.request(method, f"{path}?{url.query if token is None else token}&{query}", headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_it_needs_its_token_and_refuses_other_origins_and_hosts(served):
    _, address = served
    url = urlsplit(address)
    assert url.hostname == "127.0.0.1"
    assert ask(address, Origin=f"http://{url.netloc}")[0] == ask(address, Host=f"localhost:{url.port}")[0] == 200
    (left, right, _), *_ = json.loads(ask(address)[1])["questions"]
    wrongs = [
        {"token": ""},
        {"token": url.query[:-1]},
        {"token": "token=%C3%A9"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{url.port + 1}"},
        {"Host": f"other.example:{url.port}"},
    ]
    for wrong in wrongs:
        assert ask(address, "/", **wrong)[0] == 403, wrong
        assert ask(address, "/answer", f"left={left}&right={right}&mark=yes", "POST", **wrong)[0] == 403, wrong
    assert ask(address, **{"Sec-Fetch-Site": "cross-site"})[0] == 403
    assert json.loads(ask(address)[1])["answers"] == []


def test_it_serves_no_files(served):
    folder, address = served
    (folder.parent / "beside.txt").write_text("not for the page")
    for path in ("/run.json", "/../beside.txt", "/%2e%2e/beside.txt"):
        assert ask(address, path)[0] == 404


@pytest.mark.parametrize(
    ("method", "path", "query", "message"),
    [
        ("GET", "/about", "entity=-1", "whole number"),
        ("GET", "/about", "entity=99999", "no such entity"),
        ("GET", "/list", "name=x&page=0", "no list"),
        ("GET", "/links", "permille=2000", "between 0 and 1"),
        ("POST", "/answer", "left=0&right=1&mark=yes", "a left and a right entity"),
        ("POST", "/answer", "left=0&right=600&mark=perhaps", "yes, no or unsure"),
        ("POST", "/undo", "", "no answer to undo"),
    ],
)
def test_bad_requests_get_a_message(served, method, path, query, message):
    status, text = ask(served[1], path, query, method)
    assert status == 400
    assert message in text


def test_a_killed_server_loses_no_answer(folder, serving):
    with serving(folder) as address:
        (left, right, _), *_ = json.loads(ask(address)[1])["questions"]
        assert ask(address, "/answer", f"left={left}&right={right}&mark=no", "POST")[0] == 200
    with serving(folder) as address:
        state = json.loads(ask(address)[1])
    assert state["answers"] == [[left, right, "no"]]
    assert [left, right] not in [question[:2] for question in state["questions"]]


def test_the_page_comes_without_torch():
    program = "import sys, geea_pyg.cli, geea_pyg.report.server; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
