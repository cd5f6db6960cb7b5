from unlost.tasks.translation.task import Translation

__all__ = ["Translation"]
