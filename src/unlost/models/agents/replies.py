"""Turn what an agent returns into a Reply that is safe to grade and store, or raise ValueError."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec

from unlost.chat import Message, Reply, ToolCall, Usage
from unlost.text import load_json


def as_reply(returned: object) -> Reply:
    """Takes text, a message (a dict of which may hold `actions` and `usage`) or a Reply."""
    try:
        # Structs do not check their fields, and the agent may go on changing what it returned.
        plain = msgspec.to_builtins(_unchecked(returned), enc_hook=str)
        reply = msgspec.convert(load_json(json.dumps(plain)), Reply, strict=False)
        reply.text  # noqa: B018  (parts that are not text fail here, not in the grader)
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"a malformed message ({type(error).__name__}: {error})") from None
    except msgspec.ValidationError as error:
        raise ValueError(f"a malformed message ({error})") from None
    if reply.message.role != "assistant":
        raise ValueError(f"a message with the role {reply.message.role!r}, not 'assistant'")
    if any(tokens and not 0 < tokens < 10**12 for tokens in msgspec.structs.astuple(reply.usage)):
        raise ValueError("an impossible number of tokens")
    return reply


def _unchecked(returned: object) -> Reply:
    match returned:
        case Reply():
            return returned
        case Message():
            return Reply(returned)
        case str():
            return Reply(Message("assistant", returned))
        case Mapping() if "content" in returned or "tool_calls" in returned:
            fields: dict[str, Any] = {"role": "assistant", **returned}
            actions, usage = fields.pop("actions", None) or (), fields.pop("usage", None) or {}
            return Reply(Message.from_dict(fields), usage=_usage(usage), actions=tuple(map(_action, actions)))
        case Mapping():
            raise ValueError("a dict without 'content'")
    raise ValueError(f"{type(returned).__name__}, not text or a message")


def _action(call: Mapping[str, Any]) -> ToolCall:
    """OpenAI's form, or a flat one. Other keys, such as the tool's result, are kept."""
    if "function" in call:
        return ToolCall.from_dict(call)
    rest = {**call}
    name, arguments = rest.pop("name"), rest.pop("arguments", None) or {}
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, default=str)
    return ToolCall(str(rest.pop("id", None) or ""), name, text, rest)


def _usage(counts: Usage | Mapping[str, Any]) -> Usage:
    if isinstance(counts, Usage):
        return counts
    return Usage(
        counts.get("input_tokens", counts.get("prompt_tokens")),
        counts.get("output_tokens", counts.get("completion_tokens")),
    )
