"""Where the values of a write may come from: the user, the system prompt and the results of tools."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from unlost.chat import SYSTEM_ROLES, Message
from unlost.conduct.proposals import agreed, with_chosen_items
from unlost.conduct.tools import is_error
from unlost.language.dates import Day, moments
from unlost.language.numbers import digits, magnitude, rounded
from unlost.language.sentences import last_first
from unlost.language.words import name_stems, name_words, stems, words
from unlost.text import deeper_than

MAX_DEPTH = 32

_LIST_MARK = re.compile(r"^[ \t*#]{0,8}\d\d?[.)] ", re.M)
_JSON_START = re.compile(r"^[\[{]", re.M)
_NOW = re.compile(r"\b(?:today|now|current (?:date|day|time)\w*)\b")
_ASKS_TIME = re.compile(r"\b(?:what|which) (?:\w+ ){0,2}time\b", re.I)
_BARE_HOUR = re.compile(r"\b(\d\d?(?:\.\d\d)?)\b(?! (?!please|is|would|works|or)\w)")  # and not "2 people"
_ORDER = re.compile(r"\bthe (?:first|second|third|last|other)\b")
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(\d{1,9}(?:\.\d{3}){0,3}),(\d\d)(?![\d,])")
_SCALED = re.compile(r"(?<![\w.])(\d{1,9}(?:\.\d{1,9})?) ?(k|thousand|million)\b")


class Passage:
    """The values that some texts hold."""

    def __init__(self, text: str = "") -> None:
        self.text = self.rest = self.joined = ""
        self.stems: set[str] = set()
        self.days: set[Day] = set()
        self.times: set[int] = set()
        self.numbers: set[float] = set()
        self.add(text)

    def add(self, text: str) -> None:
        days, times, rest = moments(_LIST_MARK.sub("", text))
        self.text += f"{text}\n"
        self.rest += f"{rest}\n"  # without dates and times
        self.joined += f" {' '.join(words(text))} "
        self.stems |= stems(text)
        self.days |= days
        self.times |= times
        self.numbers.update(numbers_in(rest))


class Sources:
    """What a conversation has supplied so far. The assistant's own words count once the user accepts them."""

    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self.said = Passage()  # by the user, or accepted by the user
        self.shown = Passage()  # in the system prompt and in results
        self.sums: set[float] = set()  # of the numbers in one sentence of the user's
        self.today: set[Day] = set()
        self.days: set[Day] = set()  # the other dates that were shown
        self.fields: dict[frozenset[str], set[float]] = {}  # numbers, by the words of their key or their line
        self.results: list[Any] = []  # as JSON, or else as text
        self.chose_by_order = False  # "the second one", where no numbered list shows which that is
        self._proposals: list[str] = []
        for message in messages:
            self.add(message)

    def add(self, message: Message) -> None:
        text = message.text
        if message.role == "assistant":
            self._proposals += [text] if text else []
        elif message.role == "user":
            self._answer(text)
        elif message.role in SYSTEM_ROLES:
            self._show(text)
        elif not is_error(message):  # an error often repeats the value that it refuses
            self.results.append(result := _parsed(text))
            self._show(result)

    def _answer(self, text: str) -> None:
        self.said.add(text)
        listing = (
            sentence for _, sentence in last_first(text) if " and " in sentence or " plus " in sentence
        )
        self.sums |= {rounded(sum(numbers_in(moments(sentence).rest))) for sentence in listing}
        text = text.lower().replace("’", "'")
        last = self._proposals[-1] if self._proposals else ""
        if _ASKS_TIME.search(last) and (hour := _BARE_HOUR.search(moments(text).rest)):
            self.said.times |= moments(f"at {hour[1]}").times
        if _ORDER.search(text) and not with_chosen_items(last, text):
            self.chose_by_order = True
        if (accepted := agreed(self._proposals, text)) is not None:
            self.said.add(accepted)
            self._proposals.clear()

    def _show(self, shown: Any) -> None:
        lines = []
        for key, value in leaves(shown):
            for line in str(value).splitlines():
                lines.append(line)
                if any(map(str.isdigit, line)):
                    label = frozenset(name_stems(key) or {s for s in stems(line) if s.isalpha()})
                    days, _, rest = moments(line)
                    self.fields.setdefault(label, set()).update(numbers_in(rest))
                    is_now = _NOW.search(" ".join(name_words(key or line))) or line.lower().startswith(
                        "date:"
                    )
                    (self.today if is_now else self.days).update(days)
        self.shown.add("\n".join([*lines, *_keys(shown)]))


def leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value in some JSON, with the keys that lead to it."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from leaves(inner, f"{key}.{name}" if key else name)
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner, key)
    elif value is not None:
        yield key, value


def numbers_in(text: str) -> list[float]:
    scaled = [float(size) * (1e6 if scale == "million" else 1e3) for size, scale in _SCALED.findall(text)]
    scaled += [float(f"{whole.replace('.', '')}.{cents}") for whole, cents in _DECIMAL_COMMA.findall(text)]
    return [*map(rounded, scaled), *(magnitude(run[0]) for run in digits(_SCALED.sub(" ", text)))]


def _keys(value: Any) -> Iterator[str]:
    """Records are often kept by their id."""
    if isinstance(value, dict):
        yield from value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _keys(inner)


def _parsed(text: str) -> Any:
    """Its JSON, beside any words that stand around that."""
    with suppress(ValueError, RecursionError):
        if start := _JSON_START.search(text):
            value, end = json.JSONDecoder().raw_decode(text, start.start())
            if not deeper_than(MAX_DEPTH, value):
                return [value, text[: start.start()] + text[end:]]
    return [None, text]
