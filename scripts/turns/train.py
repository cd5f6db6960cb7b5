"""Train the turn model, and write its weights into the package. It takes a few seconds."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from regression import fit, write
from sources import Conversation, conversations

from unlost.strategies.turns.features import Marks, features, window
from unlost.strategies.turns.linear import Weights
from unlost.strategies.turns.model import Odds
from unlost.strategies.turns.reading import Reading

FEWEST_SOURCES = 5  # for a word; one that fewer use tells of a source's topic or style, not of a move
FEWEST_USES = 4
PENALTY = 3.0


def train(chats: Sequence[Conversation]) -> Weights:
    """Softmax regression on the probability of any of a turn's possible moves."""
    rows = [
        (chat.source, _features_at(turns, index), moves)
        for chat in chats
        if (turns := list(map(Reading, chat.exchanges)))
        for index, moves in enumerate(chat.moves)
        if moves
    ]
    allowed = np.array([[move in moves for move in Odds._fields] for _, _, moves in rows])
    # A large source counts for more than a small one, but far from in proportion.
    sizes = Counter(source for source, _, _ in rows)
    counts = np.array([min((400 / sizes[source]) ** 0.5, 2) for source, _, _ in rows])
    return fit([found for _, found, _ in rows], _common_features(rows), allowed, counts, PENALTY)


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that holds dialogues/ and sharded/.")
    write("moves", train(list(conversations(parser.parse_args().data))))


if __name__ == "__main__":
    main()
