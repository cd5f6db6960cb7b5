"""Whether a call or a script may have done something.

If it was written as text, no result shows it. A value that the user did not give proves nothing: real calls
are full of accounts, currencies and defaults. So the call of an action counts as run until the chat shows
that it was a draft.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from unlost.chat import Message, ToolCall
from unlost.conduct.tools import function_of, is_write, read_only_hint
from unlost.strategies.history import Exchange, listed_parts
from unlost.strategies.turns.calls import LONGEST, carries_a_write
from unlost.strategies.turns.drafts import was_a_draft
from unlost.strategies.turns.effects import LIKELY, SURE, SURELY_HARMLESS, chance_of_an_effect
from unlost.strategies.turns.features import cannot_run
from unlost.strategies.turns.intents import (
    gives_an_instruction,
    is_an_inquiry,
    is_worded_as_an_inquiry,
    may_want_an_action,
)
from unlost.strategies.turns.questions import asks_at_once
from unlost.strategies.turns.reading import READ, Reading

Tools = Sequence[dict[str, Any]]

_DEFINES = re.compile(r"\b(?:def|function|class|func|fn|sub|proc|module) \w+ ?[(:{<]")


def has_acted(exchange: Exchange, tools: Tools) -> bool:
    """With a native tool."""
    calls = [call for message in exchange.then for call in (*message.tool_calls, *_calls_in_parts(message))]
    if any(_is_a_write(call, exchange.said.text, tools) for call in calls):
        return True
    return any("function_call" in message.extra for message in exchange.then)


def _calls_in_parts(message: Message) -> list[ToolCall]:
    """Those of MCP servers and built-in tools. One with no name, such as `shell_call`, goes by its type."""
    return [
        ToolCall("", str(part.get("name") or part["type"]), str(part.get("arguments") or part.get("input")))
        for part in listed_parts(message)
        if str(part.get("type")).endswith(("_call", "tool_use"))
    ]


def _is_a_write(call: ToolCall, request: str, tools: Tools) -> bool:
    if is_write(call.name, tools) or carries_a_write(call.arguments):
        return True
    if read_only_hint(function_of(call.name, tools)):
        return False
    # `track_meal` is named like a look-up. But `search_flights` is one, even for a user who wants to book.
    return chance_of_an_effect(function=call.name) > LIKELY and chance_of_an_effect(request, call.name) > SURE


def changes_nothing(earlier: Sequence[Reading]) -> bool:
    """Whether the last reply is code that nothing runs, or a call of look-ups and calculations alone."""
    call = earlier[-1]
    if call.is_never_run:
        return True
    if not call.functions or len(call.reply) > LONGEST:  # what was not read may be anything
        return False
    request = _request_behind(earlier)
    return all(_is_harmless(name, request) for name in call.functions)


def _is_harmless(function: str, request: Sequence[Reading]) -> bool:
    by_name = chance_of_an_effect(function=function)
    if by_name < SURELY_HARMLESS and not is_write(function):
        return True  # whatever the user is after in the end
    opening = request[0]
    # Only a user who asks to be told something can clear a name that sounds like an action.
    if by_name > (SURE if is_worded_as_an_inquiry(opening.said) else LIKELY):
        return False
    if opening.said.orders_an_action or not is_an_inquiry(opening, function):
        return False
    return not any(_turns_to_an_action(turn, before, function) for before, turn in pairwise(request))


def _turns_to_an_action(turn: Reading, before: Reading, function: str) -> bool:
    """One function may both read a setting and change it. To change it takes an argument that it lacked."""
    if not (turn.said.asks or gives_an_instruction(turn)):
        return False
    has_more = function not in before.functions or len(turn.values) > len(before.values)
    return has_more and chance_of_an_effect(turn.text, function) > LIKELY


def _request_behind(earlier: Sequence[Reading]) -> Sequence[Reading]:
    """The turns since the model last did anything but ask for facts, or call the same functions."""
    for start in range(len(earlier) - 1, 0, -1):
        before = earlier[start - 1]
        asks = before.form == "lacks" or (before.form == "question" and asks_at_once(before.reply))
        if not asks and not earlier[-1].functions <= before.functions:
            return earlier[start:]
    return earlier


def may_have_run(earlier: Sequence[Reading], later: Sequence[Reading]) -> bool:
    """Of the call that ends `earlier`. The replies since are evidence too."""
    return not (changes_nothing(earlier) or cannot_run(earlier[-1]) or was_a_draft(earlier, later))


def is_a_script_that_ran(earlier: Sequence[Reading]) -> bool:
    """Code that defines nothing, for a user who asked for no code, is how an agent acts."""
    is_a_script = not _DEFINES.search(earlier[-1].reply[: 2 * READ])
    return is_a_script and not earlier[-1].is_never_run and may_want_an_action(earlier)
