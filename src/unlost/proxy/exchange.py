"""One client's request on its way through a strategy, whichever transport carries it."""

import hashlib
import logging
import time
import traceback
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from contextvars import ContextVar
from datetime import UTC, datetime
from secrets import token_hex
from typing import TYPE_CHECKING, Literal, NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from unlost.chat import Cache, Call, Context, Event, Message, Model, Reply, Request
from unlost.errors import ModelError, RunStopped
from unlost.proxy.answers import LONGEST_NAME, MOST_MESSAGES, Headers, HttpResponse, ProxyError, parse
from unlost.strategies.base import is_refusal
from unlost.text import load_json
from unlost.wire.base import UNREADABLE, Codec, Json

if TYPE_CHECKING:
    from unlost.strategies.guard import Guard

CREDENTIALS = ("Authorization", "X-Api-Key", "Api-Key")
STRATEGY, CALLER, ACTION = "X-Unlost-Strategy", "X-Unlost-Caller", "X-Unlost-Action"
CONVERSATION, SIDE = "X-Unlost-Conversation", "X-Unlost-Side"
FELL_BACK = "fell back"
REUSED = "reused"  # the note on a shadow's call that the client's own call stood in for
LARGEST_REPLY = 128 * 2**20  # bytes; the events of a long stream are far larger than its words
_ACCOUNT = (*CREDENTIALS, "OpenAI-Organization", "OpenAI-Project")

log = logging.getLogger("unlost.proxy")
_serving: ContextVar[Context] = ContextVar("serving")  # only for `with_context`

Sink = Callable[[bytes], Awaitable[None]]
Side = Literal["strategy", "original", "undecided", "chosen"]  # "chosen" by the request's own header


class Incoming(NamedTuple):
    """An upstream's response, whose body is still to come."""

    status: int
    headers: Headers
    read: Callable[[], Awaitable[bytes]]  # the next chunk; empty at the end

    async def whole(self) -> bytes:
        body = bytearray()
        while chunk := await self.read():
            body += chunk
            if len(body) > LARGEST_REPLY:
                raise ModelError(
                    f"the upstream sent more than {LARGEST_REPLY >> 20} MiB, too much for a reply"
                )
        return bytes(body)


Post = Callable[[Headers, bytes], AbstractAsyncContextManager[Incoming]]
"""Sends a body to where the client's request was going. Leaving the block hangs up."""


class Served(NamedTuple):
    """A strategy around an upstream, and the bare upstream."""

    name: str
    model: Model
    upstream: Model
    guard: "Guard | None" = None  # the chain's, alone around the upstream


