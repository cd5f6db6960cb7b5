"""Whether a call or a script that was written as text may have done something.

No result shows it, and a value that the user did not give proves nothing: real calls are full of accounts,
currencies and defaults. So the call of an action counts as run until the chat shows that it was a draft.
"""

import re
from collections.abc import Sequence

from unlost.conduct.tools import is_named_for_a_write, is_write
from unlost.strategies.turns.drafts import was_a_draft
from unlost.strategies.turns.features import action_was_ordered, cannot_run
from unlost.strategies.turns.intents import gives_an_instruction, inquires, may_want_an_action, only_inquires
from unlost.strategies.turns.reading import READ, Reading, read

# Fewer verbs than `is_write` lets pass: a call of `respond` or `classify` is itself an answer.
_LOOK_UP = re.compile(r"(?:^|_)(?:get|find|search|look|fetch|retrieve|check|calculate|compute|estimate)")
_NAMES_A_FACT = re.compile(
    r"_(?:price|cost|rate|stats|statistics|info|data|details|history|forecast|summary)s?$"
)
_DEFINES = re.compile(r"\b(?:def|function|class|func|fn|sub|proc|module) \w+ ?[(:{<]")


def changes_nothing(earlier: Sequence[Reading]) -> bool:
    """Whether the last reply is a call, and of look-ups alone."""
    names = earlier[-1].subjects if earlier[-1].form == "call" else ()
    return bool(names) and all(_names_a_look_up(name) or _answers_an_inquiry(name, earlier) for name in names)


def may_have_run(earlier: Sequence[Reading], later: Sequence[Reading]) -> bool:
    """Of the call that ends `earlier`. The replies since are evidence too."""
    is_harmless = changes_nothing(earlier) or cannot_run(earlier[-1]) or _only_answers(earlier)
    return not is_harmless and not was_a_draft(earlier, later)


def _only_answers(earlier: Sequence[Reading]) -> bool:
    """As `factorial` does a question. A bare remark is none: "it's cold in here" may turn the heating up."""
    functions = earlier[-1].subjects
    if any(map(_names_an_action, functions)) or action_was_ordered(earlier):
        return False
    if all(map(_NAMES_A_FACT.search, functions)):
        return not gives_an_instruction(earlier[0])
    return only_inquires(earlier)


def is_a_script_that_ran(earlier: Sequence[Reading]) -> bool:
    """Code that defines nothing, for a user who asked for no code, is how an agent acts."""
    is_a_script = not _DEFINES.search(earlier[-1].reply[: 2 * READ])
    return is_a_script and may_want_an_action(earlier)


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
