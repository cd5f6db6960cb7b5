"""All the figures of a run, from its folder alone."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from unlost.analysis.cells import Cell, Score, Tally
from unlost.analysis.drops import Drop, Scores, drop
from unlost.errors import InputError
from unlost.protocols import PROTOCOLS
from unlost.runs.ledger import Spend
from unlost.runs.store import CellKey, Store
from unlost.simulation.conversation import Conversation
from unlost.simulation.settings import SETTINGS


class Note(Struct, frozen=True):
    """Something that bears on how far the figures can be trusted."""

    model: str
    text: str
    conversations: int


class Results(Struct, frozen=True):
    folder: Path
    score: Score
    method: dict[str, Any]  # the protocol, user, judge, temperature, seed and so on
    versions: dict[str, str]  # of the models that have one
    cells: tuple[Cell, ...]
    drops: tuple[Drop, ...]
    spend: tuple[Spend, ...]
    notes: tuple[Note, ...]
    errors: tuple[Note, ...]  # the most common messages of conversations that failed or crashed

    @property
    def complete(self) -> bool:
        """Whether every conversation that was asked for has been scored."""
        return not any(cell.errors or cell.missing for cell in self.cells)

    def cell(self, **wanted: str) -> Cell:
        """The one cell with these values, as in `cell(task="math", setting="sharded")`."""
        found = [
            cell for cell in self.cells if all(getattr(cell, key) == value for key, value in wanted.items())
        ]
        if len(found) != 1:
            raise LookupError(
                f"{len(found)} cells match {wanted}; name the model, strategy, task and setting"
            )
        return found[0]

    def conversations(self) -> Iterator[Conversation]:
        """Every transcript, read one at a time."""
        with Store.read(self.folder) as store:
            yield from store.conversations()


def read_results(folder: Path, score: Score | None = None) -> Results:
    if score not in (None, "best", "final"):
        raise InputError(f"unknown score {score!r}; choose from: best, final")
    with Store.read(folder) as store:
        method, planned = store.meta("method"), store.planned()
        if method is None:
            raise InputError(f"the run in {folder} has not started yet; wait for its first conversation")
        score = score or ("best" if PROTOCOLS[method["protocol"]].stops_when_correct else "final")
        tallies = defaultdict(Tally, {key: Tally() for key in _in_order(list(planned))})
        notes, errors = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        for row in store.rows():
            tallies[row.model, row.strategy, row.task, row.setting].add(row, score)
            for note in row.notes.splitlines():
                notes[row.model, note] += 1
            if row.error and row.status != "overflow":
                errors[row.model, row.error] += 1
        return Results(
            store.folder,
            score,
            method,
            store.meta("versions", {}),
            cells=tuple(tally.cell(key, planned.get(key, 0)) for key, tally in tallies.items()),
            drops=_drops(tallies),
            spend=tuple(store.spend()),
            notes=tuple(Note(*key, number) for key, number in notes.most_common()),
            errors=tuple(Note(*key, number) for key, number in errors.most_common(3)),
        )


def _in_order(keys: list[CellKey]) -> list[CellKey]:
    """Models, strategies and tasks as they were first named; settings from easiest to hardest."""
    ranks = [list(dict.fromkeys(key[part] for key in keys)) for part in range(3)]
    ranks.append([*SETTINGS, *(key[3] for key in keys)])
    return sorted(keys, key=lambda key: [rank.index(name) for rank, name in zip(ranks, key, strict=True)])


def _drops(tallies: dict[CellKey, Tally]) -> tuple[Drop, ...]:
    groups: dict[tuple[str, str], dict[str, dict[str, Scores]]] = {}
    for (model, strategy, task, setting), tally in tallies.items():
        groups.setdefault((model, strategy), {}).setdefault(task, {})[setting] = tally.scores
    return tuple(filter(None, (drop(*key, by_task) for key, by_task in groups.items())))
