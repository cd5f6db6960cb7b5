"""A scripted model server on loopback. It runs in a thread, so blocking code and subprocesses can call it."""

import asyncio
import inspect
import json
import threading

from aiohttp import web


def completion(content, finish_reason="stop", usage=(10, 5), **message):
    """The body of a chat completion."""
    body = {
        "choices": [
            {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
        ]
    }
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return body


def failure(status, message="failed", headers=None, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status, headers=headers)


def said_by(role, body):
    return [message["content"] for message in body["messages"] if message["role"] == role]


class Server:
    """`script(body)` or `script(body, request)`, plain or async, returns text, a JSON body or a response."""

    def __init__(self, script):
        self.script = script
        self.bodies = []
        self.requests = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._call(self._start())
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.origin}/v1"

    def spec(self, name="scripted"):
        return f"openai:{name}@{self.url}"

    def stop(self):
        if self._thread.is_alive():
            self._call(self._runner.cleanup())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _call(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, shutdown_timeout=0.05, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()

    async def _handle(self, request):
        raw = await request.read()
        body = json.loads(raw) if raw else None
        self.bodies.append(body)
        self.requests.append(request)
        answer = self.script(*(body, request)[: len(inspect.signature(self.script).parameters)])
        if inspect.isawaitable(answer):
            answer = await answer
        if isinstance(answer, str):
            answer = completion(answer, usage=(len(json.dumps(body["messages"])) // 4, len(answer) // 4 + 1))
        return answer if isinstance(answer, web.StreamResponse) else web.json_response(answer)
