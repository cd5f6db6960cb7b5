"""A request for several calls, and the ways in which a user leaves it underspecified.

Each way sets some values, and words them twice: as shards, which hold in any order, and for the full
instruction. The two wordings leave the same amount to be worked out, and both keep a call's values together.
"""

from itertools import pairwise
from operator import itemgetter
from random import Random
from typing import Any

from unlost.starter.actions.parts import call, flag, function, one_of, text, whole
from unlost.starter.actions.standard.errands import Argument, Errand
from unlost.starter.drawing import pick
from unlost.tasks.base import Problem

_ORDINALS = ("first", "second", "third", "fourth")
_LONGEST_ENUM = 4
_LATE = len(_ORDINALS) + 1


class Request:
    def __init__(self, rng: Random, errand: Errand, size: int) -> None:
        self.rng, self.errand, self.size = rng, errand, size
        self.noun = errand.order.split()[-1]
        self.subjects = self._draw(errand.subject, size)
        self.calls: list[dict[str, Any]] = [{errand.subject.name: each} for each in self.subjects]
        self.places = [errand.subject.phrase.format(each) for each in self.subjects]
        self.labels = [f"the {self.noun} {place}" for place in self.places]
        self.names = self.labels  # in the shards
        self.followed: list[Any] = []  # the subjects for which the second function is called
        self.shards: list[tuple[float, str]] = []  # each after its time
        self.clauses = [[place] for place in self.places]  # of the instruction, for each call
        self.common: list[str] = []
        self.notes: list[str] = []

    # Which calls there are. One of these comes first.

    def mentioned(self) -> None:
        """The first call sounds like the only one."""
        self._open()
        groups = [[1], [2, 3]] if self.size == 4 else [[n] for n in range(1, self.size)]
        for group in groups:
            more = " and ".join(f"a separate {self.noun} {self.places[n]}" for n in group)
            self._say(group[0], (f"oh, and {more}", f"I also need {more}", f"plus {more}"), spread=0)

    def copied(self) -> None:
        """Values that seemed to be for one call turn out to be for several."""
        self._open()
        for place in self.places[1:]:
            ways = (
                f"a separate {self.noun} {place} too, otherwise the same",
                f"one more {place}, same details",
            )
            self._say(_LATE, ways)

    def numbered(self) -> None:
        """Values are told by position, apart from what they are about."""
        self.names = [f"the {ordinal} {self.noun}" for ordinal in _ORDINALS]
        for n, place in enumerate(self.places):
            self._say(n, f"I need a {_ORDINALS[n]} {self.noun}, {place}", spread=0)

    # What an argument is in each call.

    def plain(self, argument: Argument) -> None:
        """Said with no word of which calls it is for. It goes with one call, or with `copied`."""
        words = self._share(argument)
        self._say(0, (_bare(words), f"{_bare(words)}, I'd say", f"it should {_be(words)}"))

    def shared(self, argument: Argument) -> None:
        words = self._share(argument)
        ways = f"every {self.noun} has to {_be(words)}", f"any {self.noun} I ask for should {_be(words)}"
        next_call = self.rng.randint(1, self.size)
        self._say(next_call - 0.05, ways, spread=0)  # just ahead of that call's shards, or after the last

    def own(self, argument: Argument) -> None:
        for n, value in enumerate(self._draw(argument, self.size)):
            self._give(argument, n, value)

    def exception(self, argument: Argument) -> None:
        usual, special = self._draw(argument, 2)
        odd = self.rng.randrange(self.size)
        for n, each in enumerate(self.calls):
            each[argument.name] = special if n == odd else usual
        rule, words = map(argument.phrase.format, (usual, special))
        name, when = self.names[odd], self.size + self.rng.random()
        self._say(when, f"each {self.noun} should {_be(rule)}, unless I say otherwise", spread=0)
        ways = (
            f"the exception is {name}, which should {_be(words)}",
            f"only {name} has to {_be(words)} instead",
        )
        self._say(when, ways, spread=0)
        self.notes.append(f"Each should {_be(rule)}, except {self.labels[odd]}, which should {_be(words)}.")

    def relative(self, argument: Argument) -> None:
        """Each amount is told by its distance from another."""
        order = self.rng.sample(range(self.size), self.size)
        values = dict(zip(order, self._draw(argument, self.size), strict=True))
        self._give(argument, order[0], values[order[0]])
        for known, n in pairwise(order):
            self.calls[n][argument.name] = values[n]
            gap = values[n] - values[known]
            unit = argument.name if abs(gap) > 1 else _singular(argument.name)
            more = f"{abs(gap)} {'more' if gap > 0 else 'fewer'} {unit} than"
            self._say(self.size, f"give {self.names[n]} {more} {self.names[known]}")
            self.notes.append(f"Give {self.labels[n]} {more} {self.labels[known]}.")

    def remainder(self, argument: Argument) -> None:
        """One amount is never said, and follows from the total."""
        values, silent = self._draw(argument, self.size), self.rng.randrange(self.size)
        self.calls[silent][argument.name] = values[silent]
        for n in range(self.size):
            if n != silent:
                self._give(argument, n, values[n])
        total = f"{sum(values)} {argument.name}"
        self._say(self.size, (f"it's {total} with everything added up", f"{total} all told, across the lot"))
        self.notes.append(f"Together they come to {total}, and {self.labels[silent]} takes the rest.")

    # Late facts, which change what has been said.

    def doubled(self) -> None:
        """Every call is wanted in two versions."""
        detail = self.errand.detail
        first, second = self._draw(detail, 2)
        self.calls = [each | {detail.name: value} for each in self.calls for value in (first, second)]
        one, other = map(detail.phrase.format, (first, second))
        self._say(self.size, f"I want a version of every {self.noun} {one}")
        self._say(_LATE, f"every {self.noun} needs a separate version {other} as well")
        self.notes.append(f"I need two versions of every {self.noun}: one {one} and one {other}.")

    def option_for_all(self) -> None:
        """The function's default is a plausible assumption, until now."""
        words = self._share(self.errand.option)
        alone = f"oh, and {words}", f"{words}, if you can"
        self._say(_LATE, alone if self.size == 1 else (f"all of it {words}", f"oh, and everything {words}"))

    def option_for_one(self) -> None:
        option, n = self.errand.option, self.rng.randrange(self.size)
        self.calls[n][option.name] = True
        self._say(_LATE, f"only {self.names[n]} should {_be(option.phrase)}")
        self.notes.append(f"Only {self.labels[n]} should {_be(option.phrase)}.")

    def option_for_the_rest(self) -> None:
        option, odd = self.errand.option, self.rng.randrange(self.size)
        for n, each in enumerate(self.calls):
            each[option.name] = n != odd
        self._say(_LATE, f"everything {option.phrase}, apart from {self.names[odd]}")
        self.notes.append(f"All but {self.labels[odd]} should {_be(option.phrase)}.")

    def rider(self) -> None:
        rider, name = self.errand.rider, self.errand.amount.name
        for each in self.calls:
            each[name] = each[name] * rider.times + rider.plus
        self._say(_LATE, (f"by the way, {rider.words}", f"one catch: {rider.words}"))
        self.notes.append(f"Note: {rider.words}.")

    def dropped(self) -> None:
        """A call that was asked for is not wanted after all. The amounts must differ."""
        name = self.errand.amount.name
        self.calls.remove(min(self.calls, key=lambda each: each[name]))
        self._say(_LATE, f"whichever {self.noun} works out to the fewest {name}, skip that one altogether")
        self.notes.append(f"Once the numbers are clear, leave out the {self.noun} with the fewest {name}.")

    def followed_up(self) -> None:
        """Another function is needed too. The amounts must differ."""
        name, words = self.errand.amount.name, self.errand.follow_up[1]
        self.followed.append(max(self.calls, key=lambda each: each[name])[self.errand.subject.name])
        self._say(_LATE, f"whichever {self.noun} has the most {name}, also {words}")
        self.notes.append(f"For the {self.noun} with the most {name}, {words} as well.")

    def problem(self) -> Problem:
        errand = self.errand
        used = {name for each in self.calls for name in each}
        arguments = errand.subject, errand.amount, errand.detail, errand.option
        schemas = {each.name: self._schema(each) for each in arguments if each.name in used}
        main = function(errand.function, f"{errand.order.capitalize()}.", **schemas)
        second = function(errand.follow_up[0], "", **{errand.subject.name: text()})
        calls = [call(main, **each) for each in self.calls]
        calls += [call(second, **{errand.subject.name: each}) for each in self.followed]
        told = sorted(self.shards, key=itemgetter(0))
        shards = [pick(self.rng, errand.openings), *(words for _, words in told)]
        # An unused function is not offered: after a vague opening, calling it would be a fair reading.
        functions = [main, second] if self.followed else [main]
        return Problem(self._instruction(), shards, calls, {"functions": functions})

    def _instruction(self) -> str:
        first, *others = (" ".join(each) for each in self.clauses)
        order = f"{self.errand.order.capitalize()} {first}"
        if not others:
            return " ".join([f"{order}, {', '.join(self.common)}.", *self.notes])
        listed = ", ".join([order, *(f"another {each}" for each in others[:-1])])
        common = " and ".join(map(_be, self.common))
        for_all = [f"{'Both' if self.size == 2 else 'All'} should {common}."] if common else []
        return " ".join([f"{listed} and another {others[-1]}.", *for_all, *self.notes])

    def _schema(self, argument: Argument) -> dict[str, Any]:
        if argument is self.errand.option:
            return flag(default=False)
        if argument is self.errand.amount:
            return whole()
        values = list(map(str, argument.values))
        return one_of(values) if len(values) <= _LONGEST_ENUM else text()

    def _open(self) -> None:
        wanted = f"{self.errand.order.split(maxsplit=1)[1]} {self.places[0]}"
        self._say(0, (wanted, f"I'm thinking {wanted}", f"let's have {wanted}"), spread=0)

    def _draw(self, argument: Argument, number: int) -> list[Any]:
        return self.rng.sample(argument.values, number)

    def _share(self, argument: Argument) -> str:
        [value] = self._draw(argument, 1)
        for each in self.calls:
            each[argument.name] = value
        self.common.append(argument.phrase.format(value))
        return self.common[-1]

    def _give(self, argument: Argument, n: int, value: object) -> None:
        self.calls[n][argument.name] = value
        words, name = argument.phrase.format(value), self.names[n]
        self.clauses[n].append(words)
        self._say(
            n,
            (f"{name} should {_be(words)}", f"{name} has to {_be(words)}", f"I want {name} to {_be(words)}"),
        )

    def _say(self, after: float, wordings: str | tuple[str, ...], spread: float = 0.9) -> None:
        """The call of that number is brought up at that time, and its values follow in any order."""
        self.shards.append((after + spread * self.rng.random(), pick(self.rng, wordings)))


def _bare(phrase: str) -> str:
    return phrase.removeprefix("with ")


def _be(phrase: str) -> str:
    """After "should"."""
    return f"have {_bare(phrase)}" if phrase.startswith("with ") else f"be {phrase}"


def _singular(unit: str) -> str:
    return {"people": "person", "boxes": "box", "copies": "copy"}.get(unit, unit.removesuffix("s"))
