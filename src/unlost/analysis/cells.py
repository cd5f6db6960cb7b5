"""One row of figures for each model, strategy, task and setting."""

from collections import Counter, defaultdict
from typing import Literal

from msgspec import Struct

from unlost.analysis.metrics import measure
from unlost.runs.store import CellKey, Row

Score = Literal["best", "final"]


class Cell(Struct, frozen=True):
    model: str
    strategy: str
    task: str
    setting: str
    items: int
    conversations: int  # those scored
    errors: int  # failures of the infrastructure, kept out of the scores
    missing: int  # asked for, and not played yet
    performance: float | None
    aptitude: float | None
    unreliability: float | None
    repeats: tuple[int, int]  # the fewest and the most of any item: unreliability grows with them
    overflows: int
    crashes: int
    no_attempt: int
    truncated_replies: int
    user_fallbacks: int


class Tally:
    """Gathers the conversations of one cell."""

    def __init__(self) -> None:
        self.scores: defaultdict[str, list[float]] = defaultdict(list)
        self._repeats = Counter[str]()
        self._counts = Counter[str]()

    def add(self, row: Row, score: Score) -> None:
        counts = self._counts
        counts[row.status] += 1
        if row.status == "error":
            return
        self._repeats[row.item] += 1
        counts["no_attempt"] += not row.attempts
        counts["truncated"] += row.truncated
        counts["fallbacks"] += row.fallbacks
        if (value := getattr(row, score)) is not None:
            self.scores[row.item].append(value)

    def cell(self, key: CellKey, planned: int) -> Cell:
        counts, repeats = self._counts, self._repeats.values()
        metrics = measure(self.scores.values())
        return Cell(
            *key,
            items=len(repeats),
            conversations=sum(repeats),
            errors=counts["error"],
            missing=max(0, planned - sum(repeats) - counts["error"]),
            performance=metrics.performance,
            aptitude=metrics.aptitude,
            unreliability=metrics.unreliability,
            repeats=(min(repeats, default=0), max(repeats, default=0)),
            overflows=counts["overflow"],
            crashes=counts["crash"],
            no_attempt=counts["no_attempt"],
            truncated_replies=counts["truncated"],
            user_fallbacks=counts["fallbacks"],
        )
