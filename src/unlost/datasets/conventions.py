"""What other tools' test sets write in their own way: messages as input, options, and an option's index."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from unlost.chat import SYSTEM_ROLES
from unlost.datasets.columns import Columns, plain_name
from unlost.errors import InputError
from unlost.tasks.custom import spellings
from unlost.tasks.custom.grader import is_blank, unpacked
from unlost.tasks.custom.options import listed_options, name_of

Record = dict[str, Any]
_log = logging.getLogger("unlost")


def from_messages(fields: Record) -> Record:
    """Inspect and OpenAI evals give a list of messages. All before the request is the system prompt."""
    messages = unpacked(fields.get("instruction"))
    if not (
        isinstance(messages, list) and messages and all(isinstance(m, dict) and "role" in m for m in messages)
    ):
        return fields
    said = [
        (str(m.get("name") if str(m.get("name")).startswith("example_") else m["role"]), _text(m))
        for m in messages
    ]
    if said[-1][0] not in ("user", *SYSTEM_ROLES):
        raise InputError("the messages do not end with the user's request; remove those after it")
    request = [said.pop()[1]]
    while said and said[-1][0] == "user":
        request.insert(0, said.pop()[1])
    system = [
        text if role in SYSTEM_ROLES else f"{role.removeprefix('example_').title()}: {text}"
        for role, text in [("system", str(fields.get("system") or "")), *said]
    ]
    return fields | {"instruction": "\n\n".join(request), "system": "\n\n".join(filter(None, system))}


def _text(message: Record) -> str:
    content = message.get("content")
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if message.get("tool_calls") or not all(isinstance(text, str) for text in texts):
        raise InputError("a message holds an image, a tool call or no text; only text can be sharded")
    return "\n".join(map(str, texts))


def with_any_answer(record: Record, columns: Columns) -> Record:
    """Under Inspect's `target` and OpenAI evals' `ideal`, a list holds the answers that are accepted."""
    key = next((key for key in ("target", "ideal") if columns.field(key) == "answer" and key in record), "")
    answers = record.get(key)
    if not isinstance(answers, list) or any(columns.field(key) == "grader" and record[key] for key in record):
        return record
    if not answers or not all(isinstance(answer, str) for answer in answers):
        return record
    return record | ({key: answers[0]} if len(answers) == 1 else {"grader": "any"})


def with_choices(fields: Record) -> Record:
    """`choices` as a list, from ARC's labels and texts, MMLU-Pro's `options`, or columns A, B, C and D."""
    if "choices" not in fields and _may_be_a_choice(fields):
        fields = _from_other_columns(dict(fields))
    match fields.get("choices"):
        case {"label": list(labels), "text": list(texts)} if len(labels) == len(texts):
            pass
        case dict(by_label):
            labels, texts = list(by_label), list(by_label.values())
        case _:
            return fields
    labels, answer = [str(label).lower() for label in labels], str(fields.get("answer")).strip("(). ").lower()
    if answer in labels[:26]:
        fields["answer"] = f"({ascii_uppercase[labels.index(answer)]})"
    return fields | {"choices": [str(text) if isinstance(text, str) else text for text in texts]}


def _may_be_a_choice(fields: Record) -> bool:
    return is_blank(grader := fields.get("grader")) or str(grader).strip().lower() == "choice"


def _from_other_columns(fields: Record) -> Record:
    """They are options only if the answer is one of them."""
    names, answer = {plain_name(key): key for key in fields}, str(fields.get("answer"))
    label = answer.strip("(). ").lower()
    for prefix in ("", "option_", "choice_"):
        if len(label) == 1 and {prefix + letter for letter in ("a", "b", label)} <= names.keys():
            letters = takewhile(names.__contains__, (prefix + letter for letter in ascii_lowercase))
            fields["choices"] = {name[-1]: fields.pop(names[name]) for name in letters}
            return fields
    if isinstance(options := unpacked(fields.get("options")), list):
        labels = [*ascii_lowercase[: len(options)], *map(str, range(len(options) + 1))]
        if label in labels or answer in options:
            fields["choices"] = fields.pop("options")
    return fields


def settle_answers(path: Path, records: Sequence[Record]) -> None:
    """Make every answer of the custom task's records text, deciding what only the whole file shows."""
    _settle_indexes(path, records)
    for record in records:
        if type(record.get("answer")) in (int, float):
            record["answer"] = str(record["answer"])


def _settle_indexes(path: Path, records: Sequence[Record]) -> None:
    """Write an option's index as its letter. Among the options 1, 2 and 5, the answer 1 may be either."""
    numbered = [(record, names) for record in records if (names := _numbered_options(record))]
    if not numbered:
        return
    answers = [int(record["answer"]) for record, _ in numbered]
    first = int(min(answers) > 0 and any(int(record["answer"]) == len(names) for record, names in numbered))
    if all(str(record["answer"]) in names for record, names in numbered):
        are_indexes = not first and all(_is_typed_as_index(record, names) for record, names in numbered)
        fits = all(int(record["answer"]) < len(names) for record, names in numbered)
        if fits and any(names[int(record["answer"])] != str(record["answer"]) for record, names in numbered):
            read = (
                "an index from 0, not as the option's text"
                if are_indexes
                else "the option's text, not as an index"
            )
            _log.warning(
                "%s: a number under answer is read as %s; if that is wrong, give letters", path, read
            )
        if not are_indexes:
            return
    elif not all(int(record["answer"]) - first < len(names) for record, names in numbered):
        return  # the answers that are no option are named
    elif min(answers) > 0:
        _log.warning(
            "%s: a number under answer is read as an index from %d; if that is wrong, give letters",
            path,
            first,
        )
    for (record, _), answer in zip(numbered, answers, strict=True):
        options, index = listed_options(record["choices"]), answer - first
        record["answer"] = f"({ascii_uppercase[index]})" if len(options) <= 26 else options[index]


def _numbered_options(record: Record) -> list[str]:
    answer = str(record.get("answer"))
    if answer.isdecimal() and len(answer) < 4 and _may_be_a_choice(record):
        with suppress(InputError):  # the task names it
            return list(map(name_of, listed_options(record.get("choices"))))
    return []


def _is_typed_as_index(record: Record, names: list[str]) -> bool:
    """A JSON number beside a list of texts, as in MMLU."""
    answer, options = record["answer"], record["choices"]
    return (
        type(answer) is int
        and answer < len(names)
        and isinstance(options, list)
        and isinstance(options[0], str)
    )


def ambiguous_numbers(records: Sequence[Record]) -> dict[str, str]:
    """Beside 7,5 in a file, 1.234 and 1,234 may each mean two things. Returns each such answer's fault."""
    graded = (
        record for record in records if str(record.get("grader") or "number").strip().lower() == "number"
    )
    answers = [answer for record in graded if isinstance(answer := record.get("answer"), str)]
    if not (example := next(filter(spellings.has_decimal_comma, answers), None)):
        return {}
    return {
        answer: f"the answer {answer} is ambiguous, since the file also has the decimal comma of {example}; "
        "write it without a mark between thousands, or with a fourth decimal"
        for answer in filter(spellings.reads_both_ways, answers)
    }
