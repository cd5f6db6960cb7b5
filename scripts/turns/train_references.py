"""Train the classifier of whether a turn leans on the code before it, and write its weights into the package.

Each line in `references/` is a chat that ends on a draft, with next turns that lean on it and others that
stand alone. All are model-written and model-labelled. `benchmarks/rewrites.py` tests it on others.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from regression import write
from sources import REACTS, REPLACES, conversations, exchanges_of
from train_texts import Classifier, report, train

from unlost.strategies.turns.features import window
from unlost.strategies.turns.linear import Linear
from unlost.strategies.turns.reading import Reading
from unlost.strategies.turns.references import features, leans_on_the_reply
from unlost.strategies.turns.replies import CODE

Line = tuple[str, Sequence[Reading], Reading]


def _label_of(earlier: Sequence[Reading], turn: Reading, model: Linear) -> str:
    return "leans" if leans_on_the_reply(earlier, turn, model=model) else "alone"


REFERENCES = Classifier("references", ["leans", "alone"], 3.0, lambda *line: [features(*line)], _label_of)


def _written_for_it(path: Path) -> Iterator[Line]:
    for record in map(json.loads, path.read_text("utf-8").splitlines()):
        said, replies = record["chat"][::2], record["chat"][1::2]
        for label in REFERENCES.labels:
            for text in record[label]:
                *earlier, turn = map(Reading, exchanges_of([*said, text], replies))
                yield label, earlier, turn


def _of_the_turn_model(data: Path) -> Iterator[Line]:
    for chat in conversations(data):
        turns = list(map(Reading, chat.exchanges))
        for index, moves in enumerate(chat.moves):
            if moves in (REACTS, REPLACES) and turns[index - 1].form in CODE:
                yield "leans" if moves == REACTS else "alone", window(turns, index), turns[index]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that holds dialogues/ and sharded/.")
    lines = list(_of_the_turn_model(parser.parse_args().data))
    for path in sorted(Path(__file__).with_name("references").glob("*.jsonl")):
        lines += _written_for_it(path)
    weights = train(REFERENCES, lines)
    report("trained on", REFERENCES, lines, weights)
    write(REFERENCES.name, weights)


if __name__ == "__main__":
    main()
