from unlost.tasks.data2text.task import Data2Text

__all__ = ["Data2Text"]
