from random import Random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unlost.analysis import intervals
from unlost.analysis.contrasts import recoveries, within_run
from unlost.analysis.scores import Subject, average, change

SHARES = st.lists(st.lists(st.floats(0, 1), min_size=1, max_size=20), min_size=1, max_size=3)


def one_task(items):
    return {"math": dict(enumerate(items))}


def width(figure):
    return figure.high - figure.low


@given(SHARES)
def test_an_interval_holds_its_value_has_a_width_and_stays_on_the_scale(tasks):
    level = intervals.level(tasks)
    assert level.value == pytest.approx(100 * fmean(map(fmean, tasks)))
    assert 0 <= level.low <= level.value <= level.high <= 100
    assert width(level) > 0
    moved = intervals.difference([2 * x - 1 for x in task] for task in tasks)
    assert -100 <= moved.low <= moved.value <= moved.high <= 100


@pytest.mark.parametrize(
    ("freedom", "tabled"), [(1, 12.706), (2, 4.303), (3, 3.182), (9, 2.262), (49, 2.010)]
)
def test_students_t_agrees_with_the_tables(freedom, tabled):
    assert intervals.student_t(freedom) == pytest.approx(tabled, rel=0.002)


def test_ten_passes_of_ten_are_not_certainty():
    assert intervals.level([[1.0] * 10]).low < 75
    assert intervals.level([[0.0] * 10]).high > 25
    assert intervals.difference([[0.0] * 10]).high > 20


def test_repeats_of_an_item_are_not_counted_as_more_items():
    once, often = (average(one_task([[n % 2] * repeats for n in range(20)])) for repeats in (1, 50))
    assert once == often


def test_pairing_sees_what_two_separate_intervals_cannot():
    random = Random(0)
    before = [random.uniform(0.1, 0.8) for _ in range(40)]
    old, new = one_task([x] for x in before), one_task([x + random.uniform(0, 0.1)] for x in before)
    assert average(old).high > average(new).low
    assert change(old, new).low > 0


@pytest.mark.parametrize(("items", "least", "most"), [(50, 0.93, 0.97), (10, 0.93, 1)])
def test_coverage_of_a_paired_drop(items, least, most):
    random, hits = Random(1), []
    for _ in range(1500):
        chances = [random.random() for _ in range(items)]
        lost = [(random.random() < p) - (random.random() < p / 2) for p in chances]
        figure = intervals.difference([lost])
        hits.append(figure.low <= 25 <= figure.high)
    assert least <= fmean(hits) <= most


def sheet(full, sharded, helped):
    plain = {"full": one_task(full), "sharded": one_task(sharded)}
    return {Subject("m", "none"): plain, Subject("m", "mine"): {"sharded": one_task(helped)}}


def test_the_share_recovered_is_the_gain_over_the_gap():
    (found,) = recoveries(sheet([[1]] * 40, [[0]] * 32 + [[1]] * 8, [[0]] * 8 + [[1]] * 32))
    assert (found.gap.value, found.gain.value, found.recovered.value) == pytest.approx((80, 60, 75))
    assert found.recovered.low < 65 and found.recovered.high > 85


def test_the_share_is_withheld_where_the_gap_may_be_chance():
    (found,) = recoveries(sheet([[1]] * 40, [[0]] + [[1]] * 39, [[1]] * 40))
    assert found.gap.value > 0
    assert found.recovered is None


def test_a_strategy_is_set_against_its_own_model_on_the_items_that_both_have():
    (found,) = within_run(sheet([[1]] * 4, [[0], [0], [1], [1]], [[1], [1]]))
    assert (found.base_strategy, found.change.items, found.change.value) == ("none", 2, 100)
