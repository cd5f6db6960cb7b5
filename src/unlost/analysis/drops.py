"""What a model loses from one message to several turns, and how much of that is only the wording."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from msgspec import Struct

from unlost.analysis.metrics import overall_ratio

Scores = Mapping[str, Sequence[float]]
"""The scores of each item's repeats."""


class Drop(Struct, frozen=True):
    """Performance on the items that were scored in every one of these settings. Tasks weigh the same."""

    model: str
    strategy: str
    tasks: tuple[str, ...]
    items: int
    full: float | None
    concat: float | None
    sharded: float | None
    wording: float | None  # points lost from full to concat
    turns: float | None  # points lost from concat to sharded
    total: float | None  # points lost from full to sharded
    concat_over_full: float | None  # the paper's overall ratio, as a percentage
    sharded_over_full: float | None


def drop(model: str, strategy: str, by_task: Mapping[str, Mapping[str, Scores]]) -> Drop | None:
    """`by_task` maps a task and a setting to its scores. None where there is nothing to compare."""
    settings = [
        name for name in ("full", "concat", "sharded") if any(task.get(name) for task in by_task.values())
    ]
    if len(settings) < 2:
        return None
    means: dict[str, dict[str, float]] = {}
    items = 0
    for task, scores in by_task.items():
        if paired := set.intersection(*(set(scores.get(name, ())) for name in settings)):
            items += len(paired)
            means[task] = {
                name: 100 * fmean(fmean(scores[name][item]) for item in paired) for name in settings
            }
    if not means:
        return None
    overall = {name: fmean(task[name] for task in means.values()) for name in settings}

    def lost(before: str, after: str) -> float | None:
        return overall[before] - overall[after] if {before, after} <= overall.keys() else None

    def ratio(name: str) -> float | None:
        known = {name, "full"} <= overall.keys()
        return overall_ratio((task[name], task["full"]) for task in means.values()) if known else None

    return Drop(
        model,
        strategy,
        tuple(means),
        items,
        full=overall.get("full"),
        concat=overall.get("concat"),
        sharded=overall.get("sharded"),
        wording=lost("full", "concat"),
        turns=lost("concat", "sharded"),
        total=lost("full", "sharded"),
        concat_over_full=ratio("concat"),
        sharded_over_full=ratio("sharded"),
    )
