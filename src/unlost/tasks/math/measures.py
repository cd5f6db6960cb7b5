"""A result that is given in two units counts in the one that was asked for."""

import re

from unlost.tasks.math.numbers import Number, numerals

_MEASURE = (
    r"(second|minute|hour|day|week|month|year|cent|dollar|inch|f(?:oo|ee)t|yard|mile|ounce|pound|cup|gallon"
    r"|(?:kilo|centi|milli)?(?:met|gram|lit)(?:er|re)?)(?:e?s)?\b"
)
_ASKED = re.compile(rf"\bhow many (?:more |total )?{_MEASURE}|\bin {_MEASURE}(?<=[st])(?=[,.?)]|$)", re.I)
_AFTER = re.compile(rf"\**(?: |\\?,? ?\\text\{{ ?){_MEASURE}", re.I)
# "(", ", or", "=": the same amount follows. "2 hours and 30 minutes" is no conversion.
_SAME = re.compile(r"[(=≈]|\b(?:or|i\.e\.|which is|that is|equivalent to|equals)(?!\w)")


def asked_measure(goal: str) -> str | None:
    found = _ASKED.search(goal)
    return (found[1] or found[2]).lower() if found else None


def in_measure(number: Number, sentence: str, measure: str | None) -> Number:
    """The number, or the same amount in the asked unit if the sentence gives that too."""
    if measure is None or _measure(number) in (None, measure):
        return number
    sides = _SAME.split(sentence)
    firsts = [next(filter(_measure, numerals(side)), None) for side in sides if side.count(" ") <= 8]
    # Not in "120 minutes + 30 minutes = 2.5 hours", where it is only an operand.
    whole = [n for n in firsts if n and _measure(n) == measure and len(list(numerals(n.string))) == 1]
    return whole[-1] if whole and len(sides) > 1 else number


def _measure(number: Number) -> str | None:
    found = _AFTER.match(number.string, number.end())
    return found[1].lower() if found else None
