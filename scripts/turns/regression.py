"""Softmax regression on named features, and the file that holds its weights."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from unlost.strategies import turns
from unlost.strategies.turns.linear import Weights

STEPS = 200


def fit(
    rows: Sequence[set[str]], names: Sequence[str], allowed: np.ndarray, counts: np.ndarray, penalty: float
) -> Weights:
    """It raises the probability of any of a row's `allowed` classes."""
    columns = {name: column for column, name in enumerate(names)}
    cells = [(n, columns[name]) for n, row in enumerate(rows) for name in sorted(row) if name in columns]
    row_of, column_of = np.array(cells).T
    weights, squares, velocity = np.zeros((3, len(columns), allowed.shape[1]))
    for _ in range(STEPS):  # AdaGrad with momentum
        scores = np.stack([np.bincount(row_of, each[column_of]) for each in weights.T], axis=1)
        powers = np.exp(scores - scores.max(axis=1, keepdims=True))
        errors = counts[:, None] * (_shares(powers) - _shares(powers * allowed))
        slope = np.stack([np.bincount(column_of, each[row_of]) for each in errors.T], axis=1)
        slope += penalty * weights
        squares += slope**2
        velocity = 0.8 * velocity - 0.1 * slope / np.sqrt(squares + 1e-9)
        weights += velocity
    return dict(zip(names, (weights.round(2) + 0.0).tolist(), strict=True))


def _shares(powers: np.ndarray) -> np.ndarray:
    return powers / powers.sum(axis=1, keepdims=True)


def write(classifier: str, weights: Weights) -> None:
    """Into the package, a feature a line."""
    lines = [f"{json.dumps(name)}:{json.dumps(row, separators=(',', ':'))}" for name, row in weights.items()]
    path = Path(turns.__file__).with_name("weights") / f"{classifier}.json"
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    print(f"Wrote {len(weights):,} features to {path}")
