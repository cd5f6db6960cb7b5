"""Builds an item's shards together with its reference, for tasks whose answer is source code."""

import re
from random import Random
from typing import NamedTuple

_CHOICE = re.compile(r"<([^<>]*\|[^<>]*)>")


def worded(rng: Random, text: str) -> str:
    """The text with one choice made for each `<this|that>`."""
    return _CHOICE.sub(lambda found: rng.choice(found[1].split("|")), text)


class _Fact(NamedTuple):
    topic: int
    shard: str
    right: str
    slips: tuple[str, ...]


class Script:
    """Shards, each tied to the piece of the reference that depends on it."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self._facts: list[_Fact] = []
        self._topic = 0

    def change_topic(self) -> None:
        self._topic += 1

    def tell(self, shard: str, right: str, slip: str, *slips: str) -> str:
        """Adds a shard, with what someone who heard it writes and what someone who missed it might.

        Returns a mark to put in a template, or in the pieces of a later shard, where that belongs.
        """
        self._facts.append(_Fact(self._topic, shard, right, (slip, *slips)))
        return _mark(len(self._facts) - 1)

    def shards(self, opening: str) -> list[str]:
        """Topics come in any order, each in one piece."""
        places = self.rng.sample(range(self._topic + 1), self._topic + 1)
        facts = sorted(self._facts, key=lambda fact: places[fact.topic])
        return [worded(self.rng, text) for text in (opening, *(fact.shard for fact in facts))]

    def reference(self, template: str) -> str:
        return self._fill(template, {})

    def slips(self, template: str) -> list[str]:
        """Answers that are right but for one shard: at least one for each shard after the opening."""
        return [self._fill(template, {n: slip}) for n, fact in enumerate(self._facts) for slip in fact.slips]

    def _fill(self, template: str, missed: dict[int, str]) -> str:
        for number, fact in reversed(list(enumerate(self._facts))):
            template = template.replace(_mark(number), missed.get(number, fact.right))
        return template


def _mark(number: int) -> str:
    return f"«{number}»"
