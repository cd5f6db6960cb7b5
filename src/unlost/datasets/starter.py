"""The starter suite: items generated from a seed, so that no model has seen them."""

from random import Random

from unlost.errors import InputError
from unlost.item import Item
from unlost.tasks.base import Level, Task

DEFAULT_SIZE = 20
_DRAWS = 200


def generate(task: Task, level: Level, seed: int, size: int) -> list[Item]:
    """Items that go round the task's shapes. A larger size keeps the items of a smaller one."""
    shapes = task.shapes(level)
    items: list[Item] = []
    seen: set[str] = set()
    for number in range(size if shapes else 0):
        name, shape = f"{task.name}-{level}-s{seed}-{number:03}", shapes[number % len(shapes)]
        random = Random(name)
        problem = next((p for p in (shape(random) for _ in range(_DRAWS)) if p.instruction not in seen), None)
        if problem is None:
            raise InputError(f"the starter suite has only {number} {level} {task.name} items; lower --limit")
        seen.add(problem.instruction)
        data = {**problem.data, "level": level, "shape": shape.__name__.lstrip("_")}
        items.append(
            Item(name, task.name, problem.instruction, tuple(problem.shards), problem.answer, data=data)
        )
    return items
