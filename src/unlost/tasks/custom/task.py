"""The custom task."""

import re
from collections.abc import Mapping
from typing import ClassVar

from unlost.chat import Model
from unlost.errors import InputError
from unlost.item import Item
from unlost.tasks.base import Grade, Task


class Custom(Task):
    name = "custom"
    prompts: ClassVar[Mapping[str, str]] = {"system": "", "answer": "the final answer"}

    def check(self, item: Item) -> None:
        if item.answer in (None, ""):
            raise InputError("answer is missing; give the expected answer")

    async def grade(self, item: Item, answer: str, judge: Model | None) -> Grade:
        found = re.search(rf"(?<!\w){re.escape(str(item.answer))}(?!\w)", answer, re.I)
        return Grade(1.0) if found else Grade(0.0, "the expected text is missing")
