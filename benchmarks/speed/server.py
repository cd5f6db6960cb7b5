"""A zero-latency chat server on loopback whose replies all differ, so that no cache can help a client."""

import itertools
import json
import socket

from aiohttp import web

_numbers = itertools.count(1)


async def _complete(request):
    size, n = len(await request.read()), next(_numbers)
    text = (
        f"Let me work it out. We start with {n} and add 7, so {n} + 7 = {n + 7}. "
        f"Doubling that gives {2 * n + 14}.\n\nThe answer is {2 * n + 14}."
    )
    body = {
        "id": f"reply-{n}",
        "object": "chat.completion",
        "created": 0,
        "model": "bench",
        "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": size // 4, "completion_tokens": 40, "total_tokens": size // 4 + 40},
    }
    return web.Response(text=json.dumps(body), content_type="application/json")


async def _count(request):
    """How many replies there have been, counting each such question as one."""
    return web.Response(text=str(next(_numbers)))


if __name__ == "__main__":
    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", _complete), web.get("/count", _count)])
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(listener.getsockname()[1], flush=True)
    web.run_app(app, sock=listener, print=None, access_log=None)
