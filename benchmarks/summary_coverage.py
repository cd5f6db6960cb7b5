"""How well the lexical fallback of the summary task agrees with the Summary of a Haystack annotators.

Subtopics are dealt alternately into two parts. The thresholds are searched on one, and tested on the other.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import correlation, fmean, quantiles
from typing import NamedTuple

from unlost.tasks.summary.bullets import bullet_of
from unlost.tasks.summary.coverage import FULL_SHARE, PARTIAL_SHARE, Coverage, closest_bullets, coverage_at

ANNOTATED = {"fully_covered": 1.0, "partially_covered": 0.5, "not_covered": 0.0}
PREDICTED = {"FULL_COVERAGE": 1.0, "PARTIAL_COVERAGE": 0.5, "NO_COVERAGE": 0.0}


class Label(NamedTuple):
    """One insight against one summary."""

    subtopic: str
    truth: Coverage
    closest: tuple[float, int | None]
    models: dict[str, Coverage]


def read_labels(path: Path) -> list[Label]:
    labels = []
    for entry in json.loads(path.read_bytes()):
        insights = {insight["insight_id"]: insight["insight"] for insight in entry["reference_insights"]}
        # The labels point at these lines, so they are neither joined nor trimmed.
        bullets = [bullet_of(line).text for line in entry["summary"]]
        closest = dict(zip(insights, closest_bullets(list(insights.values()), bullets), strict=True))
        models: dict[str, dict[str, Coverage]] = defaultdict(dict)
        for key in (key for key in entry if key.startswith("predictions_")):
            for said in entry[key]:
                coverage = Coverage(PREDICTED[said["coverage"]], index(said["bullet_id"], first=1))
                models[said["insight_id"]][key.removeprefix("predictions_")] = coverage
        for said in entry["annotation"]:
            truth = Coverage(ANNOTATED[said["coverage"]], index(said["candidate_id"], first=0))
            name = said["insight_id"]
            labels.append(Label(entry["subtopic_id"], truth, closest[name], models[name]))
    return labels


def index(named: object, first: int) -> int | None:
    """As in grading, a list of several bullets names none."""
    text = str(named).strip("[]")
    return int(text) - first if text.isdigit() else None


def split(labels: list[Label]) -> tuple[list[Label], list[Label]]:
    tuning = set(sorted({label.subtopic for label in labels})[::2])
    return [x for x in labels if x.subtopic in tuning], [x for x in labels if x.subtopic not in tuning]


def tune(labels: list[Label]) -> tuple[float, float]:
    def agreement(pair: tuple[float, float]) -> float:
        return fmean(coverage_at(*label.closest, *pair).level == label.truth.level for label in labels)

    return max(((low / 20, high / 20) for low in range(1, 20) for high in range(low + 1, 21)), key=agreement)


def row(name: str, labels: list[Label], said: list[Coverage]) -> str:
    pairs = [(label.truth, coverage) for label, coverage in zip(labels, said, strict=True)]
    same = [truth.level == coverage.level for truth, coverage in pairs]
    low, high = interval(labels, same)
    pearson = correlation([truth.level for truth, _ in pairs], [coverage.level for _, coverage in pairs])
    covered = [(truth, coverage) for truth, coverage in pairs if truth.bullet is not None]
    linked = [truth.bullet == coverage.bullet for truth, coverage in covered if coverage.level]
    return (
        f"| {name} | {fmean(same):.1%} ({low:.0%}-{high:.0%}) | {pearson:.2f} "
        f"| {fmean(linked):.1%} of {len(linked)} | {sum(linked) / len(covered):.1%} "
        f"| {fmean(coverage.level for coverage in said):.2f} |"
    )


def interval(labels: list[Label], hits: list[bool]) -> tuple[float, float]:
    """A 95% bootstrap interval over subtopics, since their summaries share insights."""
    groups = defaultdict(list)
    for label, hit in zip(labels, hits, strict=True):
        groups[label.subtopic].append(hit)
    rng, clusters = Random(0), list(groups.values())
    draws = (rng.choices(clusters, k=len(clusters)) for _ in range(2000))
    cuts = quantiles((sum(map(sum, draw)) / sum(map(len, draw)) for draw in draws), n=40)
    return cuts[0], cuts[-1]


def table(title: str, labels: list[Label]) -> None:
    print(
        f"\n{title}: {len(labels)} labels of {len({label.subtopic for label in labels})} subtopics, "
        f"mean coverage {fmean(label.truth.level for label in labels):.2f} by the annotators\n"
    )
    print("| judge | same label | correlation | same bullet | found and linked | mean coverage |")
    print("|---|---|---|---|---|---|")
    print(row("lexical fallback", labels, [coverage_at(*label.closest) for label in labels]))
    for model in labels[0].models:
        print(row(model, labels, [label.models[model] for label in labels]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    path = parser.parse_args().data / "benchmarks/summhay/coverage_labels.json"
    if not path.is_file():
        parser.error(f"{path} is not there; name the folder of public data with --data")
    tuning, held_out = split(read_labels(path))
    print(f"Best thresholds on {len(tuning)} labels: {tune(tuning)}; in use: {PARTIAL_SHARE, FULL_SHARE}")
    table("Held out", held_out)
    table("Tuning part", tuning)


if __name__ == "__main__":
    main()
