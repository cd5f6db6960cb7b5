"""What `import unlost` offers."""

import asyncio
import os
import warnings
from collections.abc import Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, Unpack

from unlost.analysis.cells import Cell
from unlost.analysis.drops import Drop
from unlost.analysis.intervals import Figure
from unlost.analysis.results import Results, read_results
from unlost.analysis.scores import Score
from unlost.chat import Message, Model, Reply, Request, ToolCall, Usage
from unlost.datasets.load import load_items
from unlost.errors import InputError, ModelError, RunStopped, UnlostError
from unlost.item import Item
from unlost.report.data import as_csv, as_json
from unlost.report.html import as_html
from unlost.report.markdown import as_markdown
from unlost.report.progress import watching
from unlost.report.terminal import as_text
from unlost.runs import runner
from unlost.runs.config import make_config
from unlost.runs.plan import Plan
from unlost.simulation.conversation import Conversation
from unlost.text import choices

__all__ = [
    "Cell",
    "Conversation",
    "Drop",
    "Figure",
    "InputError",
    "Item",
    "Message",
    "Model",
    "ModelError",
    "Reply",
    "Request",
    "Results",
    "RunStopped",
    "ToolCall",
    "UnlostError",
    "Usage",
    "items",
    "load",
    "render",
    "run",
]

_T = TypeVar("_T")
_Path = str | os.PathLike[str]
_Names = str | Sequence[str]
_FORMATS = {"text": as_text, "json": as_json, "csv": as_csv, "md": as_markdown, "html": as_html}


class _RunOptions(TypedDict, total=False):
    model: _Names
    strategy: _Names
    task: _Names
    settings: _Names
    repeats: int
    limit: int
    column: Mapping[str, str]
    protocol: Literal["fair", "paper"]
    user: str
    judge: str
    temperature: float
    user_temperature: float
    seed: int
    max_tokens: int
    reasoning_max_tokens: int
    effort: str
    reasoning_model: _Names
    native_tools: bool
    spider_dir: _Path
    prompts: _Path
    concurrency: int
    retries: int
    timeout: float
    budget: float
    price: Mapping[str, tuple[float, float]]
    executor: Literal["process", "ray"]
    unsafe_code: bool
    allow_code: bool
    out: _Path


def run(
    *datasets: _Path, config: _Path | None = None, progress: bool = True, **options: Unpack[_RunOptions]
) -> Results:
    """Play what the run lacks and return its results. The options are the flags of `unlost run`.

    It blocks, also inside Jupyter. It raises InputError before any call is made, and RunStopped if the run
    cannot go on (the budget, a wrong key); the same call then resumes it.
    """
    plan = Plan.make(make_config({"datasets": datasets, **options}, Path(config) if config else None))
    with watching(progress) as watch:
        _wait_for(runner.run(plan, watch))
    results = load(plan.folder)
    if not results.complete:
        warnings.warn(f"the run in {plan.folder} is incomplete; see `errors`, and run it again", stacklevel=2)
    return results


def load(run: _Path, *, score: Score | None = None) -> Results:
    """The results of a stored run. The score is "final", unless the run stopped at correct answers."""
    return read_results(Path(run), score)


def render(run: Results | _Path, *, format: str = "text", score: Score | None = None) -> str:
    """What `unlost report` prints."""
    if format not in _FORMATS:
        raise InputError(f"unknown format {format!r}; {choices(format, _FORMATS)}")
    if not isinstance(run, Results):
        run = load(run, score=score)
    return _FORMATS[format](run if score in (None, run.score) else load(run.folder, score=score))


def items(
    *datasets: _Path,
    task: _Names = (),
    limit: int | None = None,
    seed: int = 0,
    column: Mapping[str, str] | None = None,
) -> list[Item]:
    """The checked items of these datasets, or of the starter suite."""
    config = make_config({"datasets": datasets, "task": task, "limit": limit, "seed": seed, "column": column})
    return load_items(config.datasets, config.task, config.limit, config.seed, config.column)


def _wait_for(work: Coroutine[Any, Any, _T]) -> _T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _wait_in_thread(work)
    return asyncio.run(work)


def _wait_in_thread(work: Coroutine[Any, Any, _T]) -> _T:
    """A notebook's own loop is busy running the cell, so the work gets a loop on another thread."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def drive() -> _T:
        with asyncio.Runner(loop_factory=lambda: loop):
            return loop.run_until_complete(task)

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(drive).result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(task.cancel)
            raise