class ProxyExchange:
    def __init__(self, codec: Codec, raw: bytes, headers: Headers, post: Post, caller: str = "") -> None:
        """Raises ProxyError for a body that is not of the codec's protocol."""
        self.codec, self.raw, self.headers, self.post = codec, raw, headers, post
        self.body = parse(raw)
        _check_length(self.body.get(codec.history))
        if not isinstance(model := self.body.get("model") or "", str) or len(model) > LONGEST_NAME:
            raise ProxyError(
                400, "invalid_request", f"`model` must be a name of up to {LONGEST_NAME} characters"
            )
        try:
            self.asked = codec.read(self.body)
        except UNREADABLE:
            message = (
                f"`{codec.history}` or `tools` is not in the form that /v1{codec.path} takes; correct it"
            )
            raise ProxyError(400, "invalid_request", message) from None
        _check_length(self.asked.request.messages)  # one turn may hold many results of tools
        self.id, self.users = token_hex(12), _users(self.body, caller)
        self.caller = _caller(headers, self.users)
        self.conversation = ""  # the client's own name for it
        self.side: Side = "strategy"
        signed = headers.get("Authorization", "").startswith("AWS4-")
        self.bypass = "the body is signed" if signed else codec.bypass(self.body)
        self.strategy = "none"
        self.events: list[Event] = []
        self.calls: list[Call] = []  # those that the upstream answered
        self.original: ProxyExchange | None = None  # for a shadow, until it has used that one's reply
        self.recorder: Callable[[Call], None] | None = None  # in a run
        self.changed = False  # whether the last call was of another request than the client's
        self._sent_original = False
        self.streamed = False  # whether any chunk has gone to the client
        self.stream_headers = Headers({"Content-Type": "text/event-stream"})
        self.reply: Reply | None = None
        self.ended: datetime | None = None
        self._answers: list[tuple[Message, Headers, bytes]] = []

    @property
    def owner(self) -> str:
        """Whose state the request may use. One model's summary is not another's."""
        return f"{self.caller}/{self.body.get('model')}"

    async def run(self, served: Served, cache: Cache, sink: Sink | None) -> HttpResponse | None:
        """None if the reply has gone to `sink`. Raises ModelError, maybe half-way through a stream."""
        model, self.strategy = served.model, served.name
        guard = served.guard if served.guard and served.guard.watches(self.asked.request) else None
        if self.bypass and guard:
            self.events.append(Event(guard.name, f"refused, as {self.bypass}", trouble=True))
            fix = f"send the whole history in a plain request, or {STRATEGY}: none to go unguarded"
            raise ProxyError(400, "cannot_guard", f"the guard cannot check writes, as {self.bypass}; {fix}")
        if self.bypass and model is not served.upstream:
            model, self.strategy = served.upstream, "none"
            self.events.append(Event(served.name, f"bypassed, as {self.bypass}"))

        async def send(chunk: bytes) -> None:
            assert sink
            self.streamed = True
            await sink(chunk)

        stream = send if sink and self.body.get("stream") else None
        context = Context(
            self.id,
            f"{self.owner}/{served.name}",  # the name says which helper worked the state out
            recorder=self.recorder,
            sink=stream,
            observer=self.events.append,
            cache=cache,
            exchange=self,
        )
        _serving.set(context)
        request = replace(self.asked.request, context=context)
        try:
            reply = await self._complete(model, served.upstream, guard, request)
        finally:
            self.ended = datetime.now(UTC)
            if not self.streamed:
                self.reply = None  # a draft that the guard held back
        if not self.streamed:
            self.reply = reply
            return self._render(reply)
        if self.reply and reply.message != self.reply.message:
            self.events.append(Event(served.name, "changed a reply that was already streamed", trouble=True))
        return None

    def sink_for(self, request: Request) -> Sink | None:
        """A client gets one stream, and never that of a strategy's own call."""
        return None if self.streamed or request.context.role == "strategy" else request.context.sink

    async def call(
        self, request: Request, model: str, send: Callable[[], Awaitable[Reply]], *, rerouted: bool = False
    ) -> Reply:
        """Every call to the upstream goes through here. `rerouted` if a strategy chose the model."""
        if (role := request.context.role) != "strategy":
            asked = self.asked.request
            self.changed = rerouted or replace(request, context=asked.context) != asked
            self._sent_original |= not self.changed
            if not self.changed and (known := self._reuse(model)):
                return known
        reply, earlier, started = None, self.reply, time.perf_counter()
        try:
            reply = await send()
            return reply
        finally:  # a stream counts even if the client hung up on it
            if got := reply or (self.reply if self.reply is not earlier else None):
                seconds = round(time.perf_counter() - started, 4)
                self.calls.append(
                    Call(role, model, got.usage, seconds, messages=request.messages, reply=got.message)
                )

    def keep(self, reply: Reply, headers: Headers, body: bytes) -> None:
        """If the strategy returns this reply, the client gets the upstream's own bytes."""
        self._answers.append((reply.message, headers, body))

    @property
    def is_answered(self) -> bool:
        """Whether there was a whole reply."""
        return bool(self.reply and (self.reply.finish_reason or not self.streamed))

    @property
    def has_history_upstream(self) -> bool:
        """Whether the request holds only the newest turn."""
        return any(map(self.body.get, ("previous_response_id", "conversation")))

    @property
    def done(self) -> list[Event]:
        """The events, without those that falling back undid. A user's strategy may tell of none."""
        if not self.events and self.strategy != "none":
            return [Event(self.strategy, "rewrote" if self.changed else "unchanged")]
        events: list[Event] = []
        for event in self.events:
            if event.did == FELL_BACK:
                events = [each for each in events if event.strategy not in (each.strategy, self.strategy)]
            events.append(event)
        return events

    @property
    def notes(self) -> dict[str, str]:
        """The headers that say what was done."""
        did = "; ".join(dict.fromkeys(map(str, self.events))) or ("rewrote" if self.changed else "unchanged")
        return {STRATEGY: _printable(self.strategy), ACTION: _printable(did)}

    async def _complete(self, model: Model, upstream: Model, guard: Model | None, request: Request) -> Reply:
        try:
            return await model.complete(request)
        except (ProxyError, RunStopped):
            raise
        except ModelError as error:
            # A 403 or 404 may be for a model or a feature that only the strategy asked for.
            refused = is_refusal(error) or error.status in (403, 404)
            if not refused or self._sent_original or self.streamed:
                raise
        except Exception as error:
            if model is upstream or self.streamed:
                raise
            log_failure(f"the strategy {self.strategy} failed, so the request went on as it came", error)
        self.events.append(Event(self.strategy, FELL_BACK, trouble=True))
        try:
            return await (guard or upstream).complete(request)
        except Exception as error:
            if not guard or self.streamed or isinstance(error, ModelError | ProxyError):
                raise
            log_failure("the guard failed, so the reply was held", error)
            raise ProxyError(500, "cannot_guard", "the guard failed, so the reply is held") from None

    def _reuse(self, model: str) -> Reply | None:
        """Only once, since a strategy that asks again wants another draw."""
        if not (original := self.original) or original.calls[-1].model != model:
            return None
        self.original = None
        self.calls.append(replace(original.calls[-1], notes=(REUSED,)))
        return original.reply

    def _render(self, reply: Reply) -> HttpResponse:
        kept = next((answer for answer in self._answers if answer[0] is reply.message), None)
        _, headers, raw = kept or HttpResponse.of_json(self.codec.write_reply(reply, self.body, self.id))
        if self.body.get("stream"):
            headers["Content-Type"] = "text/event-stream"
            raw = b"".join(self.codec.unfold(load_json(raw), self.body))
        return HttpResponse(200, headers, raw)


