"""The parts of a sentence that a rewording must keep: its numbers, names and quoted text."""

import re
from functools import lru_cache
from typing import NamedTuple

from unlost.language.numbers import Amount, amounts, magnitudes, shown

_WORD = re.compile(r"[^\W\d_]+")
# A pattern that opens with a plain character lets the search skip ahead to it, so lookbehinds come second.
_QUOTED = re.compile(r"""(["'`])(?<!\w.)((?:(?!\1).){1,200})\1(?!\w)""")
_CAPITALISED = re.compile(r"[A-Z](?<=[\w,;] .)\w+")
_NAME = re.compile(rf"{_CAPITALISED.pattern}|\b[^\W_]+(?:_[^\W_]+)+")
_COMMON = (
    "about also and any are been but can could did does each for from had has have her his how into its "
    "just like make need not now one our out please she should some sure than that the their them then "
    "there these they this use want was were what when which who will with would you your"
)
_COMMON_WORDS = frozenset(_COMMON.split())


class Literals(NamedTuple):
    numbers: frozenset[float]
    names: frozenset[str]
    stems: frozenset[str]


@lru_cache(maxsize=2048)
def literals_of(told: str) -> Literals:
    """Cached, since every repeat of an item is told the same."""
    return Literals(magnitudes(told), frozenset(names(told)), frozenset(keywords(told)))


def quantities(text: str) -> set[Amount]:
    """The amounts that surely count something: "one" is as often a pronoun, so only the digit does."""
    return amounts(text) - (set() if "1" in text else {1})


def lost_numbers(source: str, copy: str) -> list[str]:
    """The quantities of `source` that `copy` does not hold. The other way around, those that it invented."""
    return [shown(amount) for amount in sorted(quantities(source) - amounts(copy))]


def names(text: str) -> set[str]:
    """Quoted text, identifiers, and capitalised words inside a sentence; all in lower case."""
    quoted = [words for _, words in _QUOTED.findall(text)]
    return {name.lower() for name in quoted + (_NAME if "_" in text else _CAPITALISED).findall(text)}


def keywords(text: str) -> set[str]:
    """The words that carry meaning, cut to a rough stem."""
    words = _WORD.findall(text.lower())
    return {keyword_of(word) for word in words if len(word) > 2 and word not in _COMMON_WORDS}


def keyword_of(word: str) -> str:
    return word.rstrip("s")[:5]


def lost(source: str, copy: str) -> list[str]:
    """The numbers and names of `source` that `copy` does not hold. The other way around, what it invented."""
    lowered = copy.lower()
    return [*lost_numbers(source, copy), *sorted(name for name in names(source) if name not in lowered)]
