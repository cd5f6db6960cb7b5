import math

import pytest

from unlost.strategies.turns.linear import Linear


def test_the_packed_sum_is_a_softmax_of_each_class_by_itself():
    model = Linear({"bias": [0.5, -0.25, 0.0], "a": [-30.0, 2.0, 0.01], "b": [29.0, -3.0, 0.0]})
    powers = [math.exp(score) for score in (-0.5, -1.25, 0.01)]
    expected = [power / sum(powers) for power in powers]
    assert model.probabilities({"bias", "a", "b", "unseen"}) == pytest.approx(expected)
