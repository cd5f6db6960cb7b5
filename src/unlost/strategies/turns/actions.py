"""Whether the user asked for something to be done, and whether a call written as text may have done it.

No result shows it, and a value that the user did not give proves nothing: real calls are full of accounts,
currencies and defaults. So the call of an action counts as run until the chat shows that it was a draft.
"""

import re
from collections.abc import Sequence

from unlost.conduct.tools import is_named_for_a_write, is_write
from unlost.strategies.turns.features import action_was_ordered, cannot_run
from unlost.strategies.turns.reading import READ, Reading, Said, read
from unlost.strategies.turns.revisions import carries_on, keeps_a_given_value, sequel

# Fewer verbs than `is_write` lets pass: a call of `respond` or `classify` is itself an answer.
_LOOK_UP = re.compile(r"(?:^|_)(?:get|find|search|look|fetch|retrieve|check|calculate|compute|estimate)")
# There is no end to the verbs of action, so it is those of inquiry that are listed.
_INQUIRES = re.compile(
    r"(?:what|which|who|where|when|how(?! (?:do|can|to)\b)|(?:tell|show) me|pull up|(?:work|figure) out"
    r"|add up|(?:get|check) (?:the|some)|find|search|look|calculate|compute|estimate|determine|solve"
    r"|explain|describe|suggest|predict|forecast|compare)\b"
)
_CLAUSE_END = re.compile(r"[.?!] | and ")


def inquires(said: Said) -> bool:
    """Whether it asks to be told something, which does no harm if it is asked twice."""
    start = said.tokens.index(said.opener) if said.opener else 0
    return bool(_INQUIRES.match(" ".join(said.tokens[start : start + 2])))


def gives_an_instruction(turn: Reading) -> bool:
    """To do something, such as "Dim the lights", rather than to find something out."""
    return turn.said.orders_an_action or bool(_instructed(turn))


def changes_nothing(earlier: Sequence[Reading]) -> bool:
    """Whether the last reply is a call, and of look-ups alone: by their names, or by what they answer."""
    last = earlier[-1]
    if last.form != "call" or not last.subjects:
        return False
    if all(_LOOK_UP.search(name) and not is_write(name) for name in last.subjects):
        return True
    return inquires(earlier[0].said) and not _is_an_action(earlier)


def may_have_run(earlier: Sequence[Reading], turn: Reading) -> bool:
    """Of the call that ends `earlier`. The reply to `turn`, if it has one yet, is evidence too."""
    if changes_nothing(earlier) or cannot_run(earlier[-1]) or not _is_an_action(earlier):
        return False
    chat, is_ordered = [*earlier, turn], action_was_ordered(earlier)
    return not any(_is_redrafted(chat[:end], is_ordered) for end in range(2, len(chat) + 1))


def _instructed(turn: Reading) -> set[str]:
    """The verbs of its instructions."""
    clauses = map(read, _CLAUSE_END.split(turn.text[:READ]))
    return {
        each.opener for each in clauses if each.is_imperative and is_write(each.opener) and not inquires(each)
    }


def _is_an_action(earlier: Sequence[Reading]) -> bool:
    """By the last call's name, or an instruction. "Use 2021" only narrows a request that is under way."""
    names = earlier[-1].subjects
    if action_was_ordered(earlier) or any(map(_names_an_action, names)):
        return True
    words = {word for name in names for word in name.split("_")}
    is_under_way = False
    for turn in earlier:
        verbs = _instructed(turn)
        if verbs & words if is_under_way else verbs:
            return True
        is_under_way = turn.form in ("lacks", "question") or turn.subjects == names
    return False


def _names_an_action(function: str) -> bool:
    return is_named_for_a_write(function) or read(function.replace("_", " ") + " it").orders_an_action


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
