"""Whether a call that the model wrote as text may have been carried out.

No result shows it, and a value that the user did not give proves nothing: real calls are full of accounts,
currencies and defaults. So the call of an action counts as run until the chat shows that it was a draft.
"""

import re
from collections.abc import Sequence

from unlost.conduct import is_write
from unlost.strategies.turns.features import action_was_ordered, cannot_run
from unlost.strategies.turns.reading import Reading, Said, read
from unlost.strategies.turns.revisions import carries_on, keeps_a_given_value, sequel

# Fewer verbs than `is_write` lets pass: a call of `respond` or `classify` is itself an answer.
_LOOK_UP = re.compile(r"(?:^|_)(?:get|find|search|look|fetch|retrieve|check|calculate|compute|estimate)")


def changes_nothing(turn: Reading) -> bool:
    """Whether its reply is a call, and of look-ups alone."""
    names = turn.subjects if turn.form == "call" else ()
    return bool(names) and all(_LOOK_UP.search(name) and not is_write(name) for name in names)


def may_have_run(earlier: Sequence[Reading], turn: Reading) -> bool:
    """Of the call that ends `earlier`. The reply to `turn`, if it has one yet, is evidence too."""
    last = earlier[-1]
    if changes_nothing(last) or cannot_run(last):
        return False
    is_ordered = action_was_ordered(earlier)
    is_an_action = is_ordered or any(map(_names_an_action, last.subjects))
    if not is_an_action and not any(_is_an_instruction(each.said) for each in earlier):
        return False  # such as `factorial`, in answer to a question
    chat = [*earlier, turn]
    return not any(_is_redrafted(chat[:end], is_ordered) for end in range(2, len(chat) + 1))


def _names_an_action(function: str) -> bool:
    return read(function.replace("_", " ") + " it").orders_an_action


def _is_an_instruction(said: Said) -> bool:
    """To do something, such as "Dim the lights", rather than to find something out."""
    return said.is_imperative and is_write(said.opener)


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
