"""What a run's figures come to: whether a model gets lost, and which strategy the evidence supports."""

import shlex
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Literal, get_args

from msgspec import Struct

from unlost.analysis.cells import Cell
from unlost.analysis.drops import NOTHING_TO_LOSE, Drop
from unlost.analysis.harm import Harm, Verdict
from unlost.analysis.intervals import Figure, Z
from unlost.analysis.stopping import Stopping
from unlost.analysis.strategy_results import StrategyResult
from unlost.strategies.chain import is_a_baseline

FEW_ITEMS = 30
CEILING = 100 - NOTHING_TO_LOSE
SMALL_LOSS = 5.0  # points

Loss = Literal["clear", "small", "unsure", "ceiling", "floor", "not measured"]
Evidence = Literal["supported", "promising", "unproven", "harmful"]
Doubt = Literal["screened", "many tried", "failures"]


class Candidate(Struct, frozen=True):
    """A strategy that was played beside the plain model in sharded."""

    strategy: str
    evidence: Evidence
    doubt: Doubt | None  # why a clear gain is only promising
    screened: bool  # on few items, and on at most half of the plain model's
    gain: Figure
    recovered: Figure | None
    token_multiple: float | None
    calls: float | None  # a conversation
    cost: float | None  # dollars a conversation
    harm: Verdict | Literal["not measured"]


class Recommendation(Struct, frozen=True):
    model: str
    baseline: str  # the strategy whose loss this is: none, if that was played
    loss: Loss
    drop: Figure | None  # from one message to several turns
    strategy: str | None  # the one to turn on, if the evidence supports any
    command: str | None  # None also for a strategy that exists only as a Python object
    candidates: tuple[Candidate, ...]  # the best supported first
    too_easy: tuple[str, ...] = ()  # tasks at the ceiling
    too_hard: tuple[str, ...] = ()  # tasks at the floor


def recommend(
    cells: Sequence[Cell],
    drops: Sequence[Drop],
    strategies: Sequence[StrategyResult],
    harms: Sequence[Harm],
    upstream: str | None,
    stopping: Stopping | None,
) -> Iterator[Recommendation]:
    """One for each model. `upstream` is what the run's agents called, where that is known."""
    drop_of = {(each.model, each.strategy): each for each in drops if each.sharded}
    for model in dict.fromkeys(cell.model for cell in cells):
        own = [cell for cell in cells if cell.model == model]
        baseline = min((cell.strategy for cell in own), key=lambda name: name != "none")
        drop = drop_of.get((model, baseline))
        rows = [row for row in strategies if row.model == model]
        verdicts = {harm.strategy: harm.verdict for harm in harms if harm.model == model}
        ranked = sorted(_candidates(rows, verdicts, own, stopping.z if stopping else Z), key=_rank)
        best = ranked[0].strategy if ranked and ranked[0].evidence == "supported" else None
        easy, hard = _at_the_ends([cell for cell in own if cell.strategy == baseline], drop)
        yield Recommendation(
            model,
            baseline,
            _loss(drop, small_loss(stopping), {*easy, *hard}),
            (drop.total or drop.turns) if drop else None,
            best,
            best and _command(model, best, upstream),
            tuple(ranked),
            easy,
            hard,
        )


def small_loss(stopping: Stopping | None) -> float:
    """A run that could stop when sure has a margin of its own."""
    return stopping.margin if stopping else SMALL_LOSS


def _at_the_ends(cells: Sequence[Cell], drop: Drop | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The tasks whose items are too easy to show a loss, and those whose items are too hard."""
    tasks, start = drop.tasks if drop else (), "full" if drop and drop.full else "concat"
    scores = {(cell.task, cell.setting): cell.performance or 0.0 for cell in cells}
    return (
        tuple(task for task in tasks if min(scores[task, start], scores[task, "sharded"]) >= CEILING),
        tuple(task for task in tasks if scores[task, start] < NOTHING_TO_LOSE),
    )


def _loss(drop: Drop | None, small: float, at_the_ends: set[str]) -> Loss:
    if drop is None:
        return "not measured"
    start, lost = drop.full or drop.concat, drop.total or drop.turns
    assert start and drop.sharded and lost
    if not drop.measurable:
        return "floor"
    if lost.low > 0:
        return "clear"
    # Conversations that were left out may hide a loss.
    most = drop.worst_case.drop if drop.worst_case else lost
    at_the_top = min(start.value, drop.sharded.value) >= CEILING
    if (at_the_top or at_the_ends == set(drop.tasks)) and most.value <= SMALL_LOSS:
        return "ceiling"
    return "small" if most.high < small else "unsure"


def _candidates(
    rows: Sequence[StrategyResult], verdicts: dict[str, Verdict], cells: Sequence[Cell], z: float
) -> Iterator[Candidate]:
    gains = [(row, row.gain) for row in rows if row.gain]
    plain = max((row.items for row in rows if (row.strategy, row.setting) == ("none", "sharded")), default=0)
    for row, gain in gains:
        harm = verdicts.get(row.strategy)
        screened = gain.items < FEW_ITEMS and 2 * gain.items <= plain
        doubt: Doubt | None = None
        harmful = harm == "harm" or gain.high < 0 or is_a_baseline(row.strategy)
        evidence: Evidence = "harmful" if harmful else "unproven"
        if evidence == "unproven" and gain.low > 0:
            if screened:
                doubt = "screened"
            elif _low_among(len(gains), gain, z) <= 0:
                doubt = "many tried"
            elif gain.low <= _failed_share(row, cells):
                doubt = "failures"
            evidence = "promising" if doubt else "supported"
        yield Candidate(
            *(row.strategy, evidence, doubt, screened, gain, row.recovered),
            *(row.token_multiple, row.calls, row.cost, harm or "not measured"),
        )


def _rank(candidate: Candidate) -> tuple[int, bool, float]:
    """By the gain that it is sure to have, so that a lucky few items do not win."""
    return get_args(Evidence).index(candidate.evidence), candidate.screened, -candidate.gain.low


def _low_among(tried: int, gain: Figure, z: float) -> float:
    """The interval's lower end with Bonferroni's correction: of many strategies, one gains by chance."""
    needed = NormalDist().inv_cdf(1 - 0.025 / tried)
    return gain.value - (gain.value - gain.low) * needed / z  # that of a stopped run has it already


def _failed_share(row: StrategyResult, cells: Sequence[Cell]) -> float:
    """The most points that the gain could owe to conversations which were left out, on either side."""
    sides = [
        [c for c in cells if (c.strategy, c.setting) == (name, "sharded") and c.task in row.tasks]
        for name in (row.strategy, "none")
    ]
    return sum(
        100 * sum(c.errors for c in side) / sum(c.errors + c.conversations for c in side) for side in sides
    )


def _command(model: str, strategy: str, upstream: str | None) -> str | None:
    if strategy.startswith("object:"):
        return None
    provider, colon, _ = model.partition(":")
    if colon and provider not in ("python", "agent", "object"):
        upstream = model
    return shlex.join(["unlost", "serve", "--upstream", upstream or "URL", "--strategy", strategy])
