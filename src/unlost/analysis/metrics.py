"""The paper's metrics of one item, from the scores of its repeats. A figure is their mean over items."""

from collections.abc import Callable, Sequence
from math import comb
from statistics import fmean, quantiles

Metric = Callable[[Sequence[float]], float | None]


def performance(scores: Sequence[float]) -> float:
    return fmean(scores)


def aptitude(scores: Sequence[float]) -> float:
    """The 90th percentile."""
    return _deciles(scores)[-1] if len(scores) > 1 else scores[0]


def unreliability(scores: Sequence[float]) -> float | None:
    """The 90th minus the 10th percentile. One repeat has no spread, so it needs two."""
    if len(scores) < 2:
        return None
    low, *_, high = _deciles(scores)
    return high - low


def pass_k(scores: Sequence[float], k: int) -> float:
    """The chance that k of these pass/fail repeats, drawn without putting back, all pass."""
    return comb(scores.count(1), k) / comb(len(scores), k)


METRICS: dict[str, Metric] = {
    "performance": performance,
    "aptitude": aptitude,
    "unreliability": unreliability,
}


def _deciles(scores: Sequence[float]) -> list[float]:
    return quantiles(scores, n=10, method="inclusive")  # linear between ranks, NumPy's default
