"""From the names of datasets to checked items."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from unlost import plugins
from unlost.datasets import haystack, paper, starter
from unlost.datasets.files import read_records
from unlost.errors import InputError
from unlost.item import Item
from unlost.tasks import load_task
from unlost.tasks.base import Level
from unlost.text import count, one_line

STARTERS: dict[str, Level] = {"starter": "easy", "starter:easy": "easy", "starter:hard": "hard"}
_SHOWN = 20
_task = cache(load_task)


def load_items(
    datasets: Sequence[str],
    tasks: Sequence[str] = (),
    limit: int | None = None,
    seed: int = 0,
    columns: Mapping[str, str] | None = None,
    *,
    unsharded: bool = False,
) -> list[Item]:
    """The items of these tasks (or of all), at most `limit` of each task from each dataset.

    Either all of a file's items have shards or none has, unless `unsharded` allows the mix.
    """
    for name in tasks:
        _task(name)
    items: dict[str, Item] = {}
    for dataset in dict.fromkeys(datasets or ["starter"]):
        for item in _dataset(dataset, tasks, limit, seed, unsharded):
            if items.setdefault(item.id, item) != item:
                raise InputError(
                    f"{dataset}: the id {item.id!r} is in another dataset too; make the ids differ"
                )
    if absent := set(tasks) - {item.task for item in items.values()}:
        where = ", ".join(datasets) or "the starter suite"
        raise InputError(f"there are no {min(absent)} items in {where}; leave that task out")
    return list(items.values())


def _dataset(name: str, tasks: Sequence[str], limit: int | None, seed: int, unsharded: bool) -> list[Item]:
    if name in STARTERS:
        size = limit or starter.DEFAULT_SIZE
        chosen = map(_task, tasks or plugins.names("tasks"))
        return [item for task in chosen for item in starter.generate(task, STARTERS[name], seed, size)]
    if name.startswith("starter:"):
        raise InputError(f"there is no dataset {name!r}; the levels are starter:easy and starter:hard")
    paths = paper.cached() if name == "paper" else [Path(name).expanduser()]
    return [item for path in paths for item in _file(path, tasks, limit, seed, unsharded)]


def _file(path: Path, tasks: Sequence[str], limit: int | None, seed: int, unsharded: bool) -> list[Item]:
    items: dict[str, Item] = {}
    faults: list[str] = []
    taken: Counter[str] = Counter()
    for place, record in _records(path, seed):
        try:
            task = _task_of(record)
            taken[task] += 1
            if task in plugins.names("tasks") and (
                (tasks and task not in tasks) or (limit and taken[task] > limit)
            ):
                continue
            item = _task(task).read(record)
            if items.setdefault(item.id, item) is not item:
                raise InputError("an earlier item has the same id; make the ids differ")
        except InputError as fault:
            name = isinstance(record, dict) and record.get("id", record.get("task_id"))
            faults.append(f"{place}{f' ({one_line(str(name), 60)})' if name else ''}: {fault}")
    if not unsharded and any(item.shards for item in items.values()):
        faults += [
            f"{path} ({i.id}): shards is missing; give it some" for i in items.values() if not i.shards
        ]
    if len(faults) > _SHOWN:
        faults[_SHOWN:] = [f"and {count(len(faults) - _SHOWN, 'more bad item')}"]
    if faults:
        raise InputError(*faults)
    if not taken:
        raise InputError(f"{path} holds no items; write one JSON object a line")
    return list(items.values())


def _records(path: Path, seed: int) -> Iterator[tuple[str, Any]]:
    for place, value in read_records(path):
        if haystack.is_topic(value):
            yield from ((place, record) for record in haystack.records(value, seed))
        else:
            yield place, value


def _task_of(record: object) -> str:
    if not isinstance(record, dict):
        raise InputError("this is not a JSON object; an item has id, task, instruction, shards and answer")
    task = record.get("task")
    if not isinstance(task, str):
        raise InputError(f"task is missing; set it to one of: {', '.join(plugins.names('tasks'))}")
    return task
