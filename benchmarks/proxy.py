"""Measure `unlost serve --strategy consolidate` beside direct calls to a zero-latency upstream. Linux only.

python benchmarks/proxy.py [--shadow] [--scale 0.01]

The client and the upstream speak bare HTTP over asyncio, so that they take little from the proxy.
"""

import argparse
import asyncio
import itertools
import json
import os
import re
import resource
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median, quantiles
from urllib.request import urlopen

STREAM = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
LAST_CHUNK = b"0\r\n\r\n"
WORDS = "Let me work it out. We start with the crates, add the boxes and take off the discount. " * 4
ROLES = ("user", "assistant")
_numbers = itertools.count(1000)


def chunk(delta, finish=None):
    event = {"id": "c", "object": "chat.completion.chunk", "model": "m"}
    data = json.dumps(event | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})
    return framed(f"data: {data}\n\n".encode())


def framed(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def length_in(head):
    return int(re.search(rb"(?i)content-length: (\d+)", head)[1])


async def upstream():
    """A stream for the model `held` stops after its first token, until a request for the model `release`.

    A shadow's call for the model `slow` takes two seconds.
    """
    choice = {"index": 0, "message": {"role": "assistant", "content": WORDS}, "finish_reason": "stop"}
    body = json.dumps(
        {"choices": [choice], "usage": {"prompt_tokens": 900, "completion_tokens": 80}}
    ).encode()
    whole = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (
        len(body),
        body,
    )
    first = STREAM + chunk({"role": "assistant", "content": "FIRST"})
    rest = b"".join(chunk({"content": word}) for word in WORDS.split()[:20])
    rest += chunk({}, "stop") + framed(b"data: [DONE]\n\n") + LAST_CHUNK
    released = asyncio.Event()

    async def serve(reader, writer):
        try:
            while True:
                left = length_in(head := await reader.readuntil(b"\r\n\r\n"))
                while left > 2**20:  # holding a large body would delay the small calls here, not in the proxy
                    left -= len(await reader.readexactly(2**16))
                asked = await reader.readexactly(left)
                if b'"release"' in asked:
                    released.set()
                if b'"slow"' in asked and b"Accept: application/json" in head:
                    await asyncio.sleep(2)
                if b'"stream"' not in asked:
                    writer.write(whole)
                    continue
                writer.write(first)
                await (released.wait() if b'"held"' in asked else asyncio.sleep(0.001))
                writer.write(rest)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0, backlog=4096)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


def word_problem(turns, words):
    yield "What does order @ cost in all?"
    for turn in range(1, turns):
        yield f"{words}The answer is @{turn}."
        yield f"Crate {turn} holds @ boxes at {turn + 2} dollars each."


def code(turns, words):
    yield "Write a Python function that scores order @."
    for turn in range(1, turns):
        lines = "".join(f"    total += order.part_{part} * @{part}\n" for part in range(turn + 1))
        yield f"Here it is:\n```python\ndef score(order):\n{lines}    return total\n```"
        yield f"It should add @{turn} points for each item of kind {turn}."


def calls_in_text(turns, words):
    yield "Find the weather for @ days."
    for turn in range(1, turns):
        yield f"""[{", ".join(f'get_weather(city="Town{town}", days=@{town})' for town in range(turn))}]"""
        yield f"Also for Town{turn}, for @{turn} days."


