"""A word problem as it is told, and the ways in which it is left underspecified.

A story has two amounts and four late facts. A late fact has an obvious default, such as no fee or one trip,
so the story is whole without it, and an answer given before it looks complete. An amount may be told only by
comparison with one that comes later. The step says how many of each there are.

In a text, # is the number, {a} and {b} are names, and only the full instruction has what is in [brackets].
"""

import re
from fractions import Fraction
from random import Random
from typing import NamedTuple

from unlost.starter.math.parts import NAMES
from unlost.tasks.base import Problem


class _Comparison(NamedTuple):
    """One amount is so many times the other, and then more or less."""

    multiplies: bool
    adds: bool
    backwards: bool = False  # the unknown amount is the one compared with


class _Step(NamedTuple):
    late: int
    late_among: int  # a story has its simplest late facts first
    comparisons: tuple[_Comparison, ...] = ()
    scale: int = 1
    aside: bool = False


_PLUS, _TIMES = _Comparison(False, True), _Comparison(True, False)
_STEPS = {
    1: _Step(1, 2),
    2: _Step(2, 3),
    3: _Step(2, 4, (_PLUS,)),
    4: _Step(3, 4, (_TIMES,), scale=2),
    5: _Step(3, 4, (_Comparison(True, True), _Comparison(False, True, True)), scale=2, aside=True),
    6: _Step(4, 4, (_Comparison(True, True, True),) * 2, scale=3, aside=True),
}
_NAMES = [name for name in NAMES if name != "Will"]  # "will Will"
_MULTIPLES = {2: "twice", 3: "three times"}
_LEAD_INS = ("let's work through this together: ", "let's work this one out: ")
_AFTERTHOUGHTS = ("", "", "", "oh, and ", "and ")
_ONLY_IN_FULL = re.compile(r"\[[^][]*]")


class Unfit(Exception):
    """The numbers that were drawn make no sense in the story."""


def whole(number: Fraction | int) -> int:
    """A count of things along the way."""
    if number <= 0 or number.denominator != 1:
        raise Unfit
    return int(number)


class Telling:
    def __init__(self, rng: Random, step: int) -> None:
        self._rng, self._step = rng, _STEPS[step]
        self._names = dict(zip("ab", rng.sample(_NAMES, 2), strict=True))
        self._comparisons = rng.sample([*self._step.comparisons, None, None][:2], 2)  # one for each amount
        told = rng.sample(range(self._step.late_among), self._step.late)
        self._is_told = (n in told for n in range(4))
        self._question = ""
        self._facts: list[str] = []  # in the order of the story

    def ask(self, question: str) -> None:
        self._question = question

    def amount(self, subject: str, predicate: str, low: int, high: int, other: str = "{b}") -> int:
        """`other` is what the subject may be compared with. It must have no part in the answer."""
        value = self._rng.randint(low, high * self._step.scale)
        if (comparison := self._comparisons.pop()) is None:
            self._say(f"{subject} {predicate}", value)
            return value
        times = self._rng.choice(list(_MULTIPLES)) if comparison.multiplies else 1
        gap = self._rng.choice((-1, 1)) * self._rng.randint(2, 2 + 2 * self._step.scale) * comparison.adds
        if comparison.backwards:
            known, first, second = value * times + gap, other, subject
        else:
            known, first, second = round((value - gap) / times), subject, other
            value = known * times + gap
        if min(known, value) < 2:
            raise Unfit
        self._say(f"{first} {_compared(predicate, times, gap)} {second}")
        self._say(f"{other} {predicate}", known)
        return value

    def plus(self, fact: str, low: int, high: int | None = None) -> int:
        """A late fact without which the number is 0."""
        return self._late_fact(fact, self._rng.randint(low, high or low)) or 0

    def times(self, fact: str, low: int, high: int | None = None) -> int:
        """A late fact without which the number is 1."""
        return self.plus(fact, low, high) or 1

    def percent(self, fact: str) -> Fraction:
        return Fraction(self._late_fact(fact, self._rng.choice((10, 20, 25, 50))) or 0, 100)

    def aside(self, fact: str, low: int, high: int) -> None:
        """A number that the answer does not need."""
        if self._step.aside:
            self._say(fact, self._rng.randint(low, high))

    def problem(self, answer: int) -> Problem:
        sentences = [*(f"{fact}." for fact in self._facts), self._question]
        instruction = " ".join(each[0].upper() + each[1:] for each in map(self._in_full, sentences))
        *facts, last = self._facts
        told = self._rng.choice(_LEAD_INS) + self._question, *facts, self._rng.choice(_AFTERTHOUGHTS) + last
        shards = [_ONLY_IN_FULL.sub("", each).format(**self._names) for each in told]
        return Problem(instruction, shards, answer)

    def _late_fact(self, fact: str, value: int) -> int | None:
        if not next(self._is_told):
            return None
        self._say(fact, value)
        return value

    def _say(self, fact: str, value: int | None = None) -> None:
        self._facts.append(fact.replace("#", str(value)))

    def _in_full(self, text: str) -> str:
        return text.replace("[", "").replace("]", "").format(**self._names)


def _compared(predicate: str, times: int, gap: int) -> str:
    """As in "buys 2 more than twice as many tickets as"."""
    money = "$#" in predicate
    difference = f"{'$' * money}{abs(gap)} {'more' if gap > 0 else 'less' if money else 'fewer'}"
    if times == 1:
        words, link = difference, "than"
    else:
        multiple = f"{_MULTIPLES[times]} as {'much' if money else 'many'}"
        words, link = f"{difference} than {multiple}" if gap else multiple, "as"
    return f"{predicate.replace('$#' if money else '#', words)} {link}"
