"""The kinds of item. Each task is one module or package, registered as an `unlost.tasks` entry point."""

from unlost import plugins
from unlost.errors import InputError
from unlost.tasks.base import Task, TaskOptions
from unlost.text import choices


def load_task(name: str, options: TaskOptions | None = None) -> Task:
    known = plugins.names("tasks")
    if name not in known:
        raise InputError(f"unknown task {name!r}; {choices(name, known)}")
    task: Task = plugins.load("tasks", name)(options)
    return task