class Chats:
    """Requests in which every turn differs from all earlier ones, so that no cache can help.

    If `ongoing`, only the newest turn differs, as when the proxy has served the chat's earlier turns.
    """

    def __init__(self, turns=10, model="m", ongoing=False, padding=0, about=word_problem, **fields):
        texts = about(turns, WORDS * (1 + padding // len(WORDS)))
        messages = [{"role": "system", "content": "You are a careful assistant."}]
        messages += [{"role": ROLES[place % 2], "content": text} for place, text in enumerate(texts)]
        self._body = json.dumps({"model": model, "messages": messages, **fields}).encode()
        if ongoing:
            self._body = self._body.replace(b"@", b"999", self._body.count(b"@") - 1)

    def next(self):
        body = self._body.replace(b"@", b"%d" % next(_numbers))
        head = b"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer sk-bench\r\n"
        return head + b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


class Server:
    def __init__(self, process, mark):
        """`mark` is what the headers of each response must hold."""
        self.pid, self.mark = process.pid, mark
        self.port = int(re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline())[1])

    async def connect(self):
        return Connection(*await asyncio.open_connection("127.0.0.1", self.port), self.mark)

    def memory(self):
        """Resident MiB."""
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * resource.getpagesize() / 2**20

    def shadows(self):
        """How many have had each outcome."""
        with urlopen(f"http://127.0.0.1:{self.port}/metrics") as page:
            counts = re.findall(r'shadows_total{outcome="(.*)"} (\d+)', page.read().decode())
        return ", ".join(f"{int(count):,} {outcome}" for outcome, count in counts)

    def cpu_seconds(self):
        return int(Path(f"/proc/{self.pid}/schedstat").read_text().split()[0]) / 1e9


class Connection:
    def __init__(self, reader, writer, mark):
        self._reader, self._writer, self._mark = reader, writer, mark

    async def call(self, chats):
        """Seconds to the whole reply, or to the first token of a stream, which `finish` then reads."""
        request = chats.next()
        started = time.perf_counter()
        self._writer.write(request)
        self._check(head := await self._reader.readuntil(b"\r\n\r\n"))
        await (
            self._reader.readuntil(b"FIRST")
            if b"chunked" in head
            else self._reader.readexactly(length_in(head))
        )
        return time.perf_counter() - started

    async def send_in_pieces(self, request):
        """Or this client's own copying would count against the proxy."""
        for start in range(0, len(request), 2**16):
            self._writer.write(request[start : start + 2**16])
            await self._writer.drain()
            await asyncio.sleep(0)
        self._check(await self._reader.readuntil(b"\r\n\r\n"))

    def _check(self, head):
        if not head.startswith(b"HTTP/1.1 200") or self._mark not in head:
            sys.exit(f"not a successful call with {self._mark!r}: {head!r}")

    async def finish(self):
        await self._reader.readuntil(b"[DONE]")
        await self._reader.readuntil(LAST_CHUNK)

    def close(self):
        self._writer.close()


async def latencies(servers, count, turns=10, pause=0, **fields):
    """Milliseconds for each server, one call at a time and in turn, with `pause` seconds after each."""
    chats, connections = Chats(turns, **fields), [await server.connect() for server in servers]
    times, warming = [[] for _ in servers], count // 10
    for _ in range(warming + count):
        for connection, own in zip(connections, times, strict=True):
            own.append(1000 * await connection.call(chats))
            if fields.get("stream"):
                await connection.finish()
            if pause:
                await asyncio.sleep(pause)
    for connection in connections:
        connection.close()
    return [own[warming:] for own in times]


async def load(server, count, **fields):
    """Requests a second, over 32 connections."""
    chats, todo = Chats(**fields), iter(range(count))

    async def work():
        connection = await server.connect()
        for _ in todo:
            await connection.call(chats)
        connection.close()

    started = time.perf_counter()
    await asyncio.gather(*(work() for _ in range(32)))
    return count / (time.perf_counter() - started)


async def open_streams(direct, proxy, count):
    chats, before = Chats(model="held", stream=True), proxy.memory()
    connections = [await proxy.connect() for _ in range(count)]
    await asyncio.gather(*(connection.call(chats) for connection in connections))
    grown = proxy.memory() - before
    (beside,) = await latencies([proxy], 50)
    await latencies([direct], 1, model="release")
    for connection in connections:
        await connection.finish()
        connection.close()
    print(f"{count} open streams all finished; +{grown:.0f} MiB; a call beside them {median(beside):.2f} ms")


async def beside_a_large_one(proxy, megabytes, turns):
    """Small calls, one after another, for as long as a large request is under way."""
    chats, large = Chats(), Chats(turns, padding=megabytes * 10**6 // turns).next()
    small, connection, times, busy = await proxy.connect(), await proxy.connect(), [], []
    under_way = asyncio.create_task(connection.send_in_pieces(large))
    while not under_way.done():
        before = proxy.cpu_seconds()
        times.append(1000 * await small.call(chats))
        busy.append(1000 * (proxy.cpu_seconds() - before))
    await under_way
    print(
        f"beside {len(large) / 1e6:.1f} MB in {turns:,} turns: median {median(times):.1f} ms, slowest of "
        f"{len(times):,} calls {max(times):.1f} ms; the proxy's CPU during one, at most {max(busy):.1f} ms"
    )
    small.close()
    connection.close()


async def measure(direct, proxy, scale):
    def scaled(count):
        return max(5, round(count * scale))

    cases = {"whole reply": {}, "first token": {"stream": True}}
    cases |= {"about code": {"about": code}, "calls in text": {"about": calls_in_text}}
    for name, fields in cases.items():
        times = await latencies([direct, proxy], scaled(2000), **fields)
        (a, b), (a99, b99) = map(median, times), (quantiles(own, n=100)[-1] for own in times)
        print(
            f"{name}: median {a:.2f} ms direct, {b:.2f} proxied, {b - a:.2f} added; p99 {a99:.2f}, {b99:.2f}"
        )

    print(f"direct: {await load(direct, scaled(20_000)):,.0f} requests/s")
    step, memory, rates, spent = scaled(10_000), [], [], proxy.cpu_seconds()
    for _ in range(10):
        rates.append(await load(proxy, step))
        memory.append(proxy.memory())
    cpu = 1000 * (proxy.cpu_seconds() - spent) / (10 * step)
    print(f"proxied: {median(rates):,.0f} requests/s (lowest {min(rates):,.0f}); {cpu:.2f} ms of CPU each")
    print(f"MiB after each {step:,} of {10 * step:,} requests:", *(f"{size:.1f}" for size in memory))

    print(f"proxied, with only the last turn new: {await load(proxy, step, ongoing=True):,.0f} requests/s")

    await open_streams(direct, proxy, scaled(500))
    for turns in (10, 30, 100, 300, 1000):
        a, b = map(median, await latencies([direct, proxy], scaled(100), turns))
        print(f"{turns:>5,} turns: {b - a:6.2f} ms added, {1000 * (b - a) / turns:.0f} µs a turn")
    for megabytes, turns in ((6, 9000), (28, 9000), (30, 100)):
        await beside_a_large_one(proxy, megabytes, turns)
    await beside_a_large_one(proxy, 0, 1200)  # nearly the largest that the proxy's own process takes


async def measure_shadow(direct, plain, shadowing, scale):
    """With a pause, each shadow has ended before the next call. With none, most are skipped."""
    count = max(5, round(200 * scale))
    for name, fields in {"whole reply": {}, "first token": {"stream": True}}.items():
        for pace, pause in {"10 ms apart": 0.01, "back to back": 0}.items():
            times = {direct: [], plain: [], shadowing: []}
            spent = shadowing.cpu_seconds() - plain.cpu_seconds()
            for _ in range(10):  # in blocks, or one proxy's background work would delay the other
                for server, own in times.items():
                    own.extend(*await latencies([server], count, pause=pause, **fields))
                await asyncio.sleep(0.5)  # for the shadows that still wait their turn
            a, b, c = map(median, times.values())
            cpu = 100 * (shadowing.cpu_seconds() - plain.cpu_seconds() - spent) / (count + count // 10)
            print(
                f"{name}, {pace}: median {a:.2f} ms direct, {b:.2f} with no strategy, {c:.2f} shadowed; "
                f"the shadow adds {c - b:.2f}, and takes {cpu:.2f} ms of CPU"
            )
    print(f"shadows so far: {shadowing.shadows()}")
    step, memory = max(5, round(10_000 * scale)), []
    for _ in range(10):
        await load(shadowing, step, model="slow")
        memory.append(shadowing.memory())
    print(f"with slow shadows, MiB after each {step:,} requests:", *(f"{size:.1f}" for size in memory))
    print(f"shadows in all: {shadowing.shadows()}")


@contextmanager
def started(*arguments, mark=b""):
    env = os.environ | {"UNLOST_PROXY_KEY": ""}
    with subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.PIPE, text=True, env=env
    ) as process:
        try:
            yield Server(process, mark)
        finally:
            process.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--scale", type=float, default=1.0, help="the share of the requests to make")
    parser.add_argument("--shadow", action="store_true", help="measure --shadow 1 beside --strategy none")
    parser.add_argument("--be-upstream", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.be_upstream:
        asyncio.run(upstream())
    own, *others = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, others or [own])
    print(f"The proxy has 1 core, and the client and the upstream {len(others) or 'share it'}.")
    with ExitStack() as stack:
        direct = stack.enter_context(started(__file__, "--be-upstream"))

        def proxy(strategy, mark, *more):
            serve = ("-m", "unlost", "serve", "--upstream", f"http://127.0.0.1:{direct.port}", "--port", "0")
            server = stack.enter_context(started(*serve, "--strategy", strategy, *more, mark=mark))
            os.sched_setaffinity(server.pid, [own])
            return server

        if options.shadow:
            record = ("--record", os.devnull)  # each line is made and written, and fills no disk
            plain = proxy("none", b"Strategy: none", *record)
            shadowing = proxy("consolidate", b"Side: original", "--shadow", "1", *record)
            asyncio.run(measure_shadow(direct, plain, shadowing, options.scale))
        else:
            asyncio.run(measure(direct, proxy("consolidate", b"consolidate: dropped"), options.scale))


if __name__ == "__main__":
    main()
