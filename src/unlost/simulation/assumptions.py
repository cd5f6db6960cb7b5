"""Find the values in an attempt that nobody gave, and that do not follow from those that were given."""

import re

from unlost import literals

_MOST = 8
_SEARCHED = 4000  # characters of an attempt; the search is quadratic in its numbers
_NUMBER = re.compile(r"(?<![\w.])(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?!\w)")
_NUMBERING = re.compile(r"(?im)^\W*\d+[.):](?!\d)|\b(?:step|option|case|equation|example|method|part) \d+")
_RESULT = re.compile(r"(?:\d[^=\n]{0,40}[-+*/×÷x]|\\(?:times|cdot|div|frac))[^=\n]*[=≈][\s$\\(*{-]*$")
_ARGUMENT = re.compile(r"""(?:[=:(\[,]|\b(?i:like))\s*(["'])%?([^"'\n]{2,60}?)%?\1(?!\s*:)""")
_EVERYDAY = {0.0, 1.0, 2.0, 100.0}
_CALENDAR = {7.0, 12.0, 24.0, 30.0, 52.0, 60.0, 365.0}
_TIME = re.compile(r"(?i)minute|hour|daily|day|week|month|year")


def assumed_values(attempt: str, given: str) -> list[str]:
    """Numbers and quoted arguments, as the attempt wrote them. `given` is all that it was told."""
    attempt = _NUMBERING.sub("", attempt[:_SEARCHED])
    lowered = _plain(given)
    quoted = [text for _, text in _ARGUMENT.findall(attempt) if _plain(text) not in lowered]
    attempt = _ARGUMENT.sub(" ", attempt)
    known = {float(number) for number in literals.numbers(given)}
    if "%" in given or "percent" in given:
        known |= {
            _round(share) for number in known for share in (number / 100, 1 - number / 100, 1 + number / 100)
        }
    free = _EVERYDAY | (_CALENDAR if _TIME.search(given) else set())
    numbers = []
    for found in _NUMBER.finditer(attempt):
        value = float(found[0].replace(",", ""))
        if value in known or value in free:
            continue
        before = attempt[max(0, found.start() - 80) : found.start()]
        if not (_follows(value, known) or _RESULT.search(before)):
            numbers.append(found[0])
        known.add(value)
    return list(dict.fromkeys(quoted + numbers))[:_MOST]


def holds(text: str, value: str) -> bool:
    """Whether a later attempt still uses an assumed value."""
    if not _NUMBER.fullmatch(value):
        return any(_plain(found) == _plain(value) for _, found in _ARGUMENT.findall(text))
    return literals.numbers(value) <= literals.numbers(" ".join(_NUMBER.findall(_NUMBERING.sub("", text))))


def _follows(value: float, known: set[float]) -> bool:
    """Whether one sum, difference, product or quotient of known values gives it."""
    return any(
        _round(other) in known
        for one in known
        if one
        for other in (value - one, value + one, value / one, value * one)
    )


def _round(value: float) -> float:
    return round(value, 6)


def _plain(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())
