"""The turn model: a linear classifier of what a turn does. `scripts/turns/train.py` writes its weights."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from unlost.strategies.turns.linear import Linear, Weights, stored_weights


class Odds(NamedTuple):
    """The probability of each thing that a turn can do."""

    replaces: float  # it goes on with the request, and needs nothing of the reply before it
    adds: float  # it goes on with the request, in answer to that reply
    reacts: float  # it is about that reply
    new: float  # it makes a request of its own


_KNOWN_WORDS = 0.3  # the share of a chat's words that the model must know; below it, it is not English


class TurnModel:
    def __init__(self, weights: Weights) -> None:
        self._linear = Linear(weights)
        self._words = frozenset(name[2:] for name in weights if name.startswith("w "))

    def knows(self, tokens: Iterable[str]) -> bool:
        words = [token for token in tokens if token[0].isalpha()]
        return sum(map(self._words.__contains__, words)) >= _KNOWN_WORDS * len(words)

    def odds(self, features: Iterable[str]) -> Odds:
        return Odds(*self._linear.probabilities(features))


@cache
def trained() -> TurnModel:
    return TurnModel(stored_weights("moves"))
