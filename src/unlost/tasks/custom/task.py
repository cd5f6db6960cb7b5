"""The custom task: it finds each item's grader, and hands the work to that."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from unlost.chat import Message, Model
from unlost.errors import InputError
from unlost.item import Item
from unlost.tasks.actions.calls import NAME
from unlost.tasks.actions.functions import as_tools
from unlost.tasks.base import Episode, Grade, Task
from unlost.tasks.custom import rubric
from unlost.tasks.custom.calls import Calls
from unlost.tasks.custom.choice import LETTERS, YES_OR_NO, Choice
from unlost.tasks.custom.fields import Json
from unlost.tasks.custom.function import Function
from unlost.tasks.custom.grader import (
    AnswerGrader,
    ConductGrader,
    as_text,
    is_blank,
    is_broken_json,
    unpacked,
)
from unlost.tasks.custom.notation import read_tools
from unlost.tasks.custom.texts import Contains, Exact, Number, Regex
from unlost.tasks.kinds import Verdict
from unlost.text import choices, one_line

LONGEST_PHRASE = 12  # words; no reply repeats a longer answer word for word

_GRADERS: dict[str, Callable[[Item], AnswerGrader | ConductGrader]] = {
    "exact": Exact,
    "contains": Contains,
    "regex": Regex,
    "number": Number,
    "choice": Choice,
    "json": Json,
    "calls": Calls,
}
_CALL_KEYS = ("forbidden", "lookups", "tools")
_CALL = re.compile(rf"\[?\s*{NAME}\(\s*{NAME}\s*=")
_AMOUNT = re.compile(r"-?[$€£]?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?%?", re.A)


class Custom(Task):
    name = "custom"
    prompts: ClassVar[Mapping[str, str]] = {
        "system": "",  # the user's prompts go as they are
        "answer": "the final answer alone, without the words that lead up to it or explain it",
        "rubric": rubric.PROMPT,
    }

    def check(self, item: Item) -> None:
        if isinstance(self._grader(item), AnswerGrader) and (key := _call_key(item)):
            raise InputError(f"{key} has no effect with this grader; empty it, or set grader to calls")

    def tools(self, item: Item) -> tuple[dict[str, Any], ...]:
        return as_tools(read_tools(item))

    async def prepare(self, items: Sequence[Item]) -> None:
        for grader in map(self._grader, items):
            if isinstance(grader, Function):
                grader.load()
            elif isinstance(grader, rubric.Rubric) and not self.options.has_judge:
                raise grader.no_judge()

    def versions(self, items: Sequence[Item]) -> dict[str, int | str]:
        functions = [grader for grader in map(self._grader, items) if isinstance(grader, Function)]
        return super().versions(items) | {function.spec: function.version() for function in functions}

    def judge(self, item: Item, reply: Message) -> Verdict:
        return self._answer_grader(item).judge(reply.text)

    def find_answer(self, item: Item, text: str) -> str | None:
        return self._answer_grader(item).judge(text).answer

    def reads_whole_reply(self, item: Item) -> bool:
        return self._answer_grader(item).reads_whole_reply

    async def grade(self, item: Item, answer: str, judge: Model | None) -> Grade:
        return await self._answer_grader(item).grade(answer, judge)

    def watches(self, item: Item) -> bool:
        name = grader_name(item)
        return name == "calls" or name.startswith("python:")

    async def watch(self, item: Item, episode: Episode, judge: Model | None) -> tuple[Verdict, Grade | None]:
        grader = self._grader(item)
        assert isinstance(grader, ConductGrader)
        return await grader.watch(episode)

    def _answer_grader(self, item: Item) -> AnswerGrader:
        grader = self._grader(item)
        assert isinstance(grader, AnswerGrader)
        return grader

    def _grader(self, item: Item) -> AnswerGrader | ConductGrader:
        name = grader_name(item)
        if name.startswith("python:"):
            return Function(item, name, allowed=self.options.allow_code)
        if name == "rubric":
            return rubric.Rubric(item, self.prompt)
        if name not in _GRADERS:
            known = choices(name, [*_GRADERS, "rubric", "python:module:function"])
            raise InputError(f"unknown grader {one_line(name, 40)!r}; {known}")
        return _GRADERS[name](item)


def grader_name(item: Item) -> str:
    """The grader that the item names, or else the one that its answer suggests."""
    if is_blank(named := item.data.get("grader")):
        return _suggested(item)
    kind, colon, code = one_line(str(named)).partition(":")
    return kind.lower() + colon + code


def _suggested(item: Item) -> str:
    answer = unpacked(item.answer)
    first = answer[0] if isinstance(answer, list) and answer else answer
    if _call_key(item) or (isinstance(first, str) and _CALL.match(first.strip())):
        return "calls"
    if isinstance(answer, bool) or not is_blank(item.data.get("choices")):
        return "choice"
    if isinstance(answer, list) and isinstance(first, str):
        raise InputError("answer is a list; set grader to exact (any of them), contains (all) or json")
    if isinstance(answer, dict | list) or is_broken_json(answer):
        return "json"
    text = as_text(answer)
    if text.lower() in YES_OR_NO or text in LETTERS:
        return "choice"
    if not isinstance(answer, str) or _AMOUNT.fullmatch(text):
        return "number"
    return "contains" if all(len(line.split()) <= LONGEST_PHRASE for line in text.splitlines()) else "rubric"


def _call_key(item: Item) -> str | None:
    return next(
        (key for key in _CALL_KEYS if not is_blank(item.data.get(key)) and item.data[key] != []), None
    )
