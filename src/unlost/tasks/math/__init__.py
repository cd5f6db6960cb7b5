"""Word problems whose answer is one number."""

from unlost.tasks.math.task import Math

__all__ = ["Math"]
