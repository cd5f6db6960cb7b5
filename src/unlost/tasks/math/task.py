"""The math task."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, ClassVar

from unlost.chat import Model
from unlost.errors import InputError
from unlost.item import Item
from unlost.tasks.base import Grade, Level, Shape, Task
from unlost.tasks.math import easy
from unlost.tasks.math.answers import final_number
from unlost.tasks.math.numbers import parse, value
from unlost.text import one_line


class Math(Task):
    name = "math"
    prompts: ClassVar[Mapping[str, str]] = {
        "system": "You solve math word problems. Work in a few short steps, then state the final number.",
        "answer": "the one number that the reply gives as the final result, with any sign, % or word like million",
    }

    def from_paper(self, record: Mapping[str, Any]) -> Mapping[str, Any]:
        if "question" not in record:
            return record
        kept = {key: record[key] for key in ("id", "task_id", "task", "shards", "system") if key in record}
        answer = record.get("answer")
        if isinstance(answer, str):
            answer = answer.rpartition("####")[2].strip()
        return {**kept, "instruction": record["question"], "answer": answer}

    def check(self, item: Item) -> None:
        _reference(item)

    def shapes(self, level: Level) -> Sequence[Shape]:
        return easy.SHAPES if level == "easy" else ()

    def find_answer(self, item: Item, text: str) -> str | None:
        number = final_number(text)
        return number[0] if number else None

    async def grade(self, item: Item, answer: str, judge: Model | None) -> Grade:
        number = final_number(answer)
        return Grade(1.0) if number and value(number) == _reference(item) else Grade(0.0, "wrong number")


def _reference(item: Item) -> Fraction:
    reference = parse(str(item.answer).rpartition("####")[2])
    if reference is None:
        state = "missing" if item.answer is None else f"{one_line(repr(item.answer), 40)}, not a number"
        raise InputError(f'answer is {state}; give one number, such as 18, "1,200" or "3/4"')
    return reference
