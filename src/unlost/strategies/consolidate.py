from collections.abc import Sequence

from msgspec.structs import replace

from unlost.chat import Model, Reply, Request
from unlost.strategies.base import FAILURES, Strategy
from unlost.strategies.history import History
from unlost.strategies.rebuild import Form, rebuild, what_was_done, worded


class Consolidate(Strategy):
    """End on the user's whole request: drop the replies that were surely guesses, or else restate it."""

    name = "consolidate"
    version = 10

    def __init__(
        self, model: Model, *, form: Form = "prose", helper: Model | None = None, executed: bool | None = None
    ) -> None:
        super().__init__(model)
        self._form, self._helper, self._executed = form, helper, executed

    async def answer(self, request: Request, history: History) -> Reply:
        def wording(run: Sequence[int]) -> str:
            return worded([history.exchanges[index].said.text for index in run], self._form)

        try:
            thread = await self.thread(request, history, self._helper, self._executed)
        except FAILURES:
            return await self.fall_back(request)
        changed = replace(request, messages=rebuild(history, thread, wording))
        return await self.send(request, changed, what_was_done(thread))
