"""What the protocols share. A message that a strategy left alone is written back exactly as it was read."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

import msgspec

from unlost.chat import SYSTEM_ROLES, Message, Reply, Request, ToolCall
from unlost.text import dig

Json = dict[str, Any]
Path = tuple[str, ...]

UNREADABLE = (ValueError, LookupError, TypeError, AttributeError)
"""What a codec raises for JSON of another shape."""

THINKING_BLOCKS, OUTPUT_ITEMS = KEPT_REASONING = ("thinking_blocks", "output_items")
"""Where a message's `extra` holds reasoning that Messages, or Responses, wants back. No other takes it."""

MALFORMED = "malformed"
"""The finish reason of a reply that the server withheld, since it was not a valid tool call or valid JSON."""

_ENVELOPE = ("model", "stream", "stream_options")


class Group(NamedTuple):
    """Some messages, and the items on the wire that they stand for."""

    messages: tuple[Message, ...]
    items: list[Json]


class ClientRequest(NamedTuple):
    """A client's request, as it came and as strategies see it."""

    body: Json
    request: Request
    groups: dict[int, Group]  # by the id() of their first message


_NO_CLIENT = ClientRequest({}, Request(()), {})


class Codec(ABC):
    name: ClassVar[str]
    path: ClassVar[str]  # after /v1
    history: ClassVar[str] = "messages"
    system: ClassVar[str | None] = None  # the field of the system prompt, where it stands apart
    token_fields: ClassVar[tuple[str, ...]] = ("max_tokens",)
    plain_fields: ClassVar[tuple[str, ...]] = ("temperature",)  # named as they are in a Request
    effort_at: ClassVar[Path]
    format_at: ClassVar[Path]
    no_tool: ClassVar[object] = "none"  # as a `tool_choice`
    text_event: ClassVar[int] = 0  # which event of `unfold` carries the text of a reply from `write_reply`

    def read(self, body: Json) -> ClientRequest:
        prompt = body.get(self.system) if self.system else None
        messages = [Message("system", content_of(prompt))] if prompt else []
        groups = {}
        for group in self.read_items(body.get(self.history)):
            groups[id(group.messages[0])] = group
            messages += group.messages
        extra = without(body, self.history, *_ENVELOPE)
        if self.system and prompt:
            del extra[self.system]
        request = Request(
            tuple(messages),
            tuple(map(self.read_tool, extra.pop("tools"))) if body.get("tools") else (),
            max_tokens=_take(extra, self.token_field(body)),
            effort=dig(body, self.effort_at),
            schema=self._schema_in(body),
            extra=extra,
            **{name: _take(extra, name) for name in self.plain_fields},
        )
        return ClientRequest(body, request, groups)

    def write(self, request: Request, asked: ClientRequest = _NO_CLIENT) -> Json:
        """The body of an unstreamed call, without its model. `asked` is a client's original request."""
        body, messages = self.write_extra(request.extra), request.messages
        if self.system and messages and self.goes_in_system_field(messages[0], asked):
            body[self.system], messages = self.write_system(messages[0]), messages[1:]
        body[self.history] = self._write_items(messages, asked)
        if request.tools:
            same = request.tools == asked.request.tools
            body["tools"] = asked.body["tools"] if same else list(map(self.write_tool, request.tools))
        settings = {name: getattr(request, name) for name in self.plain_fields}
        settings[self.token_field(asked.body)] = request.max_tokens
        body |= {name: value for name, value in settings.items() if value is not None}
        if request.effort:
            _put(body, self.effort_at, request.effort)
        if request.schema and request.schema != self._schema_in(body):
            _put(body, self.format_at, self.write_format(request.schema))
        return body

    def token_field(self, body: Json) -> str:
        return next((name for name in self.token_fields if body.get(name) is not None), self.token_fields[0])

    def bypass(self, body: Json) -> str | None:
        """Why no strategy can work on this request, if none can."""
        return None

    def goes_in_system_field(self, first: Message, asked: ClientRequest) -> bool:
        """Whether this opening message goes in the field `system`."""
        return first.role in SYSTEM_ROLES and id(first) not in asked.groups

    def write_system(self, message: Message) -> Any:
        return message.content

    def write_extra(self, extra: Json) -> Json:
        """A strategy asks for log probabilities in the words of chat completions."""
        return dict(extra)

    def hide_logprobs(self, body: Json, asked: Json) -> None:  # noqa: B027
        """Take from a reply those that only a strategy asked for."""

    def read_tool(self, tool: Json) -> Json:
        return dict(tool)

    def write_tool(self, tool: Json) -> Json:
        return tool

    @abstractmethod
    def read_items(self, items: Any) -> Iterable[Group]: ...

    @abstractmethod
    def append(self, items: list[Json], message: Message) -> None:
        """Write a message that a strategy made or changed."""

    @abstractmethod
    def write_format(self, schema: Json) -> Json: ...

    @abstractmethod
    def read_reply(self, body: Json) -> Reply:
        """Raises one of UNREADABLE for a body that is not an answer."""

    @abstractmethod
    def write_reply(self, reply: Reply, asked: Json, name: str) -> Json:
        """The body of a reply that no upstream wrote in this protocol. Its ids are made from `name`."""

    @abstractmethod
    def fold(self, events: Iterable[Json]) -> Json:
        """As much of a streamed reply's body as `read_reply` needs."""

    @abstractmethod
    def unfold(self, body: Json, asked: Json, first: int = 0) -> Iterator[bytes]:
        """A finished reply as a stream. Where events are numbered, that starts at `first`."""

    def _write_items(self, messages: tuple[Message, ...], asked: ClientRequest) -> list[Json]:
        items: list[Json] = []
        at = 0
        while at < len(messages):
            group = asked.groups.get(id(messages[at]))
            if group and messages[at : at + len(group.messages)] == group.messages:
                items += group.items
                at += len(group.messages)
            else:
                self.append(items, messages[at])
                at += 1
        return items

    def _schema_in(self, body: Json) -> Json | None:
        shape = dig(body, self.format_at)
        schema = dig(shape, ("schema",)) or dig(shape, ("json_schema", "schema"))
        return schema if isinstance(schema, dict) else None


