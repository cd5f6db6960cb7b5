"""How often the 95% intervals hold the true value, by simulation.

Each population is 20,000 made-up items, so its true figures are known. Samples are drawn from it.

python benchmarks/interval_coverage.py [--samples 4000]
"""

import argparse
from random import Random
from statistics import fmean

from unlost.analysis import intervals
from unlost.analysis.metrics import aptitude, pass_k, unreliability

POPULATION = 20_000


def coins(chance):
    return lambda random, level: float(random.random() < chance * level)


def bleu(base):
    return lambda random, level: min(1.0, max(0.0, random.gauss(base * level, 0.06)))


# Each draws an item: a function from how well the setting goes, from 0 to 1, to one score.
KINDS = {
    "mixed items": lambda random: coins(random.betavariate(2, 1)),
    "easy or hopeless": lambda random: coins(random.betavariate(0.4, 0.2)),
    "strong model": lambda random: coins(random.betavariate(4.5, 0.5)),
    "BLEU": lambda random: bleu(random.betavariate(4, 6)),
}


def population(kind, repeats, random):
    """For each item, the scores of full, sharded, a remedy, and sharded played again."""
    items = []
    for _ in range(POPULATION):
        score, kept = KINDS[kind](random), random.betavariate(1.2, 1.2)
        items.append(
            [[score(random, level) for _ in range(repeats)] for level in (1, kept, (1 + kept) / 2, kept)]
        )
    return items


def figures(items, pass_or_fail):
    """For each figure: how to estimate it, the value of each item, and its true value."""
    full, sharded, helped, again = ([fmean(item[n]) for item in items] for n in range(4))
    repeats = len(items[0][0])

    def mean_of(estimate, values):
        return lambda sample: estimate([sample]), values, 100 * fmean(values)

    def ratio_of(estimate, pairs):
        return estimate, pairs, 100 * fmean(x for x, _ in pairs) / fmean(y for _, y in pairs)

    found = {
        "performance": mean_of(intervals.level, full),
        "drop": mean_of(intervals.difference, [f - s for f, s in zip(full, sharded, strict=True)]),
        "no change": mean_of(intervals.difference, [a - s for a, s in zip(again, sharded, strict=True)]),
        "recovered": ratio_of(
            lambda sample: intervals.ratio([sample]),
            [(h - s, f - s) for f, s, h in zip(full, sharded, helped, strict=True)],
        ),
        "over full": ratio_of(
            lambda sample: intervals.mean_ratio([sample]), list(zip(sharded, full, strict=True))
        ),
        # Like a bin of a failure mode, to which items bring different numbers of conversations.
        "share": ratio_of(
            intervals.share,
            [(sum(item[1][: 1 + n % repeats]), 1 + n % repeats) for n, item in enumerate(items)],
        ),
    }
    if repeats > 1:
        metrics = {"aptitude": aptitude, "unreliability": unreliability}
        found |= {
            name: mean_of(intervals.level, [metric(item[1]) for item in items])
            for name, metric in metrics.items()
        }
    if repeats > 1 and pass_or_fail:
        found["pass^3"] = mean_of(intervals.skewed_level, [pass_k(item[1], 3) for item in items])
    return found


def coverage(estimate, values, truth, size, samples, random):
    """Of the samples for which the figure is not withheld."""
    given = [figure for _ in range(samples) if (figure := estimate(random.choices(values, k=size)))]
    return 100 * fmean(figure.low <= truth <= figure.high for figure in given)


def main(samples):
    random = Random(1)
    cases = {
        f"{kind}, N={repeats}": figures(population(kind, repeats, random), kind != "BLEU")
        for kind in KINDS
        for repeats in (1, 5, 10)
    }
    names = list(dict.fromkeys(name for case in cases.values() for name in case))
    for size in (50, 10):
        print(f"\n{f'{size} items':24}" + "".join(f"{name:>14}" for name in names))
        for case, found in cases.items():
            cells = (
                f"{coverage(*found[name], size, samples, random):.1f}" if name in found else "-"
                for name in names
            )
            print(f"{case:24}" + "".join(f"{cell:>14}" for cell in cells), flush=True)

    print(
        "\nThe lowest coverage at the ends: true scores from 90 to 99.9, and drops from 0.1 to 10, with N=1"
    )
    for size in (50, 10):
        lowest = [100.0, 100.0]
        for rare in (1, 5, 10, 20, 30, 50, 70, 100):
            for n, (estimate, values) in enumerate(
                [
                    (intervals.level, [0.0] * rare + [1.0] * (1000 - rare)),
                    (intervals.difference, [1.0] * rare + [0.0] * (1000 - rare)),
                ]
            ):
                found = coverage(
                    lambda sample, f=estimate: f([sample]), values, 100 * fmean(values), size, samples, random
                )
                lowest[n] = min(lowest[n], found)
        print(f"{size} items: score {lowest[0]:.1f}, drop {lowest[1]:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--samples", type=int, default=4000)
    main(parser.parse_args().samples)
