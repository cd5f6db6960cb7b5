"""Whether a call in text says only what the user said, so that they can have learned little from it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from unlost.strategies.turns.calls import has_a_bare_name
from unlost.strategies.turns.reading import READ, Reading

_TOKEN = re.compile(r"-?\d+(?:\.\d+)*|\w+")


def made_no_choice(earlier: Sequence[Reading]) -> bool:
    """Whether the last reply is a bare call of the user's own values, in their order. "Or" left it a pick."""
    call = earlier[-1]
    if not (call.values and call.has_a_bare_call):
        return False
    told = [token for each in earlier for token in _tokens(each.text[:READ])]
    used = Counter(_TOKEN.findall(" ".join(call.values_in_order)))
    if "or" in told or not used.keys() <= set(told) or has_a_bare_name(call.reply):
        return False
    # A value that several cases share shows no order, and a name cannot trade places with a number.
    own = [token for token, uses in used.items() if uses == 1]
    numbers = [token for token in own if token[-1].isdigit()]
    return _in_order(numbers, told) and _in_order([token for token in own if token not in numbers], told)


def _in_order(tokens: Sequence[str], told: Sequence[str]) -> bool:
    rest = iter(told)
    return all(token in rest for token in tokens)


@lru_cache(maxsize=4096)  # each turn is looked at again for every later one
def _tokens(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(text.lower()))
