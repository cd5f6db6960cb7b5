"""Find the open request of a chat that is not in English.

Nothing but a helper can see a "done" there. So it reads every step, and the walk stops at the first that is
anything but details after a guess.
"""

import re

from unlost.strategies.history import History
from unlost.strategies.turns import limits
from unlost.strategies.turns.actions import Tools, has_acted
from unlost.strategies.turns.features import window
from unlost.strategies.turns.helper import Helper
from unlost.strategies.turns.model import trained
from unlost.strategies.turns.moves import is_english
from unlost.strategies.turns.opinions import Opinion
from unlost.strategies.turns.reading import READ, Reading
from unlost.strategies.turns.replies import CODE
from unlost.strategies.turns.threads import MOST_TURNS, Thread, can_be_joined, readings_of

_GOES_ON = Opinion("guess", "details")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]")  # Thai, Lao, Japanese, Chinese
_LONGEST_UNSPACED_LABEL = 10  # characters


def is_foreign(history: History) -> bool:
    *earlier, turn = readings_of(history)
    return bool(earlier) and not is_english(earlier, turn, trained())


async def follow_foreign(history: History, tools: Tools, helper: Helper, executed: bool | None) -> Thread:
    turns = readings_of(history, executed)
    newest = len(turns) - 1
    thread, alone = Thread([newest], set(), set(), foreign=True), Thread([newest], set(), set())
    if limits.set_up_of(history, tools) != "ordinary":
        return alone
    for at in range(newest, max(newest - MOST_TURNS, 0), -1):
        before, turn, earlier = turns[at - 1], turns[at], window(turns, at)
        if has_acted(before.exchange, tools):
            break
        if limits.is_output(before, turn.text):
            return alone
        if limits.is_done_or_refused(earlier, [turn]) or _is_a_label(before):
            break
        can_go = not before.exchange.then or _is_an_attempt(before)
        # Without tools, words may be the only sign of an action, and helpers miss some.
        if not (can_go or tools):
            break
        if before.exchange.then and await helper.opinion(earlier, turn) != _GOES_ON:
            break
        if can_go and can_be_joined(before, turn):
            thread.guesses.add(at - 1)
        thread.turns.insert(0, at - 1)
    return thread


def _is_a_label(turn: Reading) -> bool:
    """In a language without spaces, a whole sentence passes for a word or two."""
    return turn.form == "label" and len(_UNSPACED.findall(turn.reply[:READ])) <= _LONGEST_UNSPACED_LABEL


def _is_an_attempt(turn: Reading) -> bool:
    """A short reply with a number in it may be an offer, so a sum must show its working."""
    return turn.form in CODE or (turn.form == "figure" and "=" in turn.reply)
