import math
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from unlost.chat import Model, Reply, Request
from unlost.errors import InputError, ModelError
from unlost.strategies.base import Strategy, is_refusal, unstreamed
from unlost.strategies.cache import StateByStep
from unlost.strategies.history import History, flatten
from unlost.strategies.rebuild import rebuild

_ALTERNATIVES = 20  # the most that OpenAI gives for a token


class _State(Struct):
    """As it was after a reply."""

    restart: int = 0  # how many exchanges the last fresh start took in
    entropy: float | None = None


class Reset(Strategy):
    """Restart from a consolidated prompt: every few turns, or when the reply's entropy jumps."""

    name = "reset"
    version = 10
    acts_on_first_turn = True  # only to learn its entropy

    def __init__(
        self,
        model: Model,
        *,
        every: Annotated[int, Meta(ge=1)] | None = None,
        entropy: Annotated[float, Meta(ge=0, le=100)] | None = None,
        executed: bool | None = None,
    ) -> None:
        if every and entropy is not None:
            raise InputError("the strategy reset takes every or entropy; leave one out")
        super().__init__(model)
        self._every, self._jump, self._executed = every or 3, entropy, executed

    async def answer(self, request: Request, history: History) -> Reply:
        if self._jump is not None:
            return await self._by_entropy(request, history, self._jump)
        turns = len(history.exchanges)
        return await self.send(request, await self._restarted(request, history, turns - turns % self._every))

    async def _by_entropy(self, request: Request, history: History, jump: float) -> Reply:
        states = StateByStep(request.context, (self.name, jump), request.messages, _State)
        # The state for this very request is of an earlier try at it, and says nothing of the turn before.
        state = (await states.latest(before=len(request.messages)))[1] or _State()
        try:
            reply = await self._measured(await self._restarted(request, history, state.restart))
            entropy, did = mean_entropy(reply), "rewrote" if state.restart else "unchanged"
            if entropy is not None and state.entropy is not None and entropy - state.entropy > jump:
                turns = len(history.exchanges)
                fresh = await self._restarted(request, history, turns)
                # An agent's tools have run, so its reply must stand.
                if fresh != await self._restarted(request, history, state.restart) and not reply.actions:
                    reply, state.restart, did = await self._measured(fresh), turns, "started afresh"
        except ModelError as error:
            if not is_refusal(error):
                raise
            return await self.fall_back(request)
        await states.save(len(request.messages), _State(state.restart, mean_entropy(reply)))
        blind = entropy is None and not reply.message.tool_calls and bool(reply.text)
        self.tell(request, "got no log probabilities" if blind else did, trouble=blind)
        return reply

    async def _restarted(self, request: Request, history: History, turns: int) -> Request:
        """The first `turns` exchanges consolidated, and the later ones as they were."""
        if turns < 2 or history.is_first_turn:
            return request
        early = History(history.opening, history.exchanges[:turns])
        rebuilt = rebuild(early, await self.thread(request, early, executed=self._executed))
        return replace(request, messages=(*rebuilt, *flatten(history.exchanges[turns:])))

    async def _measured(self, request: Request) -> Reply:
        extra = {"top_logprobs": _ALTERNATIVES, **request.extra, "logprobs": True}
        return await self.model.complete(replace(unstreamed(request), extra=extra))


def mean_entropy(reply: Reply) -> float | None:
    """In nats per token, over the likeliest alternatives that the server named. None if it named none."""
    try:
        each = [_entropy(token["top_logprobs"]) for token in reply.extra["logprobs"]["content"]]
    except (KeyError, TypeError, ZeroDivisionError):
        return None
    return sum(each) / len(each) if each else None


def _entropy(alternatives: list[dict[str, Any]]) -> float:
    weights = [math.exp(min(each["logprob"], 0)) for each in alternatives if each["logprob"] is not None]
    scale = 1 / sum(weights)
    return -sum(share * math.log(share) for weight in weights if (share := weight * scale))
