"""Whether the user asked for something to be done, and whether a call written as text may have done it.

No result shows it, and a value that the user did not give proves nothing: real calls are full of accounts,
currencies and defaults. So the call of an action counts as run until the chat shows that it was a draft.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from unlost.conduct.tools import is_named_for_a_write, is_write
from unlost.strategies.turns.drafts import was_a_draft
from unlost.strategies.turns.features import action_was_ordered, cannot_run
from unlost.strategies.turns.reading import READ, Reading, Said, read

# Fewer verbs than `is_write` lets pass: a call of `respond` or `classify` is itself an answer.
_LOOK_UP = re.compile(r"(?:^|_)(?:get|find|search|look|fetch|retrieve|check|calculate|compute|estimate)")
# There is no end to the verbs of action, so it is those of inquiry that are listed.
_INQUIRES = re.compile(
    r"(?:what|which|who|where|when|how(?! (?:do|can|to)\b)|(?:tell|show) me(?! when)|pull up|add up"
    r"|(?:work|figure) out|(?:get|check) (?:the|some)|find|search|look|calculate|compute|estimate|determine"
    r"|solve|explain|describe|suggest|predict|forecast|compare)\b"
)
# "Get me a taxi" is an order, where "get train times" is not.
_LEARNS = re.compile(
    r"(?:know|learn|list|summari[sz]e|analy[sz]e|(?:see|check|get)(?! (?:me|us|an?|it|in|out|rid)\b))\b"
)
_NAMES_A_FACT = re.compile(
    r"_(?:price|cost|rate|stats|statistics|info|data|details|history|forecast|summary)s?$"
)
_OF_CODE = re.compile(
    "code|script|function|program|snippet|query|regex|example|implement|algorithm|class|method|component"
    "|endpoint|python|javascript|typescript|java|rust|bash|sql"
)
_ASKS_A_FAVOUR = {"possible", "way", "chance", "can", "could"}  # "Is there any way to get more towels?"
_LEAD_IN = re.compile(r"\b(?:to|you|help me|let's|please) ")
_DEFINES = re.compile(r"\b(?:def|function|class|func|fn|sub|proc|module) \w+ ?[(:{<]")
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
    return is_a_script and not asks_for_code(earlier) and not only_inquires(earlier)


def asks_for_code(earlier: Sequence[Reading]) -> bool:
    return any(_OF_CODE.fullmatch(token) for each in earlier for token in each.said.tokens)


def only_inquires(earlier: Sequence[Reading]) -> bool:
    return any(_wants_to_know(each.said) for each in earlier) and not any(map(gives_an_instruction, earlier))


def _wants_to_know(said: Said) -> bool:
    """More loosely than `inquires`: the verb may follow a lead-in, as in "I'd like to check"."""
    text = " ".join(said.tokens)
    if said.asks_quantity or "how many" in text or "how much" in text:
        return True
    if said.shape == "question" and _ASKS_A_FAVOUR.isdisjoint(said.tokens):
        return True
    starts = [text.find(said.opener), *[found.end() for found in _LEAD_IN.finditer(text)]]
    return any(_INQUIRES.match(text, start) or _LEARNS.match(text, start) for start in starts)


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
