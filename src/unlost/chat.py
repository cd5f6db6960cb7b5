"""What is sent to a model and what comes back. Each type keeps unknown fields in `extra`."""

import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal, Protocol, Self

from msgspec import Struct

Role = Literal["assistant", "user", "judge", "strategy"]
"""On whose behalf a call is made, and so whose bill it goes on."""

SYSTEM_ROLES = ("system", "developer")


def _without(fields: Mapping[str, Any], *known: str) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in known and value is not None}


class ToolCall(Struct, frozen=True, omit_defaults=True):
    """A native function call. `arguments` is JSON text as the model wrote it, so it may be broken."""

    id: str
    name: str
    arguments: str = "{}"
    extra: dict[str, Any] = {}

    @classmethod
    def from_dict(cls, call: Mapping[str, Any]) -> Self:
        """Read OpenAI's form."""
        function = call["function"]
        arguments = function.get("arguments") or "{}"
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments)
        extra = _without(call, "id", "type", "function", "index")
        return cls(str(call.get("id") or ""), str(function["name"]), arguments, extra)

    def to_dict(self) -> dict[str, Any]:
        function = {"name": self.name, "arguments": self.arguments}
        return {"id": self.id, "type": "function", "function": function, **self.extra}


class Message(Struct, frozen=True, omit_defaults=True):
    """One chat message. `content` is text, or a list of parts in OpenAI's form."""

    role: str
    content: str | list[dict[str, Any]] | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    extra: dict[str, Any] = {}

    @property
    def text(self) -> str:
        """The words of the message, without images or other parts."""
        if isinstance(self.content, list):
            return "".join(part.get("text") or "" for part in self.content if part.get("type") == "text")
        return self.content or ""

    @classmethod
    def from_dict(cls, message: Mapping[str, Any]) -> Self:
        """Read OpenAI's form."""
        calls = tuple(map(ToolCall.from_dict, message.get("tool_calls") or ()))
        extra = _without(message, "role", "content", "tool_calls", "tool_call_id")
        return cls(message["role"], message.get("content"), calls, message.get("tool_call_id"), extra)

    def to_dict(self) -> dict[str, Any]:
        message = {"role": self.role, "content": self.content, **self.extra}
        if self.tool_calls:
            message["tool_calls"] = [call.to_dict() for call in self.tool_calls]
        if self.tool_call_id is not None:
            message["tool_call_id"] = self.tool_call_id
        return message


class Step(Struct, frozen=True, omit_defaults=True):
    """A message that calls tools in the middle of a turn, and what they answered."""

    message: Message
    results: tuple[Message, ...] = ()  # one `tool` message for each call, in the same order
    failed: tuple[str, ...] = ()  # the ids of the calls that did not run, or ended in an error
    own: bool = False  # an agent ran them itself, so they are no part of the history that it is sent


class Usage(Struct, frozen=True, omit_defaults=True):
    """Token counts. None means that the server did not say, which is not zero."""

    input_tokens: int | None = None  # cached ones included
    output_tokens: int | None = None  # reasoning included
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    dollars: float | None = None  # where the server says what it charged


class Call(Struct, frozen=True, omit_defaults=True):
    """The record of one real call to a provider."""

    role: Role
    model: str
    usage: Usage
    seconds: float
    cost: float | None = None  # US dollars; None where the price or the usage is unknown
    retries: int = 0
    notes: tuple[str, ...] = ()
    # In a stored conversation these two are left out where the transcript already holds them.
    messages: tuple[Message, ...] | None = None
    reply: Message | None = None


class Event(Struct, frozen=True):
    """What a strategy did to one request. It holds no text of the conversation, so it may be logged."""

    strategy: str
    did: str  # a few fixed words, such as "rewrote" or "fell back"
    trouble: bool = False  # it did not work as meant, which a report should say

    def __str__(self) -> str:
        return f"{self.strategy}: {self.did}"


class Cache(Protocol):
    """Where a strategy may keep state. It never raises, and may forget anything at any time."""

    async def get(self, key: str) -> bytes | None: ...

    async def set(self, key: str, value: bytes) -> None: ...


class Context(Struct, frozen=True):
    """Travels with a request and is never sent upstream. Its ids say nothing about the item."""

    conversation: str = ""
    caller: str = ""  # state is kept apart by this
    role: Role = "assistant"
    recorder: Callable[[Call], None] | None = None
    sink: Callable[[bytes], Awaitable[None]] | None = None  # takes the chunks of a streamed reply
    observer: Callable[[Event], None] | None = None
    cache: Cache | None = None
    original: tuple[Message, ...] | None = None  # the messages as they were before any strategy
    exchange: object = None  # in the proxy: the client's request, which the upstream needs to make a call
    base_url: str | None = None  # under --upstream: where an agent sends this conversation's model calls


class Request(Struct, frozen=True):
    """A conversation to answer. A field left at None is left to the model's own default."""

    messages: tuple[Message, ...]
    tools: tuple[dict[str, Any], ...] = ()  # in OpenAI's form
    temperature: float | None = None
    max_tokens: int | None = None
    seed: int | None = None
    effort: str | None = None  # how hard a reasoning model thinks: "low", "high", ...
    schema: dict[str, Any] | None = None  # asks for JSON of this shape
    extra: dict[str, Any] = {}
    context: Context = Context()


class Reply(Struct, frozen=True):
    """A model's answer. Reasoning is kept apart from the message, so it is never graded or sent back."""

    message: Message
    finish_reason: str | None = None  # in OpenAI's words: "stop", "length", "tool_calls", ...
    usage: Usage = Usage()
    reasoning: str | None = None
    actions: tuple[ToolCall, ...] = ()  # tools that an agent ran by itself on the way to this reply
    notes: tuple[str, ...] = ()  # what the report should say of this call, such as a dropped parameter
    extra: dict[str, Any] = {}
    steps: tuple[Step, ...] = ()  # the same tools with their results, where those were seen

    @property
    def text(self) -> str:
        return self.message.text

    @property
    def truncated(self) -> bool:
        return self.finish_reason == "length"

    @property
    def reasoned(self) -> bool:
        """Whether the model thought before it answered. Tokens spent on no visible output count too."""
        silent = not (self.message.content or self.message.tool_calls)
        hidden = self.truncated and silent and self.usage.output_tokens
        return bool(self.reasoning or self.usage.reasoning_tokens or hidden)


class Model(Protocol):
    """Whatever answers a conversation: a hosted API, local weights, an agent, or a strategy around one."""

    async def complete(self, request: Request) -> Reply: ...
