from unlost.tasks.code.task import Code

__all__ = ["Code"]
