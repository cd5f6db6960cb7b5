import re
import socket
from html import unescape
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest
from support.pages import FAIR, played, text_of, viewing, write_run

from unlost.item import Item
from unlost.report.viewer.pages import Pages
from unlost.runs.writer import Writer

ODD = 'it\'s 100% "odd" & ?#; --'
RUN = [
    played("a", "full", 0),
    played("a", "concat", 1),
    played("a", "full", 1, repeat=7),
    played("a", "sharded", 0, flags=("premature", "no-recovery"), best=1.0),
    played("a", "sharded", 1, repeat=1),
    played("a", "full", 1, model="other"),
    played(ODD, "sharded", 0.5, task="summary", flags=("forgot",)),
    played("c", "sharded", None, status="error", error="the line went dead", signs=None),
    played("d", "sharded", 1, final=None),
    *(played(f"many-{number}", "concat", 1, task="code") for number in range(110)),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("run"), RUN)


@pytest.fixture(scope="module")
def address(folder):
    with viewing(folder) as address:
        yield address


def get(address, path="/", method="GET", **headers):
    server = HTTPConnection(urlsplit(address).netloc)
    server.request(method, path, headers=headers)
    response = server.getresponse()
    response.html = response.read().decode()
    server.close()
    return response


def listed(html):
    return [int(number) for number in re.findall(r'<td><a href="/conversations/(\d+)', html)]


def link(html, text):
    found = re.search(rf'href="([^"]*)">{text}<', html)
    return found and unescape(found[1])


@pytest.mark.parametrize(
    ("wanted", "ids"),
    [
        ({"model": "other"}, [6]),
        ({"task": "summary"}, [7]),
        ({"setting": "full", "model": "m", "flag": ""}, [1, 3]),
        ({"outcome": "failed"}, [1, 4]),
        ({"outcome": "passed", "setting": "sharded"}, [5]),
        ({"outcome": "partial"}, [7]),
        ({"outcome": "error"}, [8]),
        ({"outcome": "unknown"}, [9]),
        ({"flag": "no-recovery"}, [4]),
        ({"item": "a"}, [1, 2, 3, 4, 5, 6]),
        ({"item": ODD}, [7]),
        ({"model": "m' OR '1'='1"}, []),
    ],
)
def test_filters(address, wanted, ids):
    assert listed(get(address, f"/?{urlencode(wanted)}").html) == ids


def test_the_best_score_can_decide_the_outcome(folder):
    with viewing(folder, "--score", "best") as address:
        assert listed(get(address, "/?outcome=failed").html) == [1]


def test_the_pages_hold_each_conversation_once_and_keep_the_filter(address):
    path, seen = "/?task=code", []
    while path:
        html = get(address, path).html
        seen.append(listed(html))
        path = link(html, "Next")
    assert [len(page) for page in seen] == [50, 50, 10]
    assert [number for page in seen for number in page] == list(range(10, 120))
    assert listed(get(address, "/?task=code&page=99").html) == seen[-1]


@pytest.mark.parametrize(
    ("number", "shown"),
    [
        (4, ["sharded repeat 1 · 3 turns ✕ failed", "full repeat 8 · 1 turn ✓ passed"]),
        (3, ["full repeat 8 · 1 turn ✓ passed", "sharded repeat 1 · 3 turns ✕ failed"]),
        (6, ["full repeat 1 · 1 turn ✓ passed"]),  # another model's is no counterpart
        (7, ["sharded repeat 1 · 3 turns ◐ scored 50.0"]),
        (8, ["sharded repeat 1 · 3 turns ! error"]),
    ],
)
def test_a_conversation_stands_beside_its_counterpart(address, number, shown):
    html = get(address, f"/conversations/{number}").html
    assert list(map(text_of, re.findall(r"<article.*?</header>", html, re.S))) == shown


def test_previous_and_next_stay_within_the_filter(address):
    html = get(address, "/conversations/4?outcome=failed").html
    assert (link(html, "Previous"), link(html, "Next")) == ("/conversations/1?outcome=failed", None)
    assert link(get(address, "/conversations/51").html, "Back to the list") == "/?page=2"


def test_a_rephrased_turn_shows_the_shard_that_it_told(tmp_path):
    pages = Pages(write_run(tmp_path, [played(), played(setting="sharded:shards=2")]), None)
    assert "shard 2 as writteny assistant" in text_of(pages.conversation(1, {}))
    assert "shard 2 as writteny z assistant" in text_of(pages.conversation(2, {}))


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/?outcome=pased", 400, "did you mean 'passed'?"),
        ("/?flag=%25", 400, "Unknown flag"),
        ("/?%3Cb%3E=1", 400, "Unknown filter '<b>'"),
        ("/?page=0", 400, "give a whole number from 1"),
        ("/?page=" + "9" * 5000, 400, "give a whole number from 1"),
        ("/?item=%ff%00", 200, "No conversation passes"),
        ("/conversations/999", 404, "no conversation 999"),
        ("/conversations/" + "9" * 30, 404, "no such page"),
        ("/../run.sqlite", 404, "no such page"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_address_is_explained(address, path, status, cause):
    response = get(address, path)
    assert (response.status, cause in text_of(response.html)) == (status, True)


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:9", 200), ("[::1]", 200), ("example.test", 403), ("127.0.0.1.example.test", 403), ("", 403)],
)
def test_only_this_machines_names_are_answered(address, host, status):
    response = get(address, Host=host)
    assert (response.status, "many-1" in response.html) == (status, status == 200)


def test_it_listens_on_loopback_and_only_reads(address):
    assert urlsplit(address).hostname == "127.0.0.1"
    assert get(address, method="POST").status == 405
    assert "default-src 'none'" in get(address).headers["Content-Security-Policy"]


def test_it_follows_a_run_that_is_going_and_survives_its_removal(tmp_path):
    with Writer.open(tmp_path) as writer:
        planned = {("m", "none", "math", "sharded"): 2}
        writer.save_plan({"config": {}, "method": FAIR}, [Item("a", "math", "all", ("x",))], planned)
        with viewing(tmp_path) as address:
            assert "No conversation has ended yet" in get(address).html
            writer.save(played(), ())
            assert listed(get(address).html) == [1]
            (tmp_path / "run.sqlite").rename(tmp_path / "moved")
            assert get(address).status == 503
            (tmp_path / "moved").rename(tmp_path / "run.sqlite")


def test_a_bad_start_gets_one_line(cli, folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        causes = {
            (folder, "--port", taken.getsockname()[1]): "choose another --port",
            (folder, "--port", 70000): "from 1 to 65535",
            ("absent",): "there is no run in absent",
        }
        for arguments, cause in causes.items():
            done = cli("view", *arguments)
            assert (done.returncode, done.stderr.count("\n"), cause in done.stderr) == (2, 1, True)
