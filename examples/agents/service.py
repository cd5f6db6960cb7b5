"""An agent behind HTTP that keeps each conversation in a session. service.toml describes it to unlost.

    export AGENT_TOKEN=any-long-secret
    python -m examples.agents.service &
    unlost run --model agent:examples/agents/service.toml --task math --limit 5

It answers with the agent in function.py, and reads the same variables.
"""

import asyncio
import os
import secrets

from aiohttp import web

import unlost
from examples.agents.function import reply

TOKEN = os.environ["AGENT_TOKEN"]

routes = web.RouteTableDef()
sessions = {}


@web.middleware
async def require_token(request, handler):
    if not secrets.compare_digest(request.headers.get("Authorization", ""), f"Bearer {TOKEN}"):
        raise web.HTTPUnauthorized
    return await handler(request)


@routes.post("/sessions")
async def start(request):
    name, body = secrets.token_hex(8), await request.json()
    sessions[name] = [{"role": "system", "content": body["instructions"]}]
    return web.json_response({"id": name}, status=201)


@routes.post("/sessions/{name}/messages")
async def talk(request):
    history = sessions.get(request.match_info["name"])
    if history is None:
        raise web.HTTPNotFound
    history.append({"role": "user", "content": (await request.json())["text"]})
    try:
        answer = await asyncio.to_thread(reply, history)
    except unlost.ModelError as error:
        # Any other exception becomes a 500, which is scored as a crash. These two are not scored.
        return web.json_response({"error": str(error)}, status=403 if error.fault == "fatal" else 503)
    history.append({"role": "assistant", "content": answer["content"]})
    return web.json_response({"reply": {"text": answer["content"]}, "usage": answer["usage"]})


@routes.delete("/sessions/{name}")
async def end(request):
    sessions.pop(request.match_info["name"], None)
    return web.Response(status=204)


if __name__ == "__main__":
    app = web.Application(middlewares=[require_token])
    app.add_routes(routes)
    web.run_app(app, host="127.0.0.1", port=int(os.environ.get("PORT", "8123")))
