"""A linear classifier of named features, in pure Python. The scripts in `scripts/turns` write its weights."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files

import msgspec

Weights = Mapping[str, Sequence[float]]
"""For each feature, one weight for each class."""

_BASE = 1 << 24  # a digit is in hundredths


class Linear:
    """A feature's weights are digits of one integer, so that a single exact sum adds them all."""

    def __init__(self, weights: Weights) -> None:
        self._units = [_BASE**place for place in range(len(weights["bias"]))]
        self._zero = _BASE // 2 * sum(self._units)  # half-way up, so that no digit turns negative
        self._weights = {
            name: sum([round(100 * weight) * unit for weight, unit in zip(row, self._units, strict=True)])
            for name, row in weights.items()
        }

    def probabilities(self, features: Iterable[str]) -> list[float]:
        packed = sum(filter(None, map(self._weights.get, features)), self._zero)
        scores = [packed // unit % _BASE for unit in self._units]
        top = max(scores)
        powers = [math.exp((score - top) / 100) for score in scores]
        total = sum(powers)
        return [power / total for power in powers]


def stored_weights(name: str) -> Weights:
    content = files(__package__).joinpath("weights", f"{name}.json").read_bytes()
    return msgspec.json.decode(content, type=dict[str, list[float]])


@cache
def stored(name: str) -> Linear:
    return Linear(stored_weights(name))
