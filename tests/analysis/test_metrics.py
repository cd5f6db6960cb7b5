import csv
from itertools import combinations
from math import comb
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unlost.analysis.drops import drop
from unlost.analysis.intervals import mean_ratio
from unlost.analysis.metrics import METRICS, pass_k
from unlost.analysis.scores import Subject, average

PLAIN = Subject("m", "none")


def measure(items):
    """Performance, aptitude and unreliability."""
    scores = {"task": dict(enumerate(items))}
    return tuple((figure := average(scores, metric)) and figure.value for metric in METRICS.values())


def overall_ratio(pairs):
    figure = mean_ratio([pair] for pair in pairs)
    return figure and figure.value


@pytest.mark.parametrize(
    ("passes", "aptitude", "unreliability"),
    [(0, 0, 0), (1, 10, 10), *((n, 100, 100) for n in range(2, 9)), (9, 100, 10), (10, 100, 0)],
)
def test_worked_values_for_ten_repeats(passes, aptitude, unreliability):
    scores = [1.0] * passes + [0.0] * (10 - passes)
    assert measure([scores]) == pytest.approx((10 * passes, aptitude, unreliability))


@pytest.mark.parametrize(("repeats", "expected"), [(3, 38), (5, 51), (10, 65)])
def test_expected_unreliability_grows_with_the_repeats(repeats, expected):
    expectation = sum(
        comb(repeats, n) * 0.8**n * 0.2 ** (repeats - n) * measure([[1] * n + [0] * (repeats - n)])[2]
        for n in range(repeats + 1)
    )
    assert round(expectation) == expected


@given(st.lists(st.lists(st.floats(0, 1), min_size=2, max_size=12), min_size=1, max_size=8))
def test_metrics_agree_with_numpy(items):
    top, bottom = (np.array([np.percentile(scores, q) for scores in items]) for q in (90, 10))
    expected = np.mean([np.mean(scores) for scores in items]), top.mean(), (top - bottom).mean()
    assert measure(items) == pytest.approx([100 * value for value in expected], abs=1e-9)


@given(st.lists(st.sampled_from([0.0, 1.0]), min_size=3, max_size=8), st.integers(1, 3))
def test_pass_k_is_the_share_of_draws_that_all_pass(scores, k):
    assert pass_k(scores, k) == pytest.approx(fmean(map(all, combinations(scores, k))))


def test_what_is_undefined_is_none():
    assert measure([[1.0], [0.0]]) == (50, 50, None)
    assert measure([]) == (None, None, None)
    assert overall_ratio([(10, 0), (20, 0)]) is None


def test_overall_ratio_reproduces_the_papers_table(shared):
    tasks = ("code", "database", "actions", "data2text", "math", "summary")
    sharded = []
    for row in csv.DictReader((shared / "paper_table1.csv").read_text().splitlines()):
        for setting in ("concat", "sharded"):
            pairs = [
                (float(row[f"{setting}_{t}"]), float(row[f"full_{t}"])) for t in tasks if row[f"full_{t}"]
            ]
            assert overall_ratio(pairs) == pytest.approx(float(row[f"{setting}_over_full"]), abs=0.15)
        sharded.append(overall_ratio(pairs))
    assert fmean(sharded) == pytest.approx(61.0, abs=0.05)


def test_the_drop_uses_only_items_scored_in_every_setting():
    scores = {
        "full": {"a": [1, 1], "b": [0, 0]},
        "concat": {"a": [1, 0], "b": [0, 0]},
        "sharded": {"a": [0, 0]},
    }
    found = drop(PLAIN, {setting: {"math": items} for setting, items in scores.items()})
    figures = found.full, found.wording, found.turns, found.total
    assert (found.items, *(figure.value for figure in figures)) == (1, 100, 50, 50, 100)


def test_tasks_weigh_the_same_in_the_drop():
    many = {"full": {"a": [1], "b": [1], "c": [1]}, "sharded": {"a": [1], "b": [1], "c": [1]}}
    few = {"full": {"z": [1]}, "sharded": {"z": [0]}}
    found = drop(PLAIN, {setting: {"math": many[setting], "code": few[setting]} for setting in many})
    assert (found.total.value, found.wording, found.sharded_over_full.value) == (50, None, 50)


def test_items_that_lack_concat_still_count_in_the_whole_drop():
    full, sharded = {"a": [1], "b": [1]}, {"a": [1], "b": [0]}
    found = drop(PLAIN, {"full": {"t": full}, "concat": {"t": {"a": [1]}}, "sharded": {"t": sharded}})
    assert (found.items, found.total.value, found.turns.items, found.turns.value) == (2, 50, 1, 0)
