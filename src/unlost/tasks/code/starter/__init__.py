"""Generated code items."""

from unlost.tasks.base import Level, Shape

SHAPES: dict[Level, list[Shape]] = {"easy": [], "hard": []}
