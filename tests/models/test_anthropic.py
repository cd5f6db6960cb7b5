"""The Messages API against a loopback stand-in."""

import json

import pytest
from support.calls import HELLO, answer, ask, in_turn, opened, refusal
from support.server import failure
from support.sums import adder

from unlost.chat import Context, Message, ToolCall, Usage
from unlost.models.structured import ask_json, object_schema

pytestmark = pytest.mark.usefixtures("no_backoff")

THOUGHT = {"type": "thinking", "thinking": "17?", "signature": "c2ln"}
USE = {"type": "tool_use", "id": "toolu_1", "name": "f", "input": {"x": 1}}
CACHED = {"cache_control": {"type": "ephemeral"}}
CHAT = (*HELLO, Message("assistant", "Yes?"), Message("user", "More"))
AS_JUDGE = Context(role="judge")  # its requests carry no cache marks


def text(words):
    return {"type": "text", "text": words}


def said(*blocks, stop="end_turn", **usage):
    return {"type": "message", "role": "assistant", "content": blocks, "stop_reason": stop, "usage": usage}


def spec(server, name="claude-test"):
    return f"anthropic:{name}@{server.origin}"


async def test_a_plain_call(serve, monkeypatch):
    server = serve(lambda _: said(THOUGHT, text("1"), text("8"), input_tokens=9, output_tokens=2))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.origin)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key-1")
    reply = await answer("anthropic:claude-test", temperature=0.0, max_tokens=50, seed=4)
    (request,), messages = server.requests, [{"role": "user", "content": [text("Hello")]}]
    assert (request.path, request.headers["x-api-key"]) == ("/v1/messages", "made-up-key-1")
    assert request.headers["anthropic-version"] == "2023-06-01"
    assert server.bodies == [
        {"model": "claude-test", "messages": messages, "max_tokens": 50, "temperature": 0}
    ]
    assert (reply.message, reply.reasoning, reply.usage) == (Message("assistant", "18"), "17?", Usage(9, 2))


async def test_the_growing_prefix_is_cached_and_one_off_prompts_are_not(serve):
    server, system = serve(lambda _: said(text("hi"))), Message("system", "Be brief.")
    parts = [text("More")]
    async with opened(spec(server)) as model:
        await ask(model, (system, *HELLO))
        await ask(model, (system, *CHAT, Message("assistant", "And?"), Message("user", parts)))
        await ask(model, (system, *CHAT), context=AS_JUDGE)
    first, later, helper = server.bodies
    assert first["system"] == later["system"] == [text("Be brief.") | CACHED]
    assert "cache_control" not in json.dumps([first["messages"], helper])
    assert ["cache_control" in turn["content"][-1] for turn in later["messages"]] == [False] * 3 + [True] * 2
    assert parts == [text("More")]


async def test_cache_reads_and_writes_are_counted_and_priced(serve):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 2000, "cache_creation_input_tokens": 400}
    server, calls = serve(lambda _: said(text("hi"), output_tokens=100, **usage)), []
    await answer(spec(server, "claude-haiku-4-5"), context=Context(recorder=calls.append))
    assert calls[0].usage == Usage(2410, 100, 2000, 400)
    assert calls[0].cost == pytest.approx((10 + 2000 * 0.1 + 400 * 1.25 + 100 * 5) / 1e6)


async def test_a_tool_call_goes_back_with_its_thinking_and_its_result(serve):
    hidden = {"type": "redacted_thinking", "data": "eHl6"}
    server = serve(lambda _: said(THOUGHT, hidden, USE, stop="tool_use"))
    shape = {"type": "object", "properties": {"x": {"type": "integer"}}}
    tools = ({"type": "function", "function": {"name": "f", "description": "Does f.", "parameters": shape}},)
    async with opened(spec(server)) as model:
        reply = await ask(model, tools=tools)
        later = (Message("tool", "done", tool_call_id="toolu_1"), Message("user", "Next"))
        await ask(model, (*HELLO, reply.message, *later), context=AS_JUDGE)
    assert (reply.text, reply.finish_reason) == ("", "tool_calls")
    assert reply.message.tool_calls == (ToolCall("toolu_1", "f", '{"x": 1}'),)
    assert server.bodies[0]["tools"] == [{"name": "f", "description": "Does f.", "input_schema": shape}]
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": [text("done")]}
    assert [turn["content"] for turn in server.bodies[1]["messages"][1:]] == [
        [THOUGHT, hidden, USE],
        [result, text("Next")],
    ]


