"""The official clients, through the proxy and a strategy, to a scripted upstream."""

import asyncio
import json
from itertools import cycle

import pytest
from aiohttp import web
from msgspec.structs import replace
from support import sdks
from support.server import completion, failure
from support.sums import forgetful
from support.upstream import (
    CHAT,
    JOINED,
    MESSAGES,
    PATHS,
    RESPONSES,
    TURNS,
    asking,
    history,
    keeper,
    schema_in,
)

import unlost
from unlost import plugins
from unlost.chat import Message

each_protocol = pytest.mark.parametrize("path", PATHS)
both_ways = pytest.mark.parametrize("stream", [False, True])


@each_protocol
@both_ways
async def test_the_history_is_rewritten_and_the_reply_is_the_upstreams(proxy, upstream, path, stream):
    async with sdks.client(path, await proxy()) as sdk:
        heard = await sdks.ask(sdk, path, stream, tools=sdks.TOOLS[path], extra_body={"x_new": {"a": None}})
    assert heard[:4:2] == ("Best wishes", 2)
    assert heard.calls[0] == ("t0", "weather", {"city": "Oslo"})
    (body,) = upstream.bodies
    assert (history(body), body["model"], body["x_new"]) == (JOINED, "m", {"a": None})
    assert body["tools"] == sdks.TOOLS[path]
    assert "sk-client" in str(upstream.requests[0].headers)


@each_protocol
@both_ways
async def test_an_unchanged_request_and_its_reply_pass_byte_for_byte(proxy, upstream, http, path, stream):
    raw = json.dumps(asking(path, TURNS[:1], stream=stream), indent=3).encode()
    direct = await (await http.post(upstream.server.origin + path, data=raw)).read()
    response = await http.post(f"{await proxy()}{path}?beta=a%2Fb", data=raw)
    assert (await response.read(), upstream.raws[1]) == (direct, raw)
    assert upstream.requests[1].query["beta"] == "a/b"
    assert (response.headers["X-Unlost-Action"], response.headers["X-Request-Id"]) == (
        "consolidate: unchanged",
        "r1",
    )


@each_protocol
async def test_chunks_come_as_they_are_made_and_leaving_cancels_the_upstream(proxy, upstream, path):
    upstream.flow.clear()
    async with (
        sdks.client(path, await proxy()) as sdk,
        sdks.resource(sdk, path).stream(**asking(path)) as events,
    ):
        assert await anext(words async for event in events if (words := sdks.words_in(event))) == "Best"
    assert await asyncio.to_thread(upstream.hung_up.wait, 10)


async def test_leaving_before_a_reply_cancels_the_upstream_too(proxy, upstream, http):
    async def never(body):
        try:
            loop.call_soon_threadsafe(call.cancel)
            await asyncio.sleep(60)
        finally:
            upstream.hung_up.set()

    upstream.server.script, loop = never, asyncio.get_running_loop()
    call = asyncio.ensure_future(http.post(await proxy("ledger") + CHAT, json=asking(CHAT)))
    assert await asyncio.to_thread(upstream.hung_up.wait, 10)
    assert len(upstream.bodies) == 1


@each_protocol
async def test_half_a_stream_is_an_error(proxy, upstream, path):
    upstream.breaks = True
    async with sdks.client(path, await proxy()) as sdk:
        with pytest.raises(Exception, match="the stream broke off"):
            await sdks.ask(sdk, path, stream=True)
    assert len(upstream.bodies) == 1


@each_protocol
@both_ways
async def test_a_draft_that_passes_is_sent_whole(proxy, upstream, path, stream):
    async with sdks.client(path, await proxy("verify")) as sdk:
        heard = await sdks.ask(sdk, path, stream, tools=sdks.TOOLS[path])
    assert (heard.text, heard.tokens, heard.calls[0]) == (
        "Best wishes",
        2,
        ("t0", "weather", {"city": "Oslo"}),
    )
    assert {CHAT: "'fp'", RESPONSES: "'sealed'", MESSAGES: "'sig'"}[path] in repr(heard.whole)
    assert not {"stream", "stream_options"} & {name for name, value in upstream.bodies[0].items() if value}


@each_protocol
@both_ways
async def test_a_strategys_own_reply_is_written_in_the_clients_protocol(proxy, upstream, path, stream):
    async with sdks.client(path, await proxy("wait")) as sdk:
        heard = await sdks.ask(sdk, path, stream, extra_body={"top_p": 0.5})
    assert heard.text == "Whose wedding is it?"
    assert "".join(heard.pieces) == heard.text * stream
    type(heard.whole).model_validate(heard.whole.model_dump(warnings=False))
    (helper,) = upstream.bodies
    assert (helper["model"], helper["temperature"], "top_p" in helper) == ("m", 0, False)
    assert "sk-client" in str(upstream.requests[0].headers)