def read_call(call: Mapping[str, Any]) -> ToolCall:
    """A tool call in any protocol's form. Its other fields are kept in `extra`."""
    if "function" in call:
        return ToolCall.from_dict(call)
    if isinstance(own := call.get(str(call.get("type"))), dict):  # such as a custom tool's, with free text
        return ToolCall(call["id"], own.get("name", ""), own.get("input", ""), without(call, "id"))
    key = "call_id" if call.get("call_id") else "id"
    field = next((name for name in ("arguments", "input", "args") if call.get(name) is not None), "arguments")
    if not isinstance(arguments := call.get(field), str):
        arguments = json.dumps(arguments or {}, ensure_ascii=False, default=str)
    return ToolCall(
        str(call.get(key) or ""), call["name"], arguments, without(call, "type", key, "name", field)
    )


def content_of(content: Any) -> str | list[Json] | None:
    """A message's content, once it is known to be of a shape that strategies can read."""
    if content is None or isinstance(content, str):
        return content
    for part in listed(content):
        kind = part.get("type", "")
        if not isinstance(kind, str) or (kind == "text" and not isinstance(part["text"], str)):
            raise TypeError("a part's type or text is not a string")
    return list(content)


def role_of(item: Json) -> str:
    if not isinstance(role := item["role"], str):
        raise TypeError("a role is not a string")
    return role


def listed(items: Any) -> list[Json]:
    if not isinstance(items, list):
        raise TypeError("a list was expected")
    return items


def parts_of(content: str | list[Json] | None) -> list[Json]:
    return content if isinstance(content, list) else [{"type": "text", "text": content}] if content else []


def without(fields: Mapping[str, Any], *names: str) -> Json:
    return {name: value for name, value in fields.items() if name not in names}


def event(data: Json, *, named: bool = True) -> bytes:
    """One server-sent event."""
    name = f"event: {data['type']}\n".encode() if named else b""
    return name + b"data: " + msgspec.json.encode(data) + b"\n\n"


def events_in(stream: bytes) -> Iterator[Json]:
    for line in stream.splitlines():
        if line.startswith(b"data:"):
            try:
                yield msgspec.json.decode(line[5:], type=dict)
            except (ValueError, RecursionError):  # [DONE], or half an event
                continue


def _take(fields: Json, name: str) -> Any:
    """Remove a number. Anything else stays, for the upstream to judge."""
    return fields.pop(name) if type(fields.get(name)) in (int, float) else None


def _put(body: Json, path: Path, value: Any) -> None:
    name, *inner = path
    body[name] = {**(body.get(name) or {}), inner[0]: value} if inner else value
