"""The paper's three metrics. Each is worked out per item, over its repeats, and then averaged over items."""

from collections.abc import Iterable, Sequence
from statistics import fmean, quantiles
from typing import NamedTuple


class Metrics(NamedTuple):
    """On 0-100."""

    performance: float | None  # the mean
    aptitude: float | None  # the 90th percentile
    unreliability: float | None  # the 90th minus the 10th; one repeat has no spread, so it needs two


def measure(items: Iterable[Sequence[float]]) -> Metrics:
    """`items` holds the scores of each item's repeats, from 0 to 1."""
    means, tops, spreads = [], [], []
    for scores in items:
        means.append(fmean(scores))
        if len(scores) == 1:
            tops.append(scores[0])
            continue
        # "inclusive" is linear interpolation between ranks, NumPy's default.
        low, *_, high = quantiles(scores, n=10, method="inclusive")
        tops.append(high)
        spreads.append(high - low)
    return Metrics(*(100 * fmean(values) if values else None for values in (means, tops, spreads)))


def overall_ratio(tasks: Iterable[tuple[float, float]]) -> float | None:
    """The mean over tasks of setting / full, as a percentage. A task with nothing to lose is left out."""
    ratios = [setting / full for setting, full in tasks if full > 0]
    return 100 * fmean(ratios) if ratios else None