async def test_log_probabilities_that_only_the_strategy_wanted_stay_with_it(proxy, upstream, http):
    response = await http.post(await proxy("reset:entropy=0.1") + CHAT, json=asking(CHAT, n=2))
    assert upstream.bodies[0]["logprobs"]
    assert [choice["logprobs"] for choice in (await response.json())["choices"]] == [None, None]
    assert response.headers["X-Unlost-Action"] == "reset: unchanged"


@pytest.mark.parametrize("wanted", [False, True])
async def test_log_probabilities_of_responses_reach_only_a_client_that_asked(proxy, upstream, http, wanted):
    token = {"token": "Hi", "logprob": 0, "top_logprobs": [{"token": "Hi", "logprob": 0}]}
    said = {"role": "assistant", "content": [{"type": "output_text", "text": "Hi", "logprobs": [token]}]}
    upstream.say, include = lambda body: {"output": [said]}, ["message.output_text.logprobs"]
    body = asking(RESPONSES, include=include * wanted)
    response = await http.post(await proxy("reset:entropy=0.1") + RESPONSES, json=body)
    assert upstream.bodies[0]["include"] == include
    assert (await response.json())["output"][0]["content"][0]["logprobs"] == [token] * wanted


THOUGHT = {"type": "thinking", "thinking": "Hm.", "signature": "sig"}
WORK = {
    CHAT: [
        {
            "role": "assistant",
            "tool_calls": [{"id": "t", "function": {"name": "weather", "arguments": "{}"}}],
        },
        {"role": "tool", "tool_call_id": "t", "content": "Sun"},
    ],
    RESPONSES: [
        {"type": "reasoning", "id": "rs", "summary": []},
        {"type": "function_call", "call_id": "t", "name": "weather", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "t", "output": "Sun"},
    ],
    MESSAGES: [
        {
            "role": "assistant",
            "content": [THOUGHT, {"type": "tool_use", "id": "t", "name": "f", "input": {}}],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "Sun"}]},
    ],
}


@each_protocol
async def test_every_strategy_keeps_a_call_with_its_result(proxy, upstream, http, path):
    def say(body):
        wanted = (schema_in(body) or {}).get("properties", {})
        return '{"ready": true, "summary": "A card."}' if {"ready", "summary"} & set(wanted) else keeper(body)

    # Under omit, a result meets the next turn, and the Messages protocol makes one message of them.
    names = [*sorted({*plugins.names("strategies")} - {"omit"}), "summarize:budget=100", "reset:every=2"]
    upstream.say, address, work = say, await proxy(allow=tuple(names)), WORK[path]
    long = {"role": "assistant", "content": "Happy birthday! " * 30}
    body = asking(
        path, [TURNS[0], *work, long, TURNS[2], long, {"role": "user", "content": "It is for Ann."}]
    )
    for name, stream in zip(names, cycle([False, True])):
        more = {"tools": [] if name == "verify" else sdks.TOOLS[path], "stream": stream}
        response = await http.post(address + path, json=body | more, headers={"X-Unlost-Strategy": name})
        assert "Best" in await response.text()
        assert "fell back" not in response.headers["X-Unlost-Action"]
        sent = history(next(each for each in reversed(upstream.bodies) if not schema_in(each)))
        assert sent[sent.index(work[0]) :][: len(work)] == work, name


@each_protocol
async def test_a_strategys_own_call_keeps_the_clients_terms_and_runs_no_tool(proxy, upstream, http, path):
    terms = {"safety_identifier": "u1", "inference_geo": "us", "provider": {"zdr": True}}
    body = asking(path, [TURNS[0], *WORK[path], *TURNS[1:]], tools=sdks.TOOLS[path], **terms)
    await http.post(await proxy("wait") + path, json=body)
    (helper,) = upstream.bodies
    assert helper | terms == helper
    assert helper["tool_choice"] == ({"type": "none"} if path == MESSAGES else "none")
    assert "signature" not in str(helper)  # it is bound to a history that the helper is not shown


