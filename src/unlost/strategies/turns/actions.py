"""Whether a call or a script that was written as text may have done something.

No result shows it, and a value that the user did not give proves nothing: real calls are full of accounts,
currencies and defaults. So the call of an action counts as run until the chat shows that it was a draft.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

from unlost.strategies.turns.drafts import was_a_draft
from unlost.strategies.turns.effects import HARMLESS, LIKELY, chance_of_an_effect
from unlost.strategies.turns.features import action_was_ordered, cannot_run
from unlost.strategies.turns.intents import may_want_an_action
from unlost.strategies.turns.questions import asks_at_once
from unlost.strategies.turns.reading import READ, Reading

_NAME_DECIDES = 0.05  # a doubt below this
_DEFINES = re.compile(r"\b(?:def|function|class|func|fn|sub|proc|module) \w+ ?[(:{<]")


def changes_nothing(earlier: Sequence[Reading]) -> bool:
    """Whether the last reply is a call, and of look-ups and calculations alone."""
    functions = earlier[-1].functions
    return bool(functions) and all(_is_harmless(name, earlier) for name in functions)


def _is_harmless(function: str, earlier: Sequence[Reading]) -> bool:
    by_name = chance_of_an_effect(function=function)
    if min(by_name, 1 - by_name) < _NAME_DECIDES:
        return by_name < LIKELY
    opening, *rest = request = _request_behind(earlier)
    if action_was_ordered(request) or chance_of_an_effect(opening.text, function) >= HARMLESS:
        return False
    # One function may both read a setting and change it.
    return all(chance_of_an_effect(each.text, function) < LIKELY for each in rest if each.said.asks)


def _request_behind(earlier: Sequence[Reading]) -> Sequence[Reading]:
    """The turns since the model last did anything but ask for facts, or call the same functions."""
    subjects = earlier[-1].subjects

    def leaves_it_open(turn: Reading) -> bool:
        asks = turn.form == "lacks" or (turn.form == "question" and asks_at_once(turn.reply))
        return asks or subjects <= turn.subjects

    return earlier[-1 - len(list(takewhile(leaves_it_open, reversed(earlier[:-1])))) :]


def may_have_run(earlier: Sequence[Reading], later: Sequence[Reading]) -> bool:
    """Of the call that ends `earlier`. The replies since are evidence too."""
    return not (changes_nothing(earlier) or cannot_run(earlier[-1]) or was_a_draft(earlier, later))


def is_a_script_that_ran(earlier: Sequence[Reading]) -> bool:
    """Code that defines nothing, for a user who asked for no code, is how an agent acts."""
    is_a_script = not _DEFINES.search(earlier[-1].reply[: 2 * READ])
    return is_a_script and may_want_an_action(earlier)
