"""Anthropic's Messages API, with prompt caching."""

import re
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import ClassVar

from msgspec.structs import replace

from unlost.chat import SYSTEM_ROLES, Message, Reply, Request, ToolCall
from unlost.errors import ModelError
from unlost.models.hosted import Hosted
from unlost.models.refusals import Refused
from unlost.models.repairs import EMPTY_TURN
from unlost.text import choices
from unlost.wire import MESSAGES
from unlost.wire.base import THINKING_BLOCKS, Json, parts_of
from unlost.wire.messages import VERSION

_DEFAULT_MAX_TOKENS = 4096  # the API has no default of its own
# For models from before the effort setting: the share of the token limit that may go on thinking.
_THINKING_SHARE = {"low": 0.125, "medium": 0.25, "high": 0.5, "xhigh": 0.625, "max": 0.75}
_LEAST_THINKING = 1024
_ADAPTIVE = {"type": "adaptive"}


class Anthropic(Hosted):
    protocol_headers: ClassVar[dict[str, str]] = {"anthropic-version": VERSION}

    def forms(self, request: Request, refused: Refused) -> Iterator[str]:
        if any(THINKING_BLOCKS in message.extra for message in request.messages):
            yield "thinking_blocks"
        if request.effort:
            yield "disabled_thinking" if request.effort == "none" else "adaptive_thinking"
        if request.schema:
            yield "json_schema"
        yield "cache_control"

    async def call(self, request: Request, refused: Refused) -> Reply:
        return await self.client.post(MESSAGES.path, self._body(request, refused), _read_reply)

    def _body(self, request: Request, refused: Refused) -> Json:
        limit = request.max_tokens or _DEFAULT_MAX_TOKENS
        thinking = _thinking(request.effort, limit, refused)
        body = MESSAGES.write(
            replace(
                request,
                messages=tuple(_valid(request.messages, with_thinking="thinking_blocks" not in refused)),
                max_tokens=limit,
                effort=request.effort if thinking == _ADAPTIVE else None,
                schema=None if "json_schema" in refused else request.schema,
            )
        )
        body["messages"] = [  # roles must alternate
            {"role": role, "content": [block for turn in turns for block in turn["content"]]}
            for role, turns in groupby(body["messages"], lambda turn: turn["role"])
        ]
        if request.context.role == "assistant" and "cache_control" not in refused:
            _mark_for_cache(body.get("system", []), body["messages"])
        return {"model": self.spec.name, **body} | ({"thinking": thinking} if thinking else {})


def _mark_for_cache(system: list[Json], turns: list[Json]) -> None:
    """A write costs a quarter more than plain input, so mark only what is likely to be read again.

    That is the system prompt, and a conversation that has shown that it goes on. The last reply is marked
    as well as the end, since a strategy may word the newest turn differently next time.
    """
    replies = [turn["content"] for turn in turns if turn["role"] == "assistant"]
    for blocks in (system, replies[-1], turns[-1]["content"]) if replies else (system,):
        if blocks:
            blocks[-1] = {**blocks[-1], "cache_control": {"type": "ephemeral"}}


def _thinking(effort: str | None, limit: int, refused: Refused) -> Json | None:
    if effort is None:
        return None
    if effort == "none":
        return {"type": "between_tools" if "disabled_thinking" in refused else "disabled"}
    if "adaptive_thinking" not in refused:
        return _ADAPTIVE
    if effort not in _THINKING_SHARE:
        raise ModelError(f"Claude has no effort {effort!r}; {choices(effort, _THINKING_SHARE)}", "fatal")
    return {"type": "enabled", "budget_tokens": max(_LEAST_THINKING, int(limit * _THINKING_SHARE[effort]))}


def _valid(messages: tuple[Message, ...], *, with_thinking: bool) -> Iterator[Message]:
    """One system prompt, no blank text, no odd character in an id, and no field of another protocol."""
    opening = list(takewhile(lambda message: message.role in SYSTEM_ROLES, messages))
    if system := [block for message in opening for block in _blocks(message)]:
        yield Message("system", system)
    for message in messages[len(opening) :]:
        calls = tuple(ToolCall(_id(call.id), call.name, call.arguments) for call in message.tool_calls)
        if not (blocks := _blocks(message)) and not calls and message.role != "tool":
            blocks = parts_of(EMPTY_TURN)
        kept = {THINKING_BLOCKS: message.extra.get(THINKING_BLOCKS, ())} if calls and with_thinking else {}
        yield Message(message.role, blocks, calls, _id(message.tool_call_id or ""), kept)


def _blocks(message: Message) -> list[Json]:
    parts = parts_of(message.content)
    return [part for part in parts if part.get("type") != "text" or (part.get("text") or "").strip()]


def _id(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", text)


def _read_reply(body: Json) -> Reply:
    if not (reply := MESSAGES.read_reply(body)).finish_reason:
        raise ValueError("the reply broke off")
    return reply
