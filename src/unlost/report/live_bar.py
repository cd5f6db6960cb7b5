"""The bar itself. It stands apart so that a run with no terminal never imports Rich."""

from collections.abc import Iterator

from rich import progress
from rich.console import Console, RenderableType
from rich.text import Text


class LiveBar(progress.Progress):
    def __init__(self, unit: str, total: int) -> None:
        self._detail = ""
        super().__init__(
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TextColumn(unit),
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            refresh_per_second=4,
            speed_estimate_period=300,
            redirect_stdout=False,
        )
        self._task = self.add_task(unit, total=total)
        self.start()

    def show(self, done: int, total: int, detail: str) -> None:
        self._detail = detail
        self.update(self._task, completed=done, total=total)

    def get_renderables(self) -> Iterator[RenderableType]:
        yield self.make_tasks_table(self.tasks)
        if self._detail:
            yield Text(self._detail, style="dim")
