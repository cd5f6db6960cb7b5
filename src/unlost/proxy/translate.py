"""Answer a client of any protocol from a model that does not speak it."""

from collections.abc import AsyncIterator
from itertools import islice

import msgspec
from msgspec.structs import replace

from unlost.chat import Context, Message, Reply, Request, ToolCall
from unlost.errors import ModelError
from unlost.models.faults import model_error
from unlost.proxy.answers import Headers, ProxyError
from unlost.proxy.exchange import Incoming, Post, ProxyExchange, Sink
from unlost.strategies.history import listed_parts
from unlost.text import digest, load_object
from unlost.wire import CHAT
from unlost.wire.base import UNREADABLE, Json, events_in
from unlost.wire.completions import SIGNATURE

_PARTS = ("text", "image_url", "input_audio", "file")


def portable(message: Message) -> Message:
    """A message of any protocol, with only what chat completions take."""
    content = message.content
    if isinstance(content, list):
        content = [{"type": kind, kind: p.get(kind)} for p in content if (kind := p.get("type")) in _PARTS]
        if len(content) < 2 and all(part["type"] == "text" for part in content):
            content = message.text
    calls = tuple([_signed(call, call.extra.get(SIGNATURE)) for call in message.tool_calls])
    named = {"name": message.extra["name"]} if "name" in message.extra else {}
    return Message(message.role, content, calls, message.tool_call_id, named)


async def save_signatures(exchange: ProxyExchange, reply: Reply, context: Context) -> None:
    """Gemini wants its signature back with a call, and a client of another protocol may drop the field."""
    for call in reply.message.tool_calls:
        if context.cache and SIGNATURE in call.extra:
            await context.cache.set(
                _signature_key(exchange, call), msgspec.json.encode(call.extra[SIGNATURE])
            )


async def with_signatures(
    exchange: ProxyExchange, messages: tuple[Message, ...], context: Context
) -> tuple[Message, ...]:
    """Only the calls of the turn under way are checked, so only theirs are looked up."""
    signed = list(messages)
    for index in reversed(range(len(messages))):
        if (message := messages[index]).role == "user" or not context.cache:
            break
        if message.tool_calls and SIGNATURE not in (first := message.tool_calls[0]).extra:
            saved = await context.cache.get(_signature_key(exchange, first))
            first = _signed(first, saved and msgspec.json.decode(saved))
            signed[index] = replace(message, tool_calls=(first, *message.tool_calls[1:]))
    return tuple(signed)


def check(exchange: ProxyExchange, request: Request) -> None:
    """Refuse what would be lost without a word."""
    extra = request.extra
    parts = [part for m in request.messages if m.role == "user" for part in listed_parts(m)]
    lost = {
        f"a request in which {exchange.bypass}": exchange.bypass,
        "`n` above 1": extra.get("n") not in (None, 1),
        "tools other than functions": any("function" not in tool for tool in request.tools),
        "parts other than text and images": any(part.get("type") not in _PARTS for part in parts),
    }
    for what in filter(lost.get, lost):
        raise ProxyError(400, "unsupported", f"the model cannot take {what} at this path; leave that out")


def chat_settings(request: Request) -> Json:
    """Those of the request's other fields that chat completions have words for."""
    extra = request.extra
    settings = {"top_p": extra.get("top_p"), "stop": extra.get("stop_sequences") or extra.get("stop")}
    if extra.get("logprobs"):
        settings |= {"logprobs": True, "top_logprobs": extra.get("top_logprobs")}
    match extra.get("tool_choice") if request.tools else None:
        case {"name": name} | {"function": {"name": name}}:
            settings["tool_choice"] = {"type": "function", "function": {"name": name}}
        case str(mode) | {"type": str(mode)}:
            settings["tool_choice"] = "required" if mode == "any" else mode
    return {name: value for name, value in settings.items() if value is not None}


async def stream(exchange: ProxyExchange, context: Context, body: Json, post: Post, sink: Sink) -> Reply:
    """Call chat completions. Words go on as they come, and tool calls at the end."""
    codec, at, events = exchange.codec, exchange.codec.text_event, []

    async def send(reply: Reply, first: int, start: int, stop: int | None) -> None:
        unfolded = codec.unfold(codec.write_reply(reply, exchange.body, exchange.id), exchange.body, first)
        await sink(b"".join(islice(unfolded, start, stop)))

    payload = msgspec.json.encode(body | {"stream": True, "stream_options": {"include_usage": True}})
    sent = 0
    async with post(Headers(), payload) as incoming:
        if incoming.status != 200:
            said = (await incoming.whole()).decode(errors="replace")
            raise model_error("the upstream", incoming.status, incoming.headers, said)
        async for chunk in _events(incoming):
            events.append(chunk)
            if (words := _read([chunk]).message).text:
                await send(Reply(words), sent, at if sent else 0, at + 1)
                sent += 1
    if not (reply := _read(events)).finish_reason:
        raise ModelError("the upstream's stream broke off")
    exchange.reply = reply
    await save_signatures(exchange, reply, context)  # before the client has the call, and can answer it
    await send(reply, max(sent - 1, 0), at + 1 if sent else 0, None)
    return reply


def _read(events: list[Json]) -> Reply:
    try:
        return CHAT.read_reply(CHAT.fold(events))
    except UNREADABLE:
        raise ModelError("the upstream's stream broke off") from None


def _signed(call: ToolCall, signature: object) -> ToolCall:
    return replace(call, extra={SIGNATURE: signature} if signature else {})


def _signature_key(exchange: ProxyExchange, call: ToolCall) -> str:
    """The same under every strategy, since that may change between a call and its result."""
    return digest("signature", exchange.owner, call.id, call.name, load_object(call.arguments))


async def _events(incoming: Incoming) -> AsyncIterator[Json]:
    rest = b""
    while chunk := await incoming.read():
        lines, _, rest = (rest + chunk).rpartition(b"\n")
        for each in events_in(lines):
            yield each
