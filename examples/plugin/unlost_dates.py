"""A task whose answer is a calendar date."""

import re
from datetime import date
from typing import ClassVar

import unlost

DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")


class Dates(unlost.Task):
    name = "dates"
    version = 1
    prompts: ClassVar = {
        "system": "You work out dates. End with the date, written as YYYY-MM-DD.",
        "answer": "the date given as the final result",
    }

    def check(self, item):
        if read_date(str(item.answer)) is None:
            raise unlost.InputError("answer is not a date; write it as 2031-03-14")

    def find_answer(self, item, text):
        # A date that the user gave is being repeated, and one that ends a question is not claimed.
        told = DATE.findall(item.instruction)
        claimed = [found[0] for found in DATE.finditer(text) if not text.startswith("?", found.end())]
        return next((day for day in reversed(claimed) if day not in told), None)

    async def grade(self, item, answer, judge):
        given = read_date(answer)
        if given is None:
            return unlost.Grade(0.0, "no valid date")
        off = (given - read_date(str(item.answer))).days
        return unlost.Grade(0.0, f"off by {off:+} days") if off else unlost.Grade(1.0)


def read_date(text):
    try:
        return date.fromisoformat(DATE.findall(text)[-1])
    except (IndexError, ValueError):
        return None
