from unlost.tasks.summary.task import Summary

__all__ = ["Summary"]
