"""An item: one instruction, its shards and its reference answer."""

from collections.abc import Mapping
from typing import Any, Self

from msgspec import Struct

from unlost.errors import InputError

MAX_SHARDS = 200
_OWN_KEYS = ("id", "task_id", "task", "instruction", "shards", "answer", "system")


class Item(Struct, frozen=True):
    id: str
    task: str
    instruction: str
    shards: tuple[str, ...]  # the first states the goal
    answer: Any = None
    system: str | None = None  # added to the task's system prompt
    data: dict[str, Any] = {}  # what else the task needs: functions, a schema, tests

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """Read a JSON object, in which the keys of `data` stand beside the others."""
        name = record.get("id", record.get("task_id"))
        return cls(
            id=_text("id", str(name) if type(name) is int else name),
            task=_text("task", record.get("task")),
            instruction=_text("instruction", record.get("instruction")),
            shards=_shards(record.get("shards")),
            answer=record.get("answer"),
            system=_text("system", record["system"]) if record.get("system") else None,
            data={key: value for key, value in record.items() if key not in _OWN_KEYS},
        )

    def to_record(self) -> dict[str, Any]:
        own = {"id": self.id, "task": self.task, "instruction": self.instruction, "shards": list(self.shards)}
        system = {"system": self.system} if self.system else {}
        return {**own, "answer": self.answer, **system, **self.data}


def _text(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        state = "missing" if value is None else "empty" if isinstance(value, str) else "not text"
        raise InputError(f"{name} is {state}; give it as a string")
    return value


def _shards(shards: object) -> tuple[str, ...]:
    if not isinstance(shards, list | tuple) or not shards:
        raise InputError('shards is missing or not a list; give it as ["the goal", "a fact", ...]')
    if len(shards) > MAX_SHARDS:
        raise InputError(f"there are {len(shards)} shards; merge them into at most {MAX_SHARDS}")
    # The paper's files wrap each shard in an object.
    texts = (s.get("shard", s.get("shard_text")) if isinstance(s, dict) else s for s in shards)
    return tuple(_text(f"shard {number}", text) for number, text in enumerate(texts, 1))
