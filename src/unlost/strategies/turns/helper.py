"""A model decides the turns that the turn model is unsure of, which includes all that are not in English."""

from collections.abc import Sequence

from msgspec import Struct

from unlost.chat import Context, Model
from unlost.strategies.cache import StateByStep
from unlost.strategies.turns.guesses import can_go
from unlost.strategies.turns.model import trained
from unlost.strategies.turns.moves import Verdict, is_english, move_of
from unlost.strategies.turns.opinions import Opinion, ask, question_about
from unlost.strategies.turns.reading import Reading
from unlost.strategies.turns.replies import ATTEMPTS

_MOST_CALLS = 10  # for one request; with an empty cache, older turns keep the turn model's verdict


class HelpedClassifier(Struct):
    """Serves one request."""

    helper: Model
    context: Context
    calls: int = 0

    async def __call__(self, earlier: Sequence[Reading], turn: Reading) -> Verdict:
        verdict = move_of(earlier, turn)
        if verdict.sure:
            return verdict
        question = question_about([each.text for each in earlier], earlier[-1].reply, turn.text)
        state = StateByStep(self.context, "turn", [question], Opinion)
        _, opinion = await state.latest()
        if opinion is None:
            if self.calls == _MOST_CALLS:
                return verdict
            self.calls += 1
            opinion = await ask(self.helper, question)
            await state.save(1, opinion)
        return _verdict(opinion, earlier, turn)


def _verdict(opinion: Opinion, earlier: Sequence[Reading], turn: Reading) -> Verdict:
    is_a_guess = opinion.reply == "guess"
    if opinion.reply in ("done", "refusal") or opinion.message == "unrelated":
        return Verdict("new", True)
    if opinion.message == "feedback":
        return Verdict("reacts", True)
    if is_english(earlier, turn, trained()):
        return Verdict("replaces" if is_a_guess and can_go(earlier, turn) else "adds", True)
    # No other check can see a "done" that the helper took for an answer.
    if not is_a_guess:
        return Verdict("new", True)
    return Verdict("replaces" if earlier[-1].form in ATTEMPTS else "adds", True, foreign=True)