async def test_thinking_that_a_rewritten_history_made_stale_is_left_out(serve):
    stale = "Invalid `signature` in `thinking` block. The block is bound to a different conversation"
    server = serve(lambda body: failure(400, stale) if "c2ln" in json.dumps(body) else said(text("hi")))
    turn = Message(
        "assistant", None, (ToolCall("a.1", "f", "{broken"),), extra={"thinking_blocks": [THOUGHT]}
    )
    await answer(
        spec(server), (*HELLO, turn, Message("tool", "", tool_call_id="a.1")), effort="low", context=AS_JUDGE
    )
    assert [turn["content"] for turn in server.bodies[1]["messages"][1:]] == [
        [USE | {"id": "a_1", "input": {}}],
        [{"type": "tool_result", "tool_use_id": "a_1"}],
    ]
    assert server.bodies[1]["output_config"] == {"effort": "low"}


async def test_images_empty_turns_and_late_system_messages(serve):
    server = serve(lambda _: said())
    urls = ("data:image/png;base64,QUJD", "https://pictures.test/a.png")
    images = Message("user", [{"type": "image_url", "image_url": {"url": url}} for url in urls])
    history = (images, Message("assistant", " \n"), Message("system", "Recap."), *HELLO)
    assert (await answer(spec(server), history, context=AS_JUDGE)).message == Message("assistant", "")
    shown, empty, last = (turn["content"] for turn in server.bodies[0]["messages"])
    assert [block["source"] for block in shown] == [
        {"type": "base64", "media_type": "image/png", "data": "QUJD"},
        {"type": "url", "url": urls[1]},
    ]
    assert (empty, last) == ([text("(empty)")], [text("Recap."), text("Hello")])


@pytest.mark.parametrize(
    ("stop", "finish"),
    [
        ("end_turn", "stop"),
        ("stop_sequence", "stop"),
        ("max_tokens", "length"),
        ("model_context_window_exceeded", "length"),
        ("refusal", "content_filter"),
    ],
)
async def test_stop_reasons(serve, stop, finish):
    assert (await answer(spec(serve(lambda _: said(text("hi"), stop=stop))))).finish_reason == finish


async def test_an_older_model_gets_a_budget_and_loses_its_temperature(serve):
    def script(body):
        if "temperature" in body:
            return failure(
                400, "`temperature` may only be set to 1 when thinking is enabled or in adaptive mode"
            )
        if body["thinking"]["type"] == "adaptive":
            return failure(400, "adaptive thinking is not supported on this model")
        if body["max_tokens"] > 8192:
            return failure(
                400, "max_tokens: 16000 > 8192, which is the maximum allowed number of output tokens"
            )
        return said(text("hi"))

    server = serve(script)
    async with opened(spec(server)) as model:
        for _ in range(2):
            reply = await ask(model, effort="high", temperature=0.5, max_tokens=16000)
    assert len(server.bodies) == 5
    assert server.bodies[0]["output_config"] == {"effort": "high"}
    assert server.bodies[-1]["thinking"] == {"type": "enabled", "budget_tokens": 4096}
    assert "output_config" not in server.bodies[-1]
    assert ["temperature" in note for note in reply.notes] == [True, False]


async def test_json_steps_down_to_the_prompt(serve):
    schema = object_schema(n={"type": "integer"})
    server = serve(
        in_turn(failure(400, "'claude-test' does not support output format."), said(text('{"n": 3}')))
    )
    async with opened(spec(server)) as model:
        assert await ask_json(model, "Count.", schema, dict) == {"n": 3}
    native, prompted = server.bodies
    assert native["output_config"] == {"format": {"type": "json_schema", "schema": schema}}
    assert "output_config" not in prompted
    assert json.dumps(schema) in prompted["messages"][0]["content"][0]["text"]


async def test_faults(serve):
    passing = (failure(529, "Overloaded"), said(text("half"), stop=None), {"type": "error", "error": {}})
    assert (await answer(spec(serve(in_turn(*passing, said(text("hi"))))))).text == "hi"
    too_long = serve(lambda _: failure(400, "prompt is too long: 200001 tokens > 200000 maximum"))
    assert (await refusal(spec(too_long))).fault == "overflow"


def test_a_whole_run_scores_and_stores_no_key(serve, cli, sums, tmp_path):
    key = "made-up-key-0123456789"

    def script(body):
        turns = [turn | {"content": turn["content"][0]["text"]} for turn in body["messages"]]
        return said(THOUGHT | {"thinking": f"I was sent {key}"}, text(adder({"messages": turns})))

    server = serve(script)
    environment = {"ANTHROPIC_BASE_URL": server.origin, "ANTHROPIC_API_KEY": key}
    run = cli("run", sums, "--model", "anthropic:m", "--repeats", 1, "--out", "run", **environment)
    assert run.returncode == 0, run.stderr
    cells = json.loads(cli("report", "run", "--format", "json").stdout)["cells"]
    assert [cell["performance"] for cell in cells] == [100] * 3
    stored = b"".join(path.read_bytes() for path in (tmp_path / "run").rglob("*") if path.is_file())
    assert b"I was sent [key]" in stored
    assert key.encode() not in stored
