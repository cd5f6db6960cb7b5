"""The sentences of a report, whatever its format."""

from collections import Counter
from collections.abc import Iterator

from unlost.analysis.drops import Drop
from unlost.analysis.results import Results
from unlost.protocols import PROTOCOLS
from unlost.text import count

NOTHING_TO_LOSE = 5.0
"""Below this score in full, a model cannot do the task at all, and no drop can be seen."""

FEW_ITEMS = 30

_SCORES = {"final": "final score (the last attempt)", "best": "best score (the best attempt)"}
_COUNTS = {
    "errors": ("conversation", "failed for reasons outside the model and left out of the scores"),
    "missing": ("conversation", "not played yet"),
    "overflows": ("conversation", "outgrew the context, for a final score of 0"),
    "crashes": ("conversation", "crashed the agent, for a final score of 0"),
    "no_attempt": ("conversation", "held no attempt at an answer, for a score of 0"),
    "truncated_replies": ("turn", "cut off at the token limit"),
    "user_fallbacks": ("shard", "sent verbatim after the user model failed twice"),
}


def method(results: Results) -> str:
    how = results.method
    return (
        f"Showing the {_SCORES[results.score]}, 0-100. Protocol {how['protocol']}, user {how['user']}, "
        f"judge {how['judge']}, temperature {how['temperature']:g}."
    )


def verdict(drop: Drop) -> list[str]:
    """The drop in plain words: a sentence, then a line for each of its two parts."""
    sample = count(drop.items, "item") + (f" of {len(drop.tasks)} tasks" if len(drop.tasks) > 1 else "")
    if drop.full is not None and drop.full < NOTHING_TO_LOSE:
        return [f"The drop is not measurable: on {sample} it scores {drop.full:.1f} even in one message."]
    lines = [f"On {sample}:"]
    if drop.total is not None:
        lines = [
            f"On {sample}, it scores {drop.full:.1f} when told everything at once and {drop.sharded:.1f} "
            f"when told over several turns: it {_change(drop.total)}."
        ]
    if drop.wording is not None:
        lines.append(f"  To the wording (full to concat) it {_change(drop.wording)}.")
    if drop.turns is not None:
        lines.append(f"  To the turns (concat to sharded) it {_change(drop.turns)}.")
    return lines


def cautions(results: Results) -> Iterator[str]:
    """What a reader should know before trusting the figures."""
    if not results.complete:
        yield "The run is incomplete: give the same command again to finish it."
    if results.score == "final" and PROTOCOLS[results.method["protocol"]].stops_when_correct:
        yield "These conversations stopped at their first correct answer, so the final score is unknown."
    for field, (noun, what) in _COUNTS.items():
        by_setting = Counter[str]()
        for cell in results.cells:
            by_setting[cell.setting] += getattr(cell, field)
        if by_setting.total():
            where = ", ".join(f"{setting} {number:,}" for setting, number in by_setting.items() if number)
            yield f"{count(by_setting.total(), noun)} {what} ({where})."
    for error in results.errors:
        yield f"{count(error.conversations, 'time')}: {error.text}"
    for note in results.notes:
        yield f"{note.model}, in {count(note.conversations, 'conversation')}: {note.text}."
    if any(drop.items < FEW_ITEMS for drop in results.drops):
        yield f"With fewer than {FEW_ITEMS} items, chance alone can move these figures by many points."
    repeats = {number for cell in results.cells if cell.items for number in cell.repeats}
    if repeats == {1}:
        yield "Unreliability needs at least two repeats of each item."
    elif len(repeats) > 1:
        yield f"Items have {min(repeats)} to {max(repeats)} repeats; unreliability grows with their number."


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:,.2f}" if amount >= 1 or amount == 0 else f"${max(amount, 0.0001):.4f}"


def _change(lost: float) -> str:
    if round(lost, 1) == 0:
        return "loses nothing"
    return f"{'loses' if lost > 0 else 'gains'} {abs(lost):.1f} points"
