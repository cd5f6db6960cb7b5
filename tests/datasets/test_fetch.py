import json
import subprocess

import pytest
from aiohttp import web
from support.sums import sum_item

import unlost
from unlost.datasets import paper

CONTENT = json.dumps([sum_item(n) for n in range(3)]).encode()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("UNLOST_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "paper"


@pytest.fixture
def small_release(monkeypatch):
    blob = subprocess.run(["git", "hash-object", "--stdin"], input=CONTENT, capture_output=True, check=True)
    monkeypatch.setattr(
        paper, "FILES", (paper.Release("items.json", len(CONTENT), blob.stdout.decode().strip()),)
    )


@pytest.mark.usefixtures("small_release")
def test_the_name_works_once_fetched_and_only_a_damaged_file_is_fetched_again(serve, cache):
    server, seen = serve(lambda body: web.Response(body=CONTENT)), []
    with pytest.raises(unlost.InputError, match="unlost fetch paper"):
        unlost.items("paper")
    for _ in range(2):
        paper.fetch(server.origin, lambda file, done: seen.append(done))
    assert (len(unlost.items("paper")), seen, [r.path for r in server.requests]) == (
        3,
        [len(CONTENT)],
        ["/items.json"],
    )

    (cache / "items.json").write_bytes(CONTENT.replace(b"1100", b"1101"))
    with pytest.raises(unlost.InputError, match="damaged"):
        unlost.items("paper")
    paper.fetch(server.origin)
    assert (cache / "items.json").read_bytes() == CONTENT


@pytest.mark.usefixtures("small_release")
@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (200, CONTENT[:-1], "checksum"),
        (200, CONTENT.upper(), "checksum"),
        (200, CONTENT * 999, "checksum"),
        (404, b"", "404"),
    ],
    ids=["short", "changed", "long", "absent"],
)
def test_a_bad_download_leaves_nothing_behind(serve, cache, status, body, cause):
    with pytest.raises(unlost.InputError, match=cause):
        paper.fetch(serve(lambda _: web.Response(status=status, body=body)).origin)
    assert list(cache.iterdir()) == []


def test_the_recorded_checksum_is_that_of_the_released_translation_file(shared, serve, monkeypatch):
    content = (shared / "sharded" / "paper_translation.json").read_bytes()
    monkeypatch.setattr(paper, "FILES", paper.FILES[1:])
    paper.fetch(serve(lambda body: web.Response(body=content)).origin)
    assert len(unlost.items("paper")) == 30


def test_the_command_reports_a_failure_in_one_line(serve, cli):
    done = cli("fetch", "paper", "--source", serve(lambda body: web.Response(status=503)).origin)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "503" in done.stderr
