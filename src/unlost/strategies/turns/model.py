"""The turn model: a linear classifier of what a turn does. `scripts/turns/train.py` writes its weights."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import msgspec


class Odds(NamedTuple):
    """The probability of each thing that a turn can do."""

    replaces: float  # it goes on with the request, and needs nothing of the reply before it
    adds: float  # it goes on with the request, in answer to that reply
    reacts: float  # it is about that reply
    new: float  # it makes a request of its own


_KNOWN_WORDS = 0.3  # the share of a chat's words that the model must know; below it, it is not English
_PLACES = range(len(Odds._fields))
_BASE = 1 << 24  # a digit is in hundredths
_ZERO = sum(_BASE // 2 * _BASE**place for place in _PLACES)  # half-way up, so that no digit turns negative


class TurnModel:
    """A feature's four weights are digits of one integer, so that a single exact sum adds them all."""

    def __init__(self, weights: Mapping[str, Sequence[float]]) -> None:
        self._weights = {
            name: sum(round(100 * weight) * _BASE**place for place, weight in enumerate(row))
            for name, row in weights.items()
        }
        self._words = frozenset(name[2:] for name in weights if name.startswith("w "))

    def knows(self, tokens: Iterable[str]) -> bool:
        words = [token for token in tokens if token[0].isalpha()]
        return sum(map(self._words.__contains__, words)) >= _KNOWN_WORDS * len(words)

    def odds(self, features: Iterable[str]) -> Odds:
        packed = sum(filter(None, map(self._weights.get, features)), _ZERO)
        scores = [packed // _BASE**place % _BASE for place in _PLACES]
        top = max(scores)
        powers = [math.exp((score - top) / 100) for score in scores]
        total = sum(powers)
        return Odds(*[power / total for power in powers])


@cache
def trained() -> TurnModel:
    return TurnModel(msgspec.json.decode(files(__package__).joinpath("weights.json").read_bytes()))
