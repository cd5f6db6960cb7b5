"""One request in Pydantic AI's terms, and its response or failure in ours."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, cast

import msgspec
from pydantic_ai import exceptions
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from unlost.chat import SYSTEM_ROLES, Message, Reply, Request, ToolCall, Usage
from unlost.errors import Fault, ModelError
from unlost.models.faults import LARGEST_ERROR, model_error
from unlost.models.redact import Redactor
from unlost.models.repairs import EMPTY_TURN
from unlost.text import choices, one_line, well_formed
from unlost.wire.base import MALFORMED

_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


async def ask(
    model: Model, request: Request, redact: Redactor, *, native_json: bool
) -> tuple[Reply, list[str]]:
    """The reply, and the names of the settings that were not sent."""
    settings, parameters = _settings(model, request), _parameters(request, native_json)
    history = list(_history(request.messages, model.system))
    response = await model_request(
        model, history, model_settings=settings, model_request_parameters=parameters
    )
    if MALFORMED in str((response.provider_details or {}).get("finish_reason")).lower():
        reply = msgspec.structs.replace(
            _reply(response), message=Message("assistant", ""), finish_reason=MALFORMED
        )
    elif response.finish_reason == "error" or not (response.parts or response.finish_reason):
        raise exceptions.UnexpectedModelBehavior("the reply broke off")
    else:
        reply = _reply(response)
    reply = msgspec.json.decode(redact.reply(msgspec.json.encode(reply)), type=Reply)
    return reply, _left_out(model, request, settings, parameters)


def failure(model: str, error: Exception, redact: Redactor, key_fix: str) -> ModelError:
    if isinstance(error, ModelError):
        return error
    if isinstance(error, exceptions.ModelHTTPError):
        body = error.body if isinstance(error.body, str) else json.dumps(error.body, default=str)
        headers = {name: redact.error(value) for name, value in (error.headers or {}).items()}
        ours = model_error(model, error.status_code, headers, redact.error(body[:LARGEST_ERROR]), key_fix)
        if isinstance(error, exceptions.ModelQuotaExceededError | exceptions.ModelContextWindowExceededError):
            ours.fault = _fault(error)  # the library knows more services' words than we do
        return ours
    cause = one_line(redact.error(str(error)[:LARGEST_ERROR]), 300) or type(error).__name__
    return ModelError(f"{model} failed: {cause}", _fault(error), may_be_billed=True)


def _fault(error: Exception) -> Fault:
    if isinstance(error, exceptions.ModelContextWindowExceededError):
        return "overflow"
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return "fatal"
    if isinstance(error, exceptions.ModelAuthenticationError | exceptions.ModelNotFoundError):
        return "fatal"
    if type(error).__name__ in (
        "DefaultCredentialsError",
        "RefreshError",
    ):  # Google's, let through as they are
        return "fatal"
    never = exceptions.ModelRequestRejectedError | exceptions.UserError | exceptions.ContentFilterError
    return "rejected" if isinstance(error, never) else "transient"


def _settings(model: Model, request: Request) -> ModelSettings:
    if request.effort and request.effort not in _EFFORTS:
        raise ModelError(
            f"there is no effort {request.effort!r}; {choices(request.effort, _EFFORTS)}", "fatal"
        )
    # A cache write costs more than plain input, so it pays only in a conversation that goes on.
    goes_on = request.context.role == "assistant" and any(
        said.role == "assistant" for said in request.messages
    )
    wanted = {
        "max_tokens": request.max_tokens,
        "temperature": request.temperature,
        "seed": request.seed,
        "thinking": False if request.effort == "none" else request.effort,
        "cache": goes_on or None,
        "max_retries": 0,
    }
    settings = {
        name: value
        for name, value in wanted.items()
        if value is not None and name not in model.unsupported_settings
    }
    return cast(ModelSettings, settings)


def _left_out(
    model: Model, request: Request, settings: ModelSettings, parameters: ModelRequestParameters
) -> list[str]:
    """The library drops what it knows a model to refuse."""
    sent, prepared = model.prepare_request(settings, parameters)
    lost = {
        "temperature": request.temperature is not None and "temperature" not in (sent or {}),
        "effort": request.effort and prepared.thinking is None,
    }
    return list(filter(lost.get, lost))


def _parameters(request: Request, native_json: bool) -> ModelRequestParameters:
    tools = [
        ToolDefinition(
            name=function["name"],
            description=function.get("description"),
            parameters_json_schema={"type": "object", "properties": {}, **(function.get("parameters") or {})},
        )
        for function in (tool["function"] for tool in request.tools)
    ]
    if request.schema and native_json:
        shape = OutputObjectDefinition(request.schema, name="answer", strict=True)
        return ModelRequestParameters(function_tools=tools, output_mode="native", output_object=shape)
    return ModelRequestParameters(function_tools=tools)


def _history(messages: tuple[Message, ...], system: str) -> Iterator[ai.ModelMessage]:
    names = {call.id: call.name for message in messages for call in message.tool_calls}
    parts: list[ai.ModelRequestPart] = []
    for number, message in enumerate(messages):
        if message.role == "assistant":
            if parts:
                yield ai.ModelRequest(parts)
            parts = []
            yield ai.ModelResponse(list(_said(message)), provider_name=system)
        elif message.role == "tool":
            call = message.tool_call_id or ""
            parts.append(ai.ToolReturnPart(names.get(call, "unknown"), message.text, call))
        elif message.role in SYSTEM_ROLES and number == len(parts):
            parts.append(ai.SystemPromptPart(message.text))
        elif isinstance(message.content, list):
            parts.append(ai.UserPromptPart(list(map(_content, message.content))))
        else:
            parts.append(ai.UserPromptPart(message.text))
    if parts:
        yield ai.ModelRequest(parts)


def _said(message: Message) -> Iterator[ai.ModelResponsePart]:
    yield from (ai.ThinkingPart(**thought) for thought in message.extra.get("thinking_parts", ()))
    if message.text.strip():
        yield ai.TextPart(message.text)
    elif not message.tool_calls:
        yield ai.TextPart(EMPTY_TURN)
    for call in message.tool_calls:
        yield ai.ToolCallPart(call.name, call.arguments, call.id, **call.extra.get("signed", {}))


def _content(part: dict[str, Any]) -> ai.UserContent:
    if part.get("type") == "text":
        return str(part["text"])
    if part.get("type") != "image_url":
        raise exceptions.UserError(f"a message part of type {part.get('type')!r} cannot be sent")
    url = part["image_url"] if isinstance(part["image_url"], str) else part["image_url"]["url"]
    return ai.BinaryContent.from_data_uri(url) if url.startswith("data:") else ai.ImageUrl(url)


def _reply(response: ai.ModelResponse) -> Reply:
    text = well_formed("".join(part.content for part in response.parts if isinstance(part, ai.TextPart)))
    thoughts = [part for part in response.parts if isinstance(part, ai.ThinkingPart)]
    calls = tuple(map(_tool_call, response.tool_calls))
    # Signed thoughts go back only where they led to a tool call.
    extra = (
        {"thinking_parts": [asdict(part) for part in thoughts if part.signature]}
        if calls and thoughts
        else {}
    )
    used = response.usage  # it has zero for what the server did not say
    counts = (
        used.cache_read_tokens or None,
        used.cache_write_tokens or None,
        used.output_reasoning_tokens or None,
    )
    finish = response.finish_reason
    return Reply(
        Message("assistant", text or (None if calls else ""), calls, extra=extra),
        "tool_calls" if calls and finish in ("stop", "tool_call") else finish,
        Usage(used.input_tokens, used.output_tokens, *counts) if used.input_tokens else Usage(),
        well_formed("\n".join(part.content for part in thoughts).strip()) or None,
    )


def _tool_call(part: ai.ToolCallPart) -> ToolCall:
    signed = {"id": part.id, "provider_name": part.provider_name, "provider_details": part.provider_details}
    extra = {"signed": signed} if part.id or part.provider_details else {}
    return ToolCall(part.tool_call_id, part.tool_name, part.args_as_json_str(), extra)
