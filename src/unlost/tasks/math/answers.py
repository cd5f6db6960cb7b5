"""Finding the number that a reply gives as its answer."""

import re

from unlost.tasks.math.numbers import Number, numerals


def final_number(text: str) -> Number | None:
    for sentence in reversed(re.split(r"\n|(?<=[.?!]) ", text)):
        if not sentence.endswith("?"):
            for number in numerals(sentence.rpartition("=")[2]):
                return number
    return None
