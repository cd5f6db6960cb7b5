"""A model decides the turns that the turn model is unsure of."""

from collections.abc import Sequence

from msgspec import Struct

from unlost.chat import Context, Model
from unlost.strategies.cache import StateByStep
from unlost.strategies.turns.guesses import can_go
from unlost.strategies.turns.model import trained
from unlost.strategies.turns.moves import Verdict, is_english, move_of
from unlost.strategies.turns.opinions import Opinion, ask, question_about
from unlost.strategies.turns.reading import Reading

_MOST_CALLS = 10  # for one request


class Helper(Struct):
    """Serves one request."""

    model: Model
    context: Context
    calls: int = 0

    async def opinion(self, earlier: Sequence[Reading], turn: Reading) -> Opinion | None:
        """None if it is not in the cache, and the request has had all its calls."""
        question = question_about([each.text for each in earlier], earlier[-1].reply, turn.text)
        state = StateByStep(self.context, "turn", [question], Opinion)
        _, opinion = await state.latest()
        if opinion is None and self.calls < _MOST_CALLS:
            self.calls += 1
            opinion = await ask(self.model, question)
            await state.save(1, opinion)
        return opinion

    async def classify(self, earlier: Sequence[Reading], turn: Reading) -> Verdict:
        """For a chat that ends in English. A step in another language keeps the turn model's verdict."""
        verdict = move_of(earlier, turn)
        if verdict.sure or not is_english(earlier, turn, trained()):
            return verdict
        if (opinion := await self.opinion(earlier, turn)) is None:
            return verdict
        if opinion.reply in ("done", "refusal"):
            return Verdict("settled", True)
        if opinion.message != "details":
            return Verdict("reacts" if opinion.message == "feedback" else "new", True)
        return Verdict("replaces" if opinion.reply == "guess" and can_go(earlier, turn) else "adds", True)
