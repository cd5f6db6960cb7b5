import inspect
from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from unlost.chat import Message, Model, Reply, Request
from unlost.errors import HarnessError, InputError
from unlost.models.structured import BadAnswer, ask_json, object_schema
from unlost.strategies.base import FAILURES, Strategy, unstreamed
from unlost.strategies.cache import StateByStep
from unlost.strategies.history import History, followed_by
from unlost.strategies.rebuild import rebuild
from unlost.text import one_line
from unlost.usercode import loading

PROMPT = """\
Check your last reply against each thing that I said:
{requirements}

Which of them does the reply ignore or contradict? One that I corrected later does not count, and neither \
does one that an earlier reply has dealt with.

Reply in JSON: {{"unmet": [their numbers]}}"""

Validator = Callable[[Sequence[Message], Reply], bool | Awaitable[bool | None] | None]
"""Takes the conversation and the draft, and returns whether the draft will do."""

_SCHEMA = object_schema(unmet={"type": "array", "items": {"type": "integer"}})
_QUOTED = 300  # characters of each requirement; the checker has the whole of it in the conversation


class Verify(Strategy):
    """Check a draft before it goes out. If it fails, answer again from the last reply that passed."""

    name = "verify"
    version = 10
    acts_on_first_turn = True  # its messages stay as they are

    def __init__(
        self,
        model: Model,
        *,
        tries: Annotated[int, Meta(ge=1, le=10)] = 2,
        validators: str = "",
        ask: bool = True,
        helper: Model | None = None,
        executed: bool | None = None,
    ) -> None:
        super().__init__(model)
        self._tries, self._ask, self._helper, self._executed = tries, ask, helper, executed
        self._validators: list[Validator] = [loading.import_object(v) for v in validators.split(",") if v]
        if not all(map(callable, self._validators)):
            raise InputError(f"validators={validators} is wrong; name functions of (messages, reply)")
        if not ask and not validators:
            raise InputError("the strategy verify has nothing to check with; give validators, or drop ask")
        self._owner = (self.name, validators, ask)

    async def answer(self, request: Request, history: History) -> Reply:
        steps = [(each.said, each.answer) for each in history.exchanges]
        draft = await self.model.complete(unstreamed(request))
        try:
            for attempt in range(1, self._tries + 1):
                if await self._passes(request, history, draft):
                    steps[-1] = (steps[-1][0], draft.text)
                    await StateByStep(request.context, self._owner, steps, bool).save(len(steps), True)
                    self.tell(request, "passed" if attempt == 1 else "passed after starting afresh")
                    return draft
                # An agent's tools have run, so its reply must stand.
                if attempt < self._tries and not draft.actions:
                    good, _ = await StateByStep(request.context, self._owner, steps[:-1], bool).latest()
                    # A checkpoint that has not helped once is not trusted again.
                    fresh = await self._restarted(request, history, good if attempt == 1 else 0, attempt)
                    draft = await self.model.complete(fresh)
        except FAILURES:
            # The first draft is the answer to the original request, and a later one is no worse.
            self.tell(request, "could not check", trouble=True)
            return draft
        self.tell(request, "still fails", trouble=True)
        return draft

    async def _restarted(self, request: Request, history: History, good: int, attempt: int) -> Request:
        messages = request.messages
        if not history.is_first_turn:
            thread = await self.thread(request, history, executed=self._executed)
            unchecked = {index for index in thread.guesses if index >= good}
            messages = rebuild(history, thread._replace(guesses=unchecked))
        seed = None if request.seed is None else (request.seed + 7919 * attempt) % 2**31
        return replace(unstreamed(request), messages=messages, seed=seed)

    async def _passes(self, request: Request, history: History, draft: Reply) -> bool:
        for validator in self._validators:
            if not await _validates(validator, request.messages, draft):
                return False
        # A tool call is a step on the way, which need not meet every requirement.
        if not self._ask or draft.message.tool_calls:
            return True
        if not draft.text.strip():
            return False
        said = [one_line(exchange.said.text, _QUOTED) for exchange in history.exchanges]
        listed = "\n".join(f"{number}. {text}" for number, text in enumerate(said, 1))
        shown = (*request.messages, Message("assistant", draft.text))
        question = followed_by(shown, PROMPT.format(requirements=listed))
        helper = self.helper(request, self._helper)
        return await ask_json(helper, question, _SCHEMA, lambda answer: _all_met(answer, len(said)))


async def _validates(validator: Validator, messages: Sequence[Message], draft: Reply) -> bool:
    try:
        verdict = validator(messages, draft)
        verdict = await verdict if inspect.isawaitable(verdict) else verdict
    except (AssertionError, ValueError):  # as `json.loads` and pydantic say no
        return False
    except Exception as error:
        raise HarnessError(f"a validator raised {type(error).__name__}") from error
    return verdict is None or bool(verdict)


def _all_met(answer: dict[str, Any], requirements: int) -> bool:
    unmet = answer.get("unmet")
    if not isinstance(unmet, list) or not all(type(n) is int and 1 <= n <= requirements for n in unmet):
        raise BadAnswer(f'"unmet" must be a list of numbers from 1 to {requirements}')
    return not unmet