@pytest.mark.parametrize(
    ("path", "draft", "action"),
    [
        (RESPONSES, {"output": [{"type": "shell_call", "call_id": "t", "action": {}}]}, "passed"),
        (RESPONSES, {"output": [{"type": "mcp_approval_request", "id": "a", "name": "pay"}]}, "passed"),
        (RESPONSES, {"output": [{"type": "mcp_call", "id": "t", "name": "pay"}]}, "still fails"),
        (
            MESSAGES,
            {"content": [{"type": "mcp_tool_use", "id": "t", "name": "pay", "input": {}}]},
            "still fails",
        ),
    ],
)
async def test_a_draft_that_uses_a_built_in_tool_is_not_made_twice(
    proxy, upstream, http, path, draft, action
):
    upstream.say = lambda body: draft
    response = await http.post(await proxy("verify") + path, json=asking(path))
    assert (await response.json(), response.headers["X-Unlost-Action"]) == (draft, f"verify: {action}")
    assert len(upstream.bodies) == 1


async def test_a_loop_of_tools_goes_on_though_thinking_is_bound_to_its_history(proxy, upstream, http):
    def claude(body):
        turns = history(body)
        for index, turn in enumerate(turns):
            if isinstance(turn["content"], list) and turn["content"][0].get("signature", 0) not in (
                0,
                json.dumps(turns[:index], sort_keys=True),
            ):
                return failure(400, "Invalid `signature`. The block is bound to a different conversation.")
        thought = THOUGHT | {"signature": json.dumps(turns, sort_keys=True)}
        calls = turns[-1]["content"] == "Make it shorter."
        return {
            "content": [thought, WORK[MESSAGES][0]["content"][1] if calls else {"type": "text", "text": "Hi"}]
        }

    upstream.say, address, turns = claude, await proxy() + MESSAGES, []
    said = ["The card is for a wedding.", "The card is for my sister.", "Make it shorter."]
    for turn in [TURNS[0], *({"role": "user", "content": text} for text in said), WORK[MESSAGES][1]]:
        response = await http.post(address, json=asking(MESSAGES, [*turns, turn]))
        assert response.status == 200
        turns += [turn, {"role": "assistant", **await response.json()}]
    assert history(upstream.bodies[-1])[-2:] == turns[-3:-1]

    # An earlier turn is edited, so that no thinking fits.
    edited = asking(MESSAGES, [JOINED[0], *turns[1:-1]])
    response = await http.post(address, json=edited)
    assert (response.status, "signature" in str(upstream.bodies[-1])) == (200, False)
    assert response.headers["X-Unlost-Action"].endswith("consolidate: dropped stale thinking")
    assert (await http.post(address, json=edited, headers={"X-Unlost-Strategy": "none"})).status == 400


@each_protocol
async def test_a_policy_may_name_a_model_of_the_upstream_or_one_that_it_lacks(
    proxy, upstream, http, tmp_path, path
):
    policy = tmp_path / "policy.toml"
    policy.write_text(f'format = 1\n[other]\nmodel = "{upstream.server.spec("big")}"\nlessons = ["Mind."]')
    address = await proxy(f"route:policy={policy}") + path
    await http.post(address, json=asking(path))
    (body,) = upstream.bodies
    assert (body["model"], history(body)[-1:], "Mind." in str(body)) == ("big", JOINED, True)

    upstream.say = lambda body: failure(404, "No such model") if body["model"] != "m" else "Best wishes"
    response = await http.post(address, json=asking(path))
    assert (response.status, upstream.bodies[-1]) == (200, asking(path))
    assert response.headers["X-Unlost-Action"].endswith("fell back")
    assert (await http.post(address, json=asking(path, model="other"))).status == 404


async def test_what_the_upstream_refuses_of_a_helper_call_is_left_out_from_then_on(proxy, upstream, http):
    def fussy(body):
        if "JSON" not in str(body):
            return "Best wishes"
        if refused := next(filter(body.__contains__, ["max_tokens", "temperature", "response_format"]), None):
            return failure(400, f"Unsupported parameter: {refused} is not supported with this model.")
        return '{"unmet": []}'

    upstream.say, address = fussy, await proxy("verify")
    for calls in (5, 7):
        response = await http.post(address + CHAT, json=asking(CHAT))
        assert (response.headers["X-Unlost-Action"], len(upstream.bodies)) == ("verify: passed", calls)
    assert upstream.bodies[-1]["max_completion_tokens"]


async def test_odd_stream_options_do_not_cost_a_finished_reply(proxy, http):
    response = await http.post(await proxy("verify") + CHAT, json=asking(CHAT, stream=True, stream_options=1))
    assert "Best wishes" in await response.text()


