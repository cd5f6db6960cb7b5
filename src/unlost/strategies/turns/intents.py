"""Whether the user wants something done, something told, or code."""

import re
from collections.abc import Sequence
from functools import lru_cache

from unlost.conduct.tools import is_write
from unlost.strategies.turns.reading import READ, Reading, Said, read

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
_ASKS_A_FAVOUR = {"possible", "way", "chance", "can", "could"}  # "Is there any way to get more towels?"
_LEAD_IN = re.compile(r"\b(?:to|you|help me|let's|please) ")
_OF_CODE = re.compile(
    "code|script|function|program|snippet|query|regex|example|implement|algorithm|class|method|component"
    "|endpoint|python|javascript|typescript|java|rust|bash|sql"
)
_CLAUSE_END = re.compile(r"[.?!] | and ")


def inquires(said: Said) -> bool:
    """Whether it asks to be told something, which does no harm if it is asked twice."""
    start = said.tokens.index(said.opener) if said.opener else 0
    return bool(_INQUIRES.match(" ".join(said.tokens[start : start + 3])))


def only_inquires(earlier: Sequence[Reading]) -> bool:
    return any(_wants_to_know(each.said) for each in earlier) and not any(map(gives_an_instruction, earlier))


def gives_an_instruction(turn: Reading) -> bool:
    """To do something, such as "Dim the lights", rather than to find something out."""
    return turn.said.orders_an_action or _has_an_imperative(turn.text[:READ])


def may_want_an_action(earlier: Sequence[Reading]) -> bool:
    """Whether the user has asked neither for code nor only to be told something."""
    asks_for_code = any(_OF_CODE.fullmatch(token) for each in earlier for token in each.said.tokens)
    return not asks_for_code and not only_inquires(earlier)


def _wants_to_know(said: Said) -> bool:
    """More loosely than `inquires`: the verb may follow a lead-in, as in "I'd like to check"."""
    text = " ".join(said.tokens)
    if said.asks_quantity or "how many" in text or "how much" in text:
        return True
    if said.shape == "question" and _ASKS_A_FAVOUR.isdisjoint(said.tokens):
        return True
    starts = [text.find(said.opener), *[found.end() for found in _LEAD_IN.finditer(text)]]
    return any(_INQUIRES.match(text, start) or _LEARNS.match(text, start) for start in starts)


@lru_cache(maxsize=4096)  # each turn is looked at again for every later one
def _has_an_imperative(text: str) -> bool:
    clauses = map(read, _CLAUSE_END.split(text))
    return any(each.is_imperative and is_write(each.opener) and not inquires(each) for each in clauses)
