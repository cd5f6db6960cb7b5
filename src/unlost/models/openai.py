"""OpenAI's chat completions protocol, which most servers speak."""

import json
import re
from typing import Any

from msgspec.structs import replace

from unlost.chat import Message, Reply, Request, Usage
from unlost.errors import ModelError
from unlost.models import services
from unlost.models.http import Client
from unlost.models.provider import ModelOptions, Provider
from unlost.models.spec import Spec

_OTHER_TOKEN_FIELD = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_DROPPABLE = ("temperature", "seed", "reasoning_effort")
_UNSUPPORTED = re.compile(
    r"support|unrecogni[sz]ed|unknown|unexpected|not (?:permitted|allowed)|extra|instead", re.I
)
_FORMATS = ("json_schema", "json_object", "prompt")  # best first


class OpenAI(Provider):
    """Learns what its server refuses, and remembers it for the rest of the run."""

    def __init__(self, spec: Spec, options: ModelOptions) -> None:
        super().__init__(spec, options)
        self._client: Client | None = None
        self._token_field = "max_tokens"
        self._dropped: set[str] = set()
        self._format = 0

    @property
    def endpoint(self) -> str:
        return services.address(self.spec)

    async def open(self) -> None:
        service = services.SERVICES[self.spec.provider]
        if self.endpoint == service.url:
            self._token_field = service.token_field
        await self.connect(self.endpoint, services.key_for(self.spec))

    async def connect(self, url: str, key: str) -> None:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._client = Client(self.spec.text, url, headers, [key], self.options.timeout)
        await self._client.open()

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    async def send(self, request: Request) -> Reply:
        assert self._client, "open() comes first"
        refused: list[dict[str, Any]] = []
        while True:
            body = self.body(request)
            try:
                reply = await self._client.post("/chat/completions", body, _read_reply)
            except ModelError as error:
                refused.append(body)
                if error.fault == "rejected":
                    self._adapt(body, error.body)
                    if self.body(request) not in refused:
                        continue
                raise
            return replace(reply, notes=self._notes(request, body)) if self._dropped else reply

    def body(self, request: Request) -> dict[str, Any]:
        messages = [message.to_dict() for message in request.messages]
        body: dict[str, Any] = {"model": self.spec.name, "messages": messages, **request.extra}
        for name, value in self._settings(request).items():
            if value is not None and name not in self._dropped:
                body[name] = value
        if request.schema:
            self._ask_for_json(body, request.schema)
        return body

    def _settings(self, request: Request) -> dict[str, Any]:
        return {
            "tools": request.tools or None,
            self._token_field: request.max_tokens,
            "temperature": request.temperature,
            "seed": request.seed,
            "reasoning_effort": request.effort,
        }

    def _ask_for_json(self, body: dict[str, Any], schema: dict[str, Any]) -> None:
        form = _FORMATS[self._format]
        if form == "json_schema":
            body["response_format"] = {
                "type": form,
                form: {"name": "answer", "strict": True, "schema": schema},
            }
            return
        if form == "json_object":
            body["response_format"] = {"type": form}
        last = body["messages"][-1]
        wish = f"\n\nReply with one JSON object that fits this schema: {json.dumps(schema)}"
        last["content"] += wish if isinstance(last["content"], str) else [{"type": "text", "text": wish}]

    def _adapt(self, body: dict[str, Any], complaint: str) -> None:
        """Go by what was sent, not by what is known now: many calls meet the same refusal at once."""
        for field, other in _OTHER_TOKEN_FIELD.items():
            if field in body and field in complaint and _UNSUPPORTED.search(complaint):
                self._token_field = other
                return
        sent_format = body.get("response_format", {}).get("type")
        if sent_format in _FORMATS and re.search(
            r"response_format|json.(?:schema|object|mode)", complaint, re.I
        ):
            self._format = max(self._format, _FORMATS.index(sent_format) + 1)
            return
        # Some servers quote the whole request back, so take only the first parameter that is named.
        named = [
            name
            for name in _DROPPABLE
            if name in body and re.search(rf"\b{name}\b(?!\\?[\"']:)", complaint, re.I)
        ]
        self._dropped.update(named[:1])

    def _notes(self, request: Request, body: dict[str, Any]) -> tuple[str, ...]:
        asked = self._settings(request)
        lost = [name for name in _DROPPABLE if asked[name] is not None and name not in body]
        return tuple(f"the server refused {name}, so its own default was used" for name in lost)


def _read_reply(data: dict[str, Any]) -> Reply:
    choice = data["choices"][0]
    if data.get("error") or choice.get("error") or choice.get("finish_reason") == "error":
        raise ValueError("the reply broke off")
    fields = {**choice["message"], "role": "assistant"}
    thoughts = [fields.pop("reasoning_content", None), fields.pop("reasoning", None)]
    content = fields.get("content")
    if isinstance(content, list):
        parts = [{"type": "text", "text": part} if isinstance(part, str) else part for part in content]
        thoughts += [_thinking(part) for part in parts if part.get("type") == "thinking"]
        fields["content"] = [part for part in parts if part.get("type") != "thinking"]
    elif content is None:
        fields["content"] = fields.pop("refusal", None)
    elif not isinstance(content, str):
        raise TypeError("the content is not text")
    return Reply(
        Message.from_dict(fields),
        choice.get("finish_reason"),
        _read_usage(data.get("usage") or {}),
        next((thought for thought in thoughts if thought and isinstance(thought, str)), None),
        extra={key: value for key, value in data.items() if key not in ("choices", "usage")},
    )


def _thinking(part: dict[str, Any]) -> str:
    thought = part.get("thinking") or ""
    return thought if isinstance(thought, str) else Message("assistant", thought).text


def _read_usage(usage: dict[str, Any]) -> Usage:
    read, written = usage.get("prompt_tokens_details") or {}, usage.get("completion_tokens_details") or {}
    counts = (
        usage.get("prompt_tokens"),
        usage.get("completion_tokens"),
        read.get("cached_tokens"),
        read.get("cache_write_tokens"),
        written.get("reasoning_tokens"),
    )
    return Usage(*[number if type(number) is int and number >= 0 else None for number in counts])