async def test_each_call_has_an_idempotency_key_of_its_own(proxy, upstream, http):
    await http.post(await proxy("verify") + CHAT, json=asking(CHAT), headers={"Idempotency-Key": "k"})
    draft, check = (request.headers["Idempotency-Key"] for request in upstream.requests)
    assert draft == "k" != check


async def test_a_strategy_may_name_another_model_of_the_upstream(proxy, upstream, http):
    await http.post(await proxy("verify:helper=openai:small") + CHAT, json=asking(CHAT))
    assert [body["model"] for body in upstream.bodies] == ["m", "small"]


async def test_what_one_helper_worked_out_is_not_taken_for_anothers(proxy, upstream, http):
    small, big = "ledger:helper=openai:small", "ledger:helper=openai:big"
    address = await proxy(small, allow=(big,))

    async def models_called(strategy):
        upstream.bodies.clear()
        await http.post(address + CHAT, json=asking(CHAT), headers={"X-Unlost-Strategy": strategy})
        return {body["model"] for body in upstream.bodies}

    assert [await models_called(each) for each in (small, small, big)] == [
        {"m", "small"},
        {"m"},
        {"m", "big"},
    ]


@pytest.mark.parametrize(("status", "lines"), [(401, 1), (404, 1), (503, 0)])
async def test_a_helper_that_can_never_answer_is_logged(proxy, upstream, http, caplog, status, lines):
    upstream.say = lambda body: failure(status, "Dear Ana") if body["model"] == "typo" else "Best wishes"
    response = await http.post(await proxy("ledger:helper=openai:typo") + CHAT, json=asking(CHAT))
    assert (response.status, response.headers["X-Unlost-Action"]) == (200, "ledger: fell back")
    assert caplog.text.count(f"own call was refused with {status}") == lines
    assert "Ana" not in caplog.text


@pytest.mark.parametrize(
    ("path", "effort"),
    [
        (CHAT, {"reasoning_effort": "high"}),
        (RESPONSES, {"reasoning": {"effort": "high"}}),
        (
            MESSAGES,
            {"output_config": {"effort": "high"}, "thinking": {"type": "adaptive"}, "max_tokens": 9000},
        ),
    ],
)
async def test_a_strategys_own_call_keeps_the_clients_effort_and_limit(proxy, upstream, http, path, effort):
    await http.post(await proxy("wait") + path, json=asking(path, **effort))
    (helper,) = upstream.bodies
    helper.get("output_config", {}).pop("format", None)
    assert helper | effort == helper
    assert [name for name in helper if "tokens" in name] == [name for name in effort if "tokens" in name]


async def test_a_strategys_own_call_is_not_cut_off_in_the_middle_of_a_thought(proxy, upstream, http):
    cut = completion(None, "length", reasoning_content="Hm")
    upstream.say = lambda body: cut if "max_tokens" in body else keeper(body)
    response = await http.post(await proxy("wait") + CHAT, json=asking(CHAT))
    assert "Whose wedding" in await response.text()


async def test_the_header_says_each_action_once(proxy, upstream, http):
    upstream.say = lambda body: '{"entries": 7}' if schema_in(body) else "Best wishes"
    turns = [TURNS[0]] + [
        turn
        for n in range(9)
        for turn in (TURNS[1], {"role": "user", "content": f"The card costs {n} dollars."})
    ]
    address = await proxy("ledger")
    response = await http.post(address + CHAT, json=asking(CHAT, turns))
    assert response.headers["X-Unlost-Action"] == "ledger: kept a turn as it was said; ledger: rewrote"
    assert 'as it was said"} 1\n' not in await (await http.get(f"{address}/metrics")).text()


class Broken:
    def __init__(self, model):
        self.model = model

    async def complete(self, request):
        raise RuntimeError(request.messages[0].text)


class Shouting(Broken):
    async def complete(self, request):
        reply = await self.model.complete(request)
        return replace(reply, message=Message("assistant", reply.text.upper()))


class Careless(Broken):
    async def complete(self, request):
        return await self.model.complete(replace(request, messages=request.messages[:1]))


class Contextless(Broken):
    async def complete(self, request):
        return await self.model.complete(unlost.Request(request.messages[:1]))


@pytest.fixture
def own_strategies(monkeypatch):
    monkeypatch.setattr(
        "unlost.usercode.loading.import_object", lambda path: globals()[path.partition(":")[2]]
    )


