"""Clients of Responses and Messages, before services that bend Chat Completions."""

import json

import pytest
from aiohttp import web
from support import sdks
from support.server import completion, failure
from support.upstream import MESSAGES, RESPONSES, TURNS, asking

SIGNED = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
FIRST, SECOND = (
    {"id": f"t{n}", "type": "function", "function": {"name": "weather", "arguments": f'{{"n": {n}}}'}}
    for n in (1, 2)
)
translated = pytest.mark.parametrize("path", [RESPONSES, MESSAGES])


def streamed(*deltas, finish="stop"):
    choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": finish}]
    text = "".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices)
    return web.Response(text=text + "data: [DONE]\n\n", content_type="text/event-stream")


def work(path, call):
    """A call and its result, as a client that keeps only the documented fields sends them back."""
    key, name, given = call
    if path == MESSAGES:
        use = {"type": "tool_use", "id": key, "name": name, "input": given}
        result = {"type": "tool_result", "tool_use_id": key, "content": "Sun"}
        return [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    use = {"type": "function_call", "call_id": key, "name": name, "arguments": json.dumps(given)}
    return [use, {"type": "function_call_output", "call_id": key, "output": "Sun"}]


@translated
@pytest.mark.parametrize("stream", [False, True])
async def test_gemini_gets_its_signature_back_or_else_the_dummy(serve, proxy, path, stream):
    def script(body):
        if len(body["messages"]) > 1 and "extra_content" not in body["messages"][1]["tool_calls"][0]:
            return failure(400, "Function call is missing a thought_signature in functionCall parts.")
        calls = [FIRST | SIGNED, SECOND]
        if stream:
            return streamed(*({"tool_calls": [call | {"index": 0}]} for call in calls))
        return completion(None, tool_calls=calls)

    server = serve(script)
    async with sdks.client(path, await proxy("none", to=server.spec())) as sdk:
        calls = (await sdks.ask(sdk, path, stream, turns=TURNS[:1], tools=sdks.TOOLS[path])).calls
        assert calls == [("t1", "weather", {"n": 1}), ("t2", "weather", {"n": 2})]
        for call in (calls[0], ("other", "weather", {})):
            turns, other = [TURNS[0], *work(path, call)], {"X-Unlost-Strategy": "snowball"}
            await sdks.ask(sdk, path, stream, turns=turns, tools=sdks.TOOLS[path], extra_headers=other)
    assert server.bodies[1]["messages"][1]["tool_calls"] == [FIRST | SIGNED]
    assert "skip_thought_signature_validator" in str(server.bodies[3])


@translated
async def test_magistral_streams_parts_and_takes_no_user_turn_after_a_result(serve, proxy, path):
    def script(body):
        if [message["role"] for message in body["messages"]][-2:] == ["tool", "user"]:
            return failure(400, "Unexpected role 'user' after role 'tool'")
        thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}
        return streamed(
            {"content": [thought]}, {"content": [{"type": "text", "text": "Su"}]}, {"content": "n"}
        )

    turns = [TURNS[0], *work(path, ("t1", "weather", {})), TURNS[2]]
    async with sdks.client(path, await proxy("none", to=serve(script).spec())) as sdk:
        assert (await sdks.ask(sdk, path, True, turns=turns)).pieces == ["Su", "n"]


async def test_a_streaming_client_reaches_a_model_that_answers_only_on_responses(upstream, proxy):
    only = "This model is only supported in v1/responses and not in v1/chat/completions."
    upstream.say = lambda body: "Best wishes" if "input" in body else failure(404, only)
    async with sdks.client(MESSAGES, await proxy(to=upstream.server.spec())) as sdk:
        assert (await sdks.ask(sdk, MESSAGES, True)).text == "Best wishes"


async def test_a_client_gets_the_models_failure_as_the_error_that_it_was(serve, proxy, http):
    server = serve(lambda _: failure(400, "Failed to call a function.", code="tool_use_failed"))
    response = await http.post(await proxy("none", to=server.spec()) + MESSAGES, json=asking(MESSAGES))
    assert (response.status, (await response.json())["error"]["code"]) == (400, "tool_use_failed")
