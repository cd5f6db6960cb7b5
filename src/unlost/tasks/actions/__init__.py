"""The actions task: turn a request into function calls."""

from unlost.tasks.actions.task import Actions

__all__ = ["Actions"]
