from unlost.tasks.database.task import Database

__all__ = ["Database"]
