"""Whether the user asked for something to be done, and whether a call written as text may have done it.

No result shows it, and a value that the user did not give proves nothing: real calls are full of accounts,
currencies and defaults. So the call of an action counts as run until the chat shows that it was a draft.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from unlost.conduct.tools import is_named_for_a_write, is_write
from unlost.strategies.turns.features import action_was_ordered, cannot_run
from unlost.strategies.turns.reading import READ, Reading, Said, read
from unlost.strategies.turns.revisions import carries_on, keeps_a_given_value, sequel

# Fewer verbs than `is_write` lets pass: a call of `respond` or `classify` is itself an answer.
_LOOK_UP = re.compile(r"(?:^|_)(?:get|find|search|look|fetch|retrieve|check|calculate|compute|estimate)")
# There is no end to the verbs of action, so it is those of inquiry that are listed.
_INQUIRES = re.compile(
    r"(?:what|which|who|where|when|how(?! (?:do|can|to)\b)|(?:tell|show) me(?! when)|pull up|add up"
    r"|(?:work|figure) out|(?:get|check) (?:the|some)|find|search|look|calculate|compute|estimate|determine"
    r"|solve|explain|describe|suggest|predict|forecast|compare)\b"
)
_CLAUSE_END = re.compile(r"[.?!] | and ")


def inquires(said: Said) -> bool:
    """Whether it asks to be told something, which does no harm if it is asked twice."""
    start = said.tokens.index(said.opener) if said.opener else 0
    return bool(_INQUIRES.match(" ".join(said.tokens[start : start + 3])))


def gives_an_instruction(turn: Reading) -> bool:
    """To do something, such as "Dim the lights", rather than to find something out."""
    return turn.said.orders_an_action or _has_an_imperative(turn.text[:READ])


@lru_cache(maxsize=4096)  # each turn is looked at again for every later one
def _has_an_imperative(text: str) -> bool:
    clauses = map(read, _CLAUSE_END.split(text))
    return any(each.is_imperative and is_write(each.opener) and not inquires(each) for each in clauses)


def changes_nothing(earlier: Sequence[Reading]) -> bool:
    """Whether the last reply is a call, and of look-ups alone."""
    names = earlier[-1].subjects if earlier[-1].form == "call" else ()
    return bool(names) and all(_names_a_look_up(name) or _answers_an_inquiry(name, earlier) for name in names)


def may_have_run(earlier: Sequence[Reading], turn: Reading) -> bool:
    """Of the call that ends `earlier`. The reply to `turn`, if it has one yet, is evidence too."""
    last = earlier[-1]
    if changes_nothing(earlier) or cannot_run(last):
        return False
    if not any(map(_names_an_action, last.subjects)) and not any(map(gives_an_instruction, earlier)):
        return False  # such as `factorial`, in answer to a question
    chat, is_ordered = [*earlier, turn], action_was_ordered(earlier)
    return not any(_is_redrafted(chat[:end], is_ordered) for end in range(2, len(chat) + 1))


def _names_a_look_up(function: str) -> bool:
    return bool(_LOOK_UP.search(function)) and not is_write(function)


def _names_an_action(function: str) -> bool:
    return is_named_for_a_write(function) or read(function.replace("_", " ") + " it").orders_an_action


def _answers_an_inquiry(function: str, earlier: Sequence[Reading]) -> bool:
    """As `tide_height` does "What is the tide?". Nobody spoke of the `hire` in `hire_plumber`."""
    opening = earlier[0].said
    is_asked_about = not opening.stems.isdisjoint(read(function.partition("_")[0]).stems)
    if not is_asked_about or not inquires(opening) or gives_an_instruction(earlier[0]):
        return False
    return not _names_an_action(function) and not action_was_ordered(earlier)


def _is_redrafted(chat: Sequence[Reading], is_ordered: bool) -> bool:
    """Whether the model wrote its last call in place of the one before, or beside it again."""
    before, last = chat[-2:]
    if before.form != "call" or last.form != "call":
        return False
    if carries_on(last, before):
        return True
    # Two payments can share an account, so an order must keep a value of the user's, or all but one.
    kept = before.arguments & last.arguments
    is_the_same = keeps_a_given_value(chat) or (len(kept) > 1 and len(last.arguments - kept) <= 1)
    return sequel(chat) == "revises" and (is_the_same or not is_ordered)
