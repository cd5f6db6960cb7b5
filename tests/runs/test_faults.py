import asyncio
import json
import random
import time

import pytest
from aiohttp import web
from support.server import failure
from support.sums import adder, erratic, numbers_told

import unlost
from unlost.models.throttle import Throttle
from unlost.runs.runner import ERRORS_IN_A_ROW

pytestmark = [pytest.mark.usefixtures("no_backoff"), pytest.mark.filterwarnings("ignore:the run in")]


async def hang_up(request):
    request.transport.abort()
    return web.Response()


async def half_a_body(request):
    response = web.StreamResponse(headers={"Content-Length": "500"})
    await response.prepare(request)
    await response.write(b'{"choices": [{"message": {"content": "The answer is')
    return await hang_up(request)


FAULTS = [
    hang_up,
    half_a_body,
    lambda request: asyncio.sleep(30),
    lambda request: failure(500),
    lambda request: failure(408),
    lambda request: failure(429),
    lambda request: failure(429, headers={"retry-after-ms": "5"}),
    lambda request: failure(503, headers={"Retry-After": "0"}),
    lambda request: failure(529),
    lambda request: failure(200, "the upstream went away"),
    lambda request: web.Response(status=502, text="<html>Bad gateway</html>"),
    lambda request: web.Response(text="<html>The answer is 1.</html>"),
    lambda request: web.Response(text='{"choices": [{"mess'),
    lambda request: {"choices": []},
]


def transcripts(results):
    return sorted(
        (each.key, each.final, [turn.reply.text for turn in each.turns]) for each in results.conversations()
    )


def test_a_server_that_fails_three_in_ten_requests_gives_the_same_scores(serve, sums, tmp_path):
    dice, met = random.Random(0), set()

    def flaky(body, request):
        if dice.random() >= 0.3:
            return erratic(body)
        met.add(fault := FAULTS[len(met)] if len(met) < len(FAULTS) else dice.choice(FAULTS))
        return fault(request)

    server = serve(erratic)
    clean = unlost.run(sums, model=server.spec(), out=tmp_path / "clean")
    server.script = flaky
    shaken = unlost.run(sums, model=server.spec(), timeout=0.5, retries=15, out=tmp_path / "shaken")
    assert met == set(FAULTS)
    assert (shaken.cells, transcripts(shaken)) == (clean.cells, transcripts(clean))
    assert 0 < clean.cell(setting="sharded").performance < 100
    assert shaken.spend[0].retries > 20


def test_what_still_fails_is_counted_kept_out_and_tried_again(serve, sums, cli):
    server = serve(lambda body: failure(500, "out of order") if numbers_told(body) == [100] else adder(body))
    command = (
        "run",
        sums,
        "--model",
        server.spec(),
        "--settings",
        "full,sharded,recap",
        "--retries",
        1,
        "--out",
        "r",
    )
    first = cli(*command, "--repeats", 2)
    assert first.returncode == 3
    assert "out of order" in first.stdout
    cells = json.loads(cli("report", "r", "--format", "json").stdout)["cells"]
    figures = [(cell["items"], cell["conversations"], cell["errors"], cell["performance"]) for cell in cells]
    assert figures == [(4, 8, 0, 100), (3, 6, 2, 100), (3, 6, 2, 100)]

    server.script = adder
    server.bodies.clear()
    assert cli(*command, "--repeats", 2).returncode == 0
    assert len(server.bodies) == 2 * 4


def test_a_wrong_key_stops_at_once_and_is_never_shown_or_stored(serve, sums, cli, tmp_path):
    key = "sk-test-0123456789abcdef"

    def script(body, request):
        echo = f"no good: {request.headers['Authorization']}"
        return (
            adder(body) if len(server.bodies) < 6 else failure(400 if len(server.bodies) == 6 else 401, echo)
        )

    server = serve(script)
    command = ("run", sums, "--model", "openai:m", "--concurrency", 1, "--out", "r")
    stopped = cli(*command, "--debug", OPENAI_API_KEY=key, OPENAI_BASE_URL=server.url)
    assert len(server.bodies) == 7
    assert "no good" in stopped.stderr
    assert key not in stopped.stdout + stopped.stderr
    assert not any(key.encode() in file.read_bytes() for file in (tmp_path / "r").iterdir())
    again = cli(*command, OPENAI_API_KEY=key, OPENAI_BASE_URL=server.url)
    assert again.returncode == 3
    assert "check the key" in again.stderr.splitlines()[-1]


def test_a_server_that_is_gone_stops_the_run_but_old_errors_do_not_block_it(serve, sums, tmp_path):
    server = serve(lambda body: adder(body) if len(server.bodies) == 1 else failure(503))
    options = {"model": server.spec(), "settings": "full", "repeats": 20, "retries": 0, "concurrency": 1}
    for tried in (ERRORS_IN_A_ROW, 2 * ERRORS_IN_A_ROW):
        with pytest.raises(unlost.RunStopped, match="in a row failed"):
            unlost.run(sums, out=tmp_path / "run", **options)
        assert unlost.load(tmp_path / "run").cells[0].errors == tried


class Crowd:
    """Refuses calls beyond its capacity, and notes how many it had at once."""

    def __init__(self, capacity):
        self.capacity, self.now, self.levels, self.refused = capacity, 0, [], 0

    async def __call__(self, body):
        if self.now >= self.capacity:
            self.refused += 1
            return failure(429)
        self.now += 1
        self.levels.append(self.now)
        await asyncio.sleep(0.01)
        self.now -= 1
        return adder(body)


def test_concurrency_is_a_ceiling(serve, sums, tmp_path):
    crowd = Crowd(capacity=99)
    unlost.run(sums, model=serve(crowd).spec(), concurrency=3, out=tmp_path / "run")
    assert 1 < max(crowd.levels) <= 3


def test_two_models_on_one_endpoint_shrink_to_what_it_takes(serve, sums, tmp_path):
    crowd = Crowd(capacity=3)
    server = serve(crowd)
    results = unlost.run(
        sums, model=[server.spec("a"), server.spec("b")], concurrency=32, out=tmp_path / "run"
    )
    assert results.complete
    assert crowd.refused < len(crowd.levels)  # at a steady 32 it would be many times as many


def test_retry_after_pauses_every_call_to_that_endpoint(serve, sums, tmp_path):
    times = []

    def script(body):
        times.append(time.monotonic())
        return failure(429, headers={"Retry-After": "0.3"}) if len(times) == 1 else adder(body)

    server = serve(script)
    unlost.run(sums, model=server.spec(), repeats=1, concurrency=1, retries=1, out=tmp_path / "run")
    assert times[1] >= times[0] + 0.3


async def test_the_throttle_halves_once_a_burst_and_grows_back():
    throttle = Throttle(8)
    burst = [await throttle.__aenter__() for _ in range(8)]
    for sent_at in burst:
        throttle.slow_down(sent_at, pause=0)
        await throttle.__aexit__(OSError)
    assert throttle.limit == 4
    for _ in range(40):
        async with throttle:
            pass
    assert throttle.limit == 8
