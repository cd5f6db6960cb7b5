"""A model decides the turns that the turn model is unsure of, which includes all that are not in English."""

from collections.abc import Sequence
from typing import Any, cast

from msgspec import Struct

from unlost.chat import Context, Model
from unlost.models.structured import BadAnswer, ask_json, object_schema
from unlost.strategies.cache import StateByStep
from unlost.strategies.turns.guesses import can_go
from unlost.strategies.turns.model import trained
from unlost.strategies.turns.moves import Move, Verdict, is_english, move_of
from unlost.strategies.turns.reading import Reading
from unlost.strategies.turns.replies import ATTEMPTS

PROMPT = """\
Here is part of a chat, in any language.

<earlier_user_messages>
{earlier}
</earlier_user_messages>
<assistant_reply>
{reply}
</assistant_reply>
<new_user_message>
{turn}
</new_user_message>

What does the new message do?
- "new": it makes a request of its own. Say this too if the reply refused, or said that it had done something.
- "reacts": it is about the reply. It edits it, picks from it, accepts it, disputes it or asks about it.
- "adds": it gives more of the same request, and is easier to understand with the reply.
- "replaces": it gives more of the same request, and the reply was a guess that can be deleted with no loss.

Reply in JSON: {{"move": "..."}}"""

_MOVES = ("new", "reacts", "adds", "replaces")
_SCHEMA = object_schema(move={"type": "string", "enum": list(_MOVES)})
_SHOWN = 600  # characters at each end of a message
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
        said = "\n".join([_ends(each.text) for each in earlier])
        prompt = PROMPT.format(earlier=said, reply=_ends(earlier[-1].reply), turn=_ends(turn.text))
        state = StateByStep(self.context, "turn", [prompt], str)
        _, move = await state.latest()
        if move not in _MOVES:
            if self.calls == _MOST_CALLS:
                return verdict
            self.calls += 1
            move = await ask_json(self.helper, prompt, _SCHEMA, _move)
            await state.save(1, move)
        if move == "replaces" and not _may_drop(earlier, turn):
            move = "adds"
        return Verdict(cast(Move, move), True)


def _may_drop(earlier: Sequence[Reading], turn: Reading) -> bool:
    """The finer checks know only English, but in any language only an attempt can go."""
    return can_go(earlier, turn) if is_english(earlier, turn, trained()) else earlier[-1].form in ATTEMPTS


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _SHOWN else f"{text[:_SHOWN]} [...] {text[-_SHOWN:]}"


def _move(answer: dict[str, Any]) -> str:
    if answer.get("move") not in _MOVES:
        raise BadAnswer(f'"move" must be one of {", ".join(_MOVES)}')
    return str(answer["move"])
