"""Train the two classifiers of single texts, write their weights into the package, and test them.

`effects/` holds requests, each with the function called for it, if any. `sentences/` holds sentences of
replies. Each line opens with its label. All are model-written and model-labelled. Do not read a
`held_out.jsonl` to fix a fault, or it stops being a test.
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from regression import fit, write
from sources import sentences

from unlost.strategies.turns import effects, questions
from unlost.strategies.turns.linear import Linear, Weights

FEWEST_USES = 2
SMALLEST_WEIGHT = 0.05
Line = Sequence[Any]  # a label, then what is read


class Classifier(NamedTuple):
    name: str
    labels: Sequence[str]
    penalty: float
    views: Callable[..., list[set[str]]]  # the features of a whole line, then of any parts that stand alone
    label_of: Callable[..., str]  # at the package's own threshold


def _views_of_a_request(request: str, function: str) -> list[set[str]]:
    halves = [(request, ""), ("", function)] if function else []
    return [effects.features(*each) for each in [(request, function), *halves]]


def _effect_of(request: str, function: str, model: Linear) -> str:
    return (
        "tells" if model.probabilities(effects.features(request, function))[0] < effects.HARMLESS else "acts"
    )


CLASSIFIERS = [
    Classifier("effects", ["acts", "tells"], 3.0, _views_of_a_request, _effect_of),
    Classifier("sentences", questions.KINDS, 0.5, lambda text: [questions.features(text)], questions.kind_of),
]


def train(classifier: Classifier, lines: Sequence[Line]) -> Weights:
    viewed = [(label, classifier.views(*texts)) for label, *texts in lines]
    uses = Counter(name for _, views in viewed for name in views[0])
    names = sorted(name for name, used in uses.items() if used >= FEWEST_USES)
    rows = [view for _, views in viewed for view in views]
    allowed = np.array([label for label, views in viewed for _ in views])[:, None] == classifier.labels
    weights = fit(rows, names, allowed, np.ones(len(rows)), classifier.penalty)
    return {name: row for name, row in weights.items() if name == "bias" or max(row) >= SMALLEST_WEIGHT}


def report(title: str, classifier: Classifier, lines: Sequence[Line], weights: Weights) -> None:
    model, totals = Linear(weights), Counter(label for label, *_ in lines)
    right = Counter(label for label, *texts in lines if classifier.label_of(*texts, model) == label)
    print(
        f"{classifier.name}, {title}, right:",
        *(f"{each} {right[each]}/{totals[each]}" for each in classifier.labels),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--by-source", action="store_true", help="Leave out each file in turn, and write nothing."
    )
    parser.add_argument("data", type=Path, help="The folder that holds dialogues/.")
    args = parser.parse_args()
    for classifier in CLASSIFIERS:
        paths = sorted(Path(__file__).with_name(classifier.name).glob("*.jsonl"))
        files = {path.stem: list(map(json.loads, path.read_text("utf-8").splitlines())) for path in paths}
        held_out = files.pop("held_out")
        if classifier.name == "sentences":
            files["public"] = list(dict.fromkeys(sentences(args.data)))
        for left_out in files if args.by_source else ["held_out"]:
            weights = train(classifier, [line for name in files if name != left_out for line in files[name]])
            report(left_out, classifier, files.get(left_out, held_out), weights)
        if not args.by_source:
            write(classifier.name, weights)


if __name__ == "__main__":
    main()
