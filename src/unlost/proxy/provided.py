"""An upstream named by a model spec: relayed where it speaks the client's protocol, or else translated."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from functools import partial

from msgspec.structs import replace

from unlost.chat import Reply, Request
from unlost.errors import InputError
from unlost.models import services
from unlost.models.anthropic import Anthropic
from unlost.models.local import Local
from unlost.models.openai import OpenAI, OpenAIResponses
from unlost.models.provider import Provider
from unlost.models.refusals import Refused
from unlost.proxy import relay, translate
from unlost.proxy.answers import Headers, ProxyError
from unlost.proxy.exchange import Incoming, ProxyExchange, exchange_of, with_context
from unlost.proxy.remote import Remote
from unlost.wire import CHAT, MESSAGES, RESPONSES
from unlost.wire.messages import VERSION

_PASSED_ON = ("Anthropic-Version", "Anthropic-Beta", "OpenAI-Beta", "Idempotency-Key")


class SpecUpstream:
    """It calls with the operator's key, whatever the client's key and model are."""

    def __init__(self, provider: Provider, call: Callable[[Request], Awaitable[Reply]] | None = None) -> None:
        """`call` replaces the provider's `complete`, for a caller that does its own retries and accounts."""
        self._provider, self._call = provider, call or provider.complete
        self._paths: tuple[str, ...] = ()
        self._remote: Remote | None = None
        self._access = services.Access()

    def open(self) -> None:
        """After the provider is open."""
        provider, spec = self._provider, self._provider.spec
        if provider.holds_history:
            raise InputError(f"{spec.text} holds its own history; put the proxy between it and its model")
        if isinstance(provider, Local) and not provider.parses_calls:
            url, self._access = provider.engine.address, services.bearer(provider.engine.key)
        elif isinstance(provider, OpenAI | Anthropic) and spec.provider in services.SERVICES:
            url, self._access = provider.endpoint, services.access(spec)
        else:
            return
        # llama.cpp has the other paths too, but the official clients cannot read all that they send.
        self._paths = (MESSAGES.path,) if isinstance(provider, Anthropic) else (CHAT.path,)
        if spec.provider == "azure" or services.same_server(url, services.SERVICES["openai"].url):
            self._paths += (RESPONSES.path,)
        elif isinstance(provider, OpenAIResponses):
            self._paths = (RESPONSES.path,)
        self._remote = Remote(url, provider.options.timeout, self._access.key)

    async def close(self) -> None:
        if self._remote:
            await self._remote.close()

    async def complete(self, request: Request) -> Reply:
        request = with_context(request)
        exchange, provider = exchange_of(request), self._provider
        if isinstance(provider, Local) and request.tools and not provider.takes_tools:
            message = f"the chat template of {provider.spec.text} has no place for tools; serve another model"
            raise ProxyError(400, "unsupported", message)  # llama.cpp would answer without showing them
        return await exchange.call(request, provider.spec.name, partial(self._send, exchange, request))

    async def _send(self, exchange: ProxyExchange, request: Request) -> Reply:
        provider = self._provider
        if request.context.role != "strategy":
            if (path := exchange.codec.path) in self._paths:
                name = provider.model_name if isinstance(provider, OpenAI) else provider.spec.name
                return await relay.answer(exchange, request, name, partial(self._post, path))
            translate.check(exchange, request)
        return await self._translated(exchange, request)

    async def _translated(self, exchange: ProxyExchange, request: Request) -> Reply:
        provider, sink = self._provider, exchange.sink_for(request)
        messages = tuple(map(translate.portable, request.messages))
        context = replace(request.context, sink=None)
        if not isinstance(provider, OpenAI):
            return await self._call(replace(request, messages=messages, extra={}, context=context))
        messages = await translate.with_signatures(exchange, messages, context)
        request = replace(request, messages=messages, extra=translate.chat_settings(request), context=context)

        async def stream(request: Request, refused: Refused) -> Reply:
            assert sink
            if provider.needs_responses(request, refused):
                return await provider.call(request, refused)
            body, post = provider.chat_body(request, refused), partial(self._post, CHAT.path)
            return await translate.stream(exchange, context, body, post, sink)

        if sink and self._remote:
            return await provider.adapt(request, stream)
        reply = await self._call(request)
        await translate.save_signatures(exchange, reply, context)
        return reply

    def _post(self, path: str, given: Headers, payload: bytes) -> AbstractAsyncContextManager[Incoming]:
        assert self._remote
        headers = {"Content-Type": "application/json"}
        if path == MESSAGES.path:
            headers["Anthropic-Version"] = VERSION
        headers |= {name: given[name] for name in _PASSED_ON if name in given} | self._access.headers
        return self._remote.send("POST", path, headers, payload)
