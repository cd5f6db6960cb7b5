"""Whether the user wants something done, something told, or code."""

import re
from collections.abc import Sequence
from functools import lru_cache

from unlost.conduct.tools import is_write
from unlost.strategies.turns.effects import HARMLESS, LIKELY, SURE, SURELY_HARMLESS, chance_of_an_effect
from unlost.strategies.turns.reading import READ, Reading, Said, read

_CLAUSE_END = re.compile(r"[.?!] | and ")
_OF_CODE = re.compile(
    "code|script|function|program|snippet|query|regex|example|implement|algorithm|class|method|component"
    "|endpoint|python|javascript|typescript|java|rust|bash|sql"
)


def only_inquires(earlier: Sequence[Reading]) -> bool:
    """Whether the user asks only to be told something, which does no harm if it is asked twice."""
    requests = [earlier[0], *[each for each in earlier[1:] if each.said.asks]]
    if any(map(gives_an_instruction, earlier)):
        return False
    return any(map(is_an_inquiry, requests))


def is_an_inquiry(turn: Reading, function: str = "") -> bool:
    """An imperative needs more certainty: "Convert these" may be a sum, or may change a folder of files."""
    is_a_command = turn.said.is_imperative and not is_worded_as_an_inquiry(turn.said)
    is_in_doubt = is_a_command and not (function and chance_of_an_effect(function=function) < HARMLESS)
    return chance_of_an_effect(turn.text, function) < (SURELY_HARMLESS if is_in_doubt else HARMLESS)


def is_worded_as_an_inquiry(said: Said) -> bool:
    return said.is_a_question or not _sounds_like_a_write(said.opener or "do")


_sounds_like_a_write = lru_cache(maxsize=1024)(is_write)  # asked again for every later turn


def gives_an_instruction(turn: Reading) -> bool:
    """To do something, such as "Dim the lights", rather than to find something out."""
    return turn.said.orders_an_action or _has_an_order(turn.text[:READ])


def may_want_an_action(earlier: Sequence[Reading]) -> bool:
    """Whether the user has asked neither for code nor only to be told something."""
    return not any(map(_asks_for_code, earlier)) and not only_inquires(earlier)


def _asks_for_code(turn: Reading) -> bool:
    """A spin class and a promo code are no code."""
    return any(map(_OF_CODE.fullmatch, turn.said.tokens)) and chance_of_an_effect(turn.text) < SURE


@lru_cache(maxsize=4096)  # each turn is looked at again for every later one
def _has_an_order(text: str) -> bool:
    return any(
        read(each).is_imperative and chance_of_an_effect(each) > LIKELY for each in _CLAUSE_END.split(text)
    )
