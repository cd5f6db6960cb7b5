"""Whether a call or a script may have done something.

If it was written as text, no result shows it, and a value that the user did not give proves nothing: real calls
are full of accounts, currencies and defaults. So the call of an action counts as run until the chat shows that
it was a draft.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from unlost.chat import ToolCall
from unlost.conduct.tools import function_of, is_write, read_only_hint
from unlost.strategies.history import Exchange
from unlost.strategies.turns.calls import carries_a_write
from unlost.strategies.turns.drafts import was_a_draft
from unlost.strategies.turns.effects import HARMLESS, LIKELY, SURE, chance_of_an_effect
from unlost.strategies.turns.features import action_was_ordered, cannot_run
from unlost.strategies.turns.intents import gives_an_instruction, may_want_an_action
from unlost.strategies.turns.questions import asks_at_once
from unlost.strategies.turns.reading import READ, Reading

Tools = Sequence[dict[str, Any]]

_NAME_DECIDES = 0.05  # a doubt below this
_DEFINES = re.compile(r"\b(?:def|function|class|func|fn|sub|proc|module) \w+ ?[(:{<]")


def has_acted(exchange: Exchange, tools: Tools) -> bool:
    """With a native tool."""
    calls = [call for message in exchange.then for call in message.tool_calls]
    if any(_is_a_write(call, exchange.said.text, tools) for call in calls):
        return True
    return any("function_call" in message.extra for message in exchange.then)


def _is_a_write(call: ToolCall, request: str, tools: Tools) -> bool:
    if is_write(call.name, tools) or carries_a_write(call.arguments):
        return True
    if read_only_hint(function_of(call.name, tools)):
        return False
    # `track_meal` is named like a look-up. But `search_flights` is one, even for a user who wants to book.
    return chance_of_an_effect(function=call.name) > LIKELY and chance_of_an_effect(request, call.name) > SURE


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
    requests = [each.text for each in rest if each.said.asks or gives_an_instruction(each)]
    return all(chance_of_an_effect(text, function) < LIKELY for text in requests)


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