@pytest.mark.parametrize(
    ("strategy", "fails"),
    [
        ("ledger", schema_in),
        ("consolidate", lambda body: history(body) == JOINED),
        ("python:x:Broken", None),
        ("python:x:Careless", lambda body: len(history(body)) == 1),
    ],
)
@both_ways
async def test_the_original_goes_on_when_a_strategy_fails(
    proxy, upstream, http, own_strategies, caplog, strategy, fails, stream
):
    upstream.say = lambda body: failure(400) if fails and fails(body) else keeper(body)
    response = await http.post(await proxy(strategy) + CHAT, json=asking(CHAT, stream=stream))
    assert (response.status, history(upstream.bodies[-1])) == (200, TURNS)
    assert response.headers["X-Unlost-Action"].endswith("fell back")
    assert "greeting" not in caplog.text


@both_ways
async def test_a_strategy_need_not_pass_the_context_on(proxy, upstream, http, own_strategies, stream):
    response = await http.post(await proxy("python:x:Contextless") + CHAT, json=asking(CHAT, stream=stream))
    assert (response.status, response.headers["X-Unlost-Action"]) == (200, "rewrote")
    assert [history(body) for body in upstream.bodies] == [TURNS[:1]]


async def test_a_strategy_may_change_a_reply_and_is_counted_when_it_is_too_late(proxy, http, own_strategies):
    address = await proxy("python:x:Shouting")
    async with sdks.client(CHAT, address) as sdk:
        assert (await sdks.ask(sdk, CHAT)).text == "BEST WISHES"
    assert "Best" in await (await http.post(address + CHAT, json=asking(CHAT, stream=True))).text()
    assert "already streamed" in await (await http.get(f"{address}/metrics")).text()


@each_protocol
@both_ways
@pytest.mark.parametrize(
    ("status", "said"), [(429, b'{"error": {"code": 7}}'), (503, b"<p>\xe9"), (200, b"{")]
)
async def test_an_upstreams_error_is_kept_and_not_retried(proxy, upstream, http, path, stream, status, said):
    upstream.say = lambda body: web.Response(status=status, body=said, headers={"Retry-After": "7"})
    response = await http.post(await proxy() + path, json=asking(path, stream=stream))
    assert (response.status, await response.read(), response.headers["Retry-After"]) == (status, said, "7")
    assert len(upstream.bodies) == 1


async def test_a_history_that_is_held_upstream_is_said_to_be_bypassed_and_counted(proxy, upstream, http):
    address, body = await proxy(), asking(RESPONSES, previous_response_id="r0")
    response = await http.post(address + RESPONSES, json=body)
    assert upstream.bodies == [body]
    assert response.headers["X-Unlost-Action"] == "consolidate: bypassed, as the history is held upstream"
    assert "unlost_bypasses_total 1\n" in await (await http.get(f"{address}/metrics")).text()


async def test_a_header_picks_only_among_built_in_and_listed_strategies(proxy, upstream, http):
    address = await proxy(allow=("hint:text=Mind.+consolidate",))

    async def pick(name):
        return await http.post(address + CHAT, json=asking(CHAT), headers={"X-Unlost-Strategy": name})

    for name in ("none", "snowball", "hint:text=Mind.+consolidate"):
        assert (await pick(name)).headers["X-Unlost-Strategy"] == name
    off, snowball, listed = map(history, upstream.bodies)
    assert (off, len(snowball), listed[1:]) == (TURNS, 3, JOINED)
    assert snowball != TURNS
    for name in (
        "python:json:loads",
        "hint:text=x",
        "hint+snowball",
        "ledger:helper=openai:x",
        "base",
    ):
        response = await pick(name)
        assert (response.status, (await response.json())["error"]["code"]) == (400, "unknown_strategy")
    assert len(upstream.bodies) == 3
    assert not any("unlost" in name.lower() for name in upstream.requests[0].headers)


@pytest.mark.parametrize("strategy", ["consolidate", "hint+snowball", "ledger", "verify"])
async def test_a_run_through_the_proxy_sends_what_a_run_with_the_strategy_sends(
    proxy, upstream, sums, tmp_path, strategy
):
    async def run(url, out, **options):
        upstream.bodies.clear()
        options |= {"model": f"openai:m@{url}", "settings": "sharded", "repeats": 1, "out": tmp_path / out}
        await asyncio.to_thread(unlost.run, sums, **options)
        # A set, since the proxy's one caller makes a cached call only once.
        return {json.dumps(body["messages"], sort_keys=True) for body in upstream.bodies}

    upstream.say = lambda body: keeper(body) if schema_in(body) else forgetful(body)
    measured = await run(upstream.url, "a", strategy=strategy)
    assert len(measured) > 6
    assert await run(f"{await proxy(strategy)}/v1", "b") == measured