def exchange_of(request: Request) -> ProxyExchange:
    """A strategy is built once, so the upstream inside it learns from each request whose call it makes."""
    assert isinstance(request.context.exchange, ProxyExchange), "`with_context` comes first"
    return request.context.exchange


def with_context(request: Request) -> Request:
    """A user's strategy may build a request without passing its context on. That one is not streamed."""
    if request.context.exchange:
        return request
    return replace(request, context=replace(_serving.get(), role=request.context.role, sink=None))


def log_failure(what: str, error: Exception) -> None:
    """Without the error's own words, which may quote the conversation."""
    where = traceback.extract_tb(error.__traceback__)[-1]
    log.error("unlost: %s (%s at %s:%s)", what, type(error).__name__, where.filename, where.lineno)


def _check_length(history: object) -> None:
    if isinstance(history, (list, tuple)) and len(history) > MOST_MESSAGES:
        raise ProxyError(413, "too_large", f"the history has over {MOST_MESSAGES:,} messages; send fewer")


def _users(body: Json, named: str) -> list[object]:
    """Each way to say whom a request is for."""
    metadata = body.get("metadata")
    user = metadata.get("user_id") if isinstance(metadata, dict) else None
    return [named, user, body.get("user"), body.get("safety_identifier")]


def _caller(headers: Headers, users: list[object]) -> str:
    return hashlib.sha256(ascii([*users, *map(headers.get, _ACCOUNT)]).encode()).hexdigest()[:32]


def _printable(text: str) -> str:
    return (
        text[:500] if text.isascii() and text.isprintable() else quote(text, " :;,+=", errors="replace")[:500]
    )
