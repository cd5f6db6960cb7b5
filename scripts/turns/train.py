"""Train the turn model, and write its weights into the package. It takes a few seconds."""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sources import Conversation, conversations

from unlost.strategies import turns
from unlost.strategies.turns.features import Marks, features, window
from unlost.strategies.turns.model import Odds
from unlost.strategies.turns.reading import Reading

FEWEST_SOURCES = 5  # for a word; one that fewer use tells of a source's topic or style, not of a move
FEWEST_USES = 4
PENALTY = 3.0
STEPS = 200


def train(chats: Sequence[Conversation]) -> dict[str, list[float]]:
    """Softmax regression on the probability of any of a turn's possible moves."""
    rows = [
        (chat.source, _features_at(turns, index), moves)
        for chat in chats
        if (turns := list(map(Reading, chat.exchanges)))
        for index, moves in enumerate(chat.moves)
        if moves
    ]
    columns = {name: column for column, name in enumerate(_common_features(rows))}
    cells = [(n, columns[name]) for n, row in enumerate(rows) for name in sorted(row[1]) if name in columns]
    row_of, column_of = np.array(cells).T
    allowed = np.array([[move in moves for move in Odds._fields] for _, _, moves in rows])
    # A large source counts for more than a small one, but far from in proportion.
    sizes = Counter(source for source, _, _ in rows)
    counts = np.array([min((400 / sizes[source]) ** 0.5, 2) for source, _, _ in rows])[:, None]

    weights, squares, velocity = np.zeros((3, len(columns), len(Odds._fields)))
    for _ in range(STEPS):  # AdaGrad with momentum
        scores = np.stack([np.bincount(row_of, each[column_of]) for each in weights.T], axis=1)
        powers = np.exp(scores - scores.max(axis=1, keepdims=True))
        errors = counts * (_shares(powers) - _shares(powers * allowed))
        slope = np.stack([np.bincount(column_of, each[row_of]) for each in errors.T], axis=1)
        slope += PENALTY * weights
        squares += slope**2
        velocity = 0.8 * velocity - 0.1 * slope / np.sqrt(squares + 1e-9)
        weights += velocity
    return dict(zip(columns, (weights.round(2) + 0.0).tolist(), strict=True))


def _features_at(turns: Sequence[Reading], index: int) -> set[str]:
    earlier, said = window(turns, index), turns[index].said
    return features(earlier, said, Marks.of(earlier, said))


def _common_features(rows: Sequence[tuple[str, set[str], set[str]]]) -> list[str]:
    uses, sources = Counter[str](), defaultdict(set)
    for source, names, _ in rows:
        uses.update(names)
        for name in names:
            sources[name].add(source)
    return sorted(
        name
        for name, used in uses.items()
        if used >= FEWEST_USES and (name[1] != " " or len(sources[name]) >= FEWEST_SOURCES)
    )


def _shares(powers: np.ndarray) -> np.ndarray:
    return powers / powers.sum(axis=1, keepdims=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that holds dialogues/ and sharded/.")
    weights = train(list(conversations(parser.parse_args().data)))
    lines = [f"{json.dumps(name)}:{json.dumps(row, separators=(',', ':'))}" for name, row in weights.items()]
    path = Path(turns.__file__).with_name("weights.json")
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    print(f"Wrote {len(weights):,} features to {path}")


if __name__ == "__main__":
    main()
