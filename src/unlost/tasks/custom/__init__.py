"""The user's own items, each with a grader of its choosing."""

from unlost.tasks.custom.task import Custom

__all__ = ["Custom"]
