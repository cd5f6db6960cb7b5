"""What the built-in strategies share: leaving a first turn alone, falling back, and calls of their own."""

import logging
from abc import ABC, abstractmethod
from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from unlost.chat import Event, Model, Reply, Request
from unlost.errors import HarnessError, ModelError
from unlost.strategies.history import History, Messages
from unlost.strategies.turns import Thread, moves
from unlost.strategies.turns.foreign import follow_foreign, is_foreign
from unlost.strategies.turns.helper import Helper
from unlost.strategies.turns.threads import follow

FAILURES = (ModelError, HarnessError)
"""What a strategy recovers from by sending the original request."""

_HELPER_TOKENS = 1000

_log = logging.getLogger("unlost")


class Strategy(ABC):
    name: ClassVar[str]
    # Raise it when the same conversation would be sent otherwise: runs refuse to mix versions.
    version: int | str = 1
    acts_on_first_turn = False

    def __init__(self, model: Model) -> None:
        self.model = model

    async def complete(self, request: Request) -> Reply:
        history = History.of(request.messages)
        if request.context.role == "strategy":  # an outer strategy's own call, which is no conversation
            return await self.model.complete(request)
        if not history.exchanges or (history.is_first_turn and not self.acts_on_first_turn):
            return await self.pass_on(request)
        request = replace(request, messages=tuple(request.messages))  # to `send`, a list would be a change
        if request.context.original is None:
            request = replace(request, context=replace(request.context, original=request.messages))
        return await self.answer(request, history)

    @abstractmethod
    async def answer(self, request: Request, history: History) -> Reply: ...

    def tell(self, request: Request, did: str, *, trouble: bool = False) -> None:
        if observer := request.context.observer:
            observer(Event(self.name, did, trouble))

    async def pass_on(self, request: Request) -> Reply:
        self.tell(request, "unchanged")
        return await self.model.complete(request)

    async def fall_back(self, request: Request) -> Reply:
        self.tell(request, "fell back", trouble=True)
        return await self.model.complete(request)

    async def send(self, request: Request, changed: Request, did: str = "rewrote") -> Reply:
        """Send `changed`, or else the original if the server will not take it."""
        if changed == request:
            return await self.pass_on(request)
        self.tell(request, did)
        try:
            return await self.model.complete(changed)
        except ModelError as error:
            if not is_refusal(error):
                raise
        return await self.fall_back(request)

    async def thread(
        self, request: Request, history: History, helper: Model | None = None, executed: bool | None = None
    ) -> Thread:
        """The request that is still open. A `helper` decides the turns that the turn model is unsure of."""
        if not helper:
            return await follow(history, request.tools, moves.classify, executed)
        helped = Helper(self.helper(request, helper), request.context)
        if is_foreign(history):
            return await follow_foreign(history, request.tools, helped, executed)
        return await follow(history, request.tools, helped.classify, executed)

    def helper(self, request: Request, model: Model | None) -> Model:
        """A model for calls of the strategy's own: `model` if the user named one."""
        return (
            _StrategyHelper(model, request, None)
            if model
            else _StrategyHelper(self.model, request, request.effort)
        )


class Rewriter(Strategy):
    """A strategy that changes the messages and then asks once."""

    did: ClassVar[str] = "rewrote"  # the words of its event

    @abstractmethod
    async def rewrite(self, request: Request, history: History) -> Messages: ...

    async def answer(self, request: Request, history: History) -> Reply:
        try:
            messages = await self.rewrite(request, history)
        except FAILURES:
            return await self.fall_back(request)
        return await self.send(request, replace(request, messages=messages), self.did)


def is_refusal(error: ModelError) -> bool:
    """Any other failure would meet the original request too, and may have come half-way through a stream."""
    return error.fault in ("rejected", "overflow")


def unstreamed(request: Request) -> Request:
    """For a draft, which may never become the reply."""
    return replace(request, context=replace(request.context, sink=None))


class _StrategyHelper(Struct, frozen=True):
    """Is billed to the strategy, never streams, and takes none of the caller's `n`, `stop` or format."""

    model: Model
    original: Request
    effort: str | None

    async def complete(self, request: Request) -> Reply:
        try:
            return await self._complete(request)
        except ModelError as error:
            # The strategy goes on without it, so nothing else names the cause. The server's words stay
            # out, since they may quote the conversation.
            if error.fault == "fatal" and error.status:
                fix = "check the helper's name, the key and the quota"
                _log.warning("unlost: a strategy's own call was refused with %s; %s", error.status, fix)
            raise

    async def _complete(self, request: Request) -> Reply:
        original = self.original
        # Some servers refuse a history of tool calls unless the tools are offered.
        tools = original.tools if any(message.tool_calls for message in request.messages) else ()
        request = replace(
            request,
            tools=tools,
            temperature=0.0,
            max_tokens=max(original.max_tokens or 0, _HELPER_TOKENS),
            seed=original.seed,
            effort=self.effort,
            context=replace(original.context, role="strategy", sink=None),
        )
        if original.max_tokens is not None:
            return await self.model.complete(request)
        # The caller set no limit, and ours is too small for a model that reasons.
        if self.effort in (None, "none"):
            reply = await self.model.complete(request)
            if not (reply.truncated and reply.reasoned):
                return reply
        return await self.model.complete(replace(request, max_tokens=None))
