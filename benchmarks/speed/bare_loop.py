"""The floor: the same conversations over aiohttp, with nothing judged, graded or stored."""

import asyncio
import json
import sys
from pathlib import Path

import aiohttp


async def play(url, items, in_flight):
    async def worker(session):
        for item in items:
            messages = [{"role": "system", "content": "You solve math word problems."}]
            for shard in item["shards"]:
                messages.append({"role": "user", "content": shard})
                body = {"model": "bench", "messages": messages, "temperature": 1.0, "max_tokens": 2000}
                async with session.post(f"{url}/chat/completions", json=body) as response:
                    messages.append((await response.json())["choices"][0]["message"])

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(worker(session) for _ in range(in_flight)))


if __name__ == "__main__":
    url, path, repeats, in_flight = sys.argv[1:]
    items = [json.loads(line) for line in Path(path).read_text().splitlines()]
    asyncio.run(play(url, iter(items * int(repeats)), int(in_flight)))
