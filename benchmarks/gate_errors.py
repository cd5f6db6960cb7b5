"""How often the regression gate raises a false alarm, and how often it sees the loss that it says it can.

python benchmarks/gate_errors.py [--samples 2000]
"""

import argparse
from random import Random
from statistics import fmean, median

from interval_coverage import KINDS

from unlost.analysis.baseline import FORMAT, Baseline, Line
from unlost.analysis.gate import Limits, hold_to
from unlost.analysis.scores import Subject

LEVEL = 0.8  # how well sharded goes, of what the item allows


def play(items, repeats, random, broken=0.0):
    """A run in which that share of the items has stopped working."""
    lines = []
    for number, score in enumerate(items):
        works = random.random() >= broken
        scores = [works * score(random, LEVEL) for _ in range(repeats)]
        lines.append(Line(0, "task", str(number), "", {"sharded": scores}))
    return Baseline(FORMAT, "final", {}, {}, {}, 0, [Subject("model", "none")], lines)


def checks(draw, size, repeats, samples, random, broken=0.0):
    for _ in range(samples):
        items = [draw(random) for _ in range(size)]
        run, base = play(items, repeats, random, broken), play(items, repeats, random)
        yield hold_to(Limits(), run, base).checks[0]


def main(samples):
    random = Random(0)
    print(f"{'':18}items  N  false alarms  unmeasurable  stated loss  seen")
    for size, repeats in ((20, 5), (50, 1), (50, 5), (200, 5)):
        for kind, draw in KINDS.items():
            same = list(checks(draw, size, repeats, samples, random))
            stated = median(check.visible for check in same if check.visible)
            start = 100 * fmean(draw(random)(random, LEVEL) for _ in range(50_000))
            worse = checks(draw, size, repeats, samples // 2, random, stated / start)
            alarms, blind = (fmean(c.outcome == name for c in same) for name in ("beyond", "unmeasurable"))
            seen = fmean(check.outcome == "beyond" for check in worse)
            print(
                f"{kind:18}{size:5}{repeats:3}{alarms:14.1%}{blind:14.1%}{stated:13.1f}{seen:6.0%}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--samples", type=int, default=2000)
    main(parser.parse_args().samples)
