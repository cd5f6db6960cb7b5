"""Small helpers for text and JSON that every layer shares."""

import difflib
import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any

import msgspec

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_THINK_OPEN = re.compile(r"<think(?:ing)?>")
_THINK_CLOSE = re.compile(r"</think(?:ing)?>")
_FENCE = re.compile(
    r"(`{3,}+|(?<!~)~{3,}+(?=[\w+#-]*+[ \t]*+\r?\n))(?:[ \t]*+([\w+#-]*+)[ \t]*+\r?\n)?"
    r"((?:[^`~]+|(?!\1)(?:`+|~+))*)\1?"  # a run of marks that is too short to close it is passed over whole
)


def load_json(data: bytes | str) -> Any:
    """Parse JSON; raise ValueError if it is not JSON."""
    try:
        return msgspec.json.decode(data)
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    except ValueError:
        # Slower, but it takes a reply cut in the middle of an emoji, and its errors name the line.
        text = data if isinstance(data, str) else data.decode(errors="replace")
        try:
            return json.loads(well_formed(json.dumps(json.loads(text), ensure_ascii=False)))
        except RecursionError:
            raise ValueError("the JSON is nested too deeply") from None


def load_object(text: str) -> dict[str, Any] | None:
    """None for anything but a JSON object, such as a tool call's arguments that were cut off."""
    try:
        value = load_json(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def deeper_than(levels: int, value: object) -> bool:
    """Whether its lists and objects are nested more than so many levels."""
    level: list[Iterable[object]] = [[value]]
    for _ in range(levels + 1):
        level = [
            each.values() if isinstance(each, dict) else each
            for values in level
            for each in values
            if isinstance(each, (dict, list))
        ]
        if not level:
            return False
    return True


def dig(value: Any, path: Iterable[str]) -> Any:
    """The value under these keys of nested objects, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def well_formed(text: str) -> str:
    """Replace lone surrogates, which no file or socket can carry."""
    return _SURROGATE.sub("\ufffd", text)


def one_line(text: str, limit: int | None = None) -> str:
    """Make outside text safe for a terminal or an error message: no escape codes, no line breaks."""
    line = " ".join(_CONTROL.sub(" ", well_formed(text)).split())
    return line if limit is None or len(line) <= limit else line[: limit - 3] + "..."


def shortened(text: str, limit: int, mark: str = " [...] ") -> str:
    """Cut in the middle, since a request or an answer is most often at one end."""
    return text if len(text) <= limit else f"{text[: limit // 2]}{mark}{text[-limit // 2 :]}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def choices(given: str, known: Iterable[str]) -> str:
    """The fix for a name that is not known."""
    names = sorted(known)
    close = difflib.get_close_matches(given, names, n=1)
    return (f"did you mean {close[0]!r}? " if close else "") + f"choose from: {', '.join(names)}"


def digest(*parts: object) -> str:
    """A short fingerprint of JSON-like values, the same in every process and release."""
    return hashlib.blake2b(msgspec.json.encode(parts, order="sorted"), digest_size=8).hexdigest()


def seed_of(*parts: object) -> int:
    """A seed that depends on every part and fits the 31 bits that all servers take."""
    return int(digest(*parts), 16) % 2**31


def split_reasoning(text: str) -> tuple[str, str | None]:
    """Part a reply into what is said and what is thought.

    Thought is whatever stands in think tags, after an unclosed one, or before a lone closing one.
    """
    if "think" not in text:
        return text, None
    said, thought = [], []
    *closed, last = _THINK_CLOSE.split(text)
    for piece in closed:
        *before, inside = _THINK_OPEN.split(piece, maxsplit=1)
        said += before
        thought.append(inside)
    outside, *unclosed = _THINK_OPEN.split(last, maxsplit=1)
    thought += unclosed
    if not thought:
        return text, None
    return "".join([*said, outside]).strip(), "\n".join(thought).strip() or None


def fenced_blocks(text: str) -> list[tuple[str, str]]:
    """The (language, body) of each Markdown code block. A last block that was cut off counts too."""
    return [(language.lower(), body) for _, language, body in _FENCE.findall(text)]
