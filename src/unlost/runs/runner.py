"""Play what a run lacks, many conversations at a time, and commit each as it ends."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress

from msgspec import Struct

from unlost.errors import RunStopped
from unlost.models.budget import Budget
from unlost.runs.estimate import Estimate, estimate
from unlost.runs.ledger import Ledger
from unlost.runs.plan import Plan
from unlost.runs.resume import Backlog
from unlost.runs.stage import Executor, Stage, opened
from unlost.runs.store import FILE, Store
from unlost.runs.writer import Writer
from unlost.simulation.conversation import Conversation, Key
from unlost.simulation.settings import SETTINGS

ERRORS_IN_A_ROW = 20
"""So many failures of one model mean that its server is gone, and that going on would only waste time."""


class Progress(Struct):
    """How far this start of the run has come."""

    total: int
    ledger: Ledger  # of the whole run
    played: int = 0
    errors: int = 0


Watcher = Callable[[Progress], None]


def dry_run(plan: Plan) -> Estimate:
    stage = Stage(plan)
    if not (plan.folder / FILE).exists():
        return estimate(stage, plan.jobs())
    with Store.read(plan.folder) as store:
        return estimate(stage, Backlog(stage, store))


async def run(plan: Plan, watch: Watcher) -> int:
    """Returns how many conversations were played. Raises RunStopped if the run cannot go on."""
    stage = Stage(plan)
    executor: Executor = stage
    if plan.config.executor == "ray":
        from unlost.runs.ray import RayExecutor

        executor = RayExecutor(stage)
    if plan.config.budget is not None:
        stage.pool.check_prices()
    with Writer.open(plan.folder) as writer:
        backlog = Backlog(stage, writer)
        if not backlog.size:
            return 0
        budget = open_budget(plan.config.budget, writer)
        async with opened(executor, budget):
            backlog.check_versions(executor.versions())
            backlog.save(writer)
            # Until a conversation has ended, assume the dearest.
            dearest = estimate(stage, backlog).cost if budget else None
            runner = Runner(executor, writer, backlog, budget, dearest[1] / backlog.size if dearest else 0.0)
            return await runner.run(watch)


def open_budget(limit: float | None, writer: Writer) -> Budget | None:
    """The cap is on the whole run, so it starts from what earlier starts spent or may have spent."""
    if limit is None:
        return None
    spent = sum(line.known_cost for line in writer.spend())
    # Timeouts, and calls in flight at a kill: perhaps billed, never confirmed.
    committed = max(spent, writer.meta("committed_dollars", 0.0))
    return Budget(limit, committed, lambda dollars: writer.save_meta(committed_dollars=dollars))


class Runner:
    def __init__(
        self, executor: Executor, writer: Writer, backlog: Backlog, budget: Budget | None, likely_cost: float
    ) -> None:
        self._executor = executor
        self._writer = writer
        self._statuses = backlog.statuses
        self._jobs: Iterator[list[Key]] = iter(backlog)
        self._budget = budget
        self._first_guess = likely_cost
        self._dearest = 0.0
        self._progress = Progress(backlog.size, Ledger(writer.spend()))
        self._errors_in_a_row = Counter[str]()
        self._in_flight = 0
        self._room = asyncio.Event()

    async def run(self, watch: Watcher) -> int:
        try:
            async with asyncio.TaskGroup() as group:
                for job in self._jobs:
                    watch(self._progress)
                    while not self._has_room():
                        await self._wait(watch)
                    self._in_flight += 1
                    group.create_task(self._play(job))
                while self._in_flight:
                    await self._wait(watch)
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from errors.exceptions[0].__cause__
        finally:
            with suppress(RunStopped):  # calls of conversations that were cut off cost money too
                self._writer.save_spend(self._executor.ledger.drain())
        return self._progress.played

    async def _wait(self, watch: Watcher) -> None:
        self._room.clear()
        await self._room.wait()
        watch(self._progress)

    def _has_room(self) -> bool:
        if not self._in_flight or not self._budget:
            return self._in_flight < self._executor.parallel()
        # Near the cap, play fewer at a time: else the last of the money goes on conversations that never end.
        needed = (self._in_flight + 1) * (self._dearest or self._first_guess)
        return (
            self._in_flight < self._executor.parallel() and self._budget.spent + needed <= self._budget.limit
        )

    async def _play(self, job: list[Key]) -> None:
        earlier = None
        for key in job:
            if earlier is None and (base := SETTINGS[key.setting].extends):
                stored = self._writer.conversation(key._replace(setting=base))
                earlier = stored if stored and stored.status != "error" else None
            if earlier and earlier.status == "error":
                earlier = Conversation(key, earlier.task, status="error", error=earlier.error)
            else:
                earlier = await self._executor.play(key, earlier)
            self._commit(earlier)
        self._in_flight -= 1
        self._room.set()

    def _commit(self, conversation: Conversation) -> None:
        spend, key = self._executor.ledger.drain(), conversation.key
        self._writer.save(conversation, spend)
        self._progress.ledger.add(spend)
        self._progress.played += 1
        if self._budget:
            self._dearest = max(self._dearest, sum(call.cost or 0.0 for call in conversation.calls))
        if conversation.status != "error":
            self._errors_in_a_row[key.model] = 0
            return
        self._progress.errors += 1
        # Those that failed before come first on a resume, and must not keep the rest from being played.
        self._errors_in_a_row[key.model] += key not in self._statuses
        if self._errors_in_a_row[key.model] >= ERRORS_IN_A_ROW:
            raise RunStopped(
                f"{ERRORS_IN_A_ROW} conversations in a row failed; the last: {conversation.error}"
            )
