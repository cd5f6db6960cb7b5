"""Find the calls that a reply stands by, among its prose, drafts and examples."""

import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

from unlost.tasks.actions.calls import MAX_CALLS, NAME, STRING, Call, Malformed, parse_calls
from unlost.tasks.actions.functions import Function
from unlost.tasks.kinds import kind_without_answer

MAX_CHARACTERS = 100_000

_START = re.compile(
    rf"""(?P<list>\[\s*+(?:\#.*+\s*+)*+)?
    (?: (?<![\w.])(?P<name>{NAME})\( | \{{\s*+["'](?P<key>{NAME})["']\s*+: )""".replace("\n", ""),
    re.X,
)
# Inside a call: what hides brackets, the brackets, and what shows that an unclosed call is over.
_INSIDE = re.compile(
    rf"(?<![\w\\])(?:{STRING})|(?P<open>[(\[{{])(?:\s*+)|(?P<close>[)\]}}])|,\s*+|(?P<over>```|\n[ \t\r]*+\n)"
)
_NAMED_ARGUMENT = re.compile(rf"\s*+{NAME}\s*+=")
_JSON_KEYS = ("name", "function", "arguments", "parameters", "type", "id")
_JSON_ARGUMENTS = re.compile(
    r"""["'](?:arguments|parameters|args|input)["']\s*+:(?!\s*+\{\s*+["']type["']\s*+:\s*+["'](?:dict|object))"""
)
_VALUE = re.compile(r"""["']|(?<![\w.])\.?\d|\b(?:[Tt]rue|[Ff]alse|None|null)\b|=\s*+\[\s*+\]""")
_TYPED = re.compile(rf"\(\s*+{NAME}\s*+:\s*+(?:str|int|float|bool|list|dict|number|array)", re.I)
_NOT_PROSE = re.compile(rf"```\w*|</?\w+>|#.*|\bprint\(|\b{NAME} ?= ?$|\band\b")
_WORD = re.compile(r"[^\W\d_]{2}")
_REVISION = re.compile(
    r"\b(?:final|actually|instead|wait|sorry|oops|mistake|wrong|rather|should (?:be|have)"
    r"|correct(?:ed|ion)?|revised|updated|fixed)\b",
    re.I,
)
_EXAMPLE = re.compile(
    r"\b(?:example|for instance|e\.g\.|such as|something like)(?:[^.!?\n]{0,80})\s*+(?:```\w*\s*+)?\Z", re.I
)
_ASKED = re.compile(r"[`*\"' ]{0,4}\?")
_NEARBY = 120


class Found(Struct, frozen=True):
    """The stretch of a reply that holds its answer, and the calls in it or why they cannot be read."""

    start: int
    end: int
    calls: list[Call]
    fault: str = ""
    listed: bool = False  # in square brackets, as the prompt asks

    def plus(self, later: "Found") -> "Found":
        listed = self.listed and later.listed
        return Found(self.start, later.end, self.calls + later.calls, self.fault or later.fault, listed)


def find_calls(text: str, functions: Mapping[str, Function]) -> Found | None:
    """The answer in a reply, or None if the reply makes no attempt."""
    if len(text) > MAX_CHARACTERS:
        return Found(0, len(text), [], f"the reply is longer than {MAX_CHARACTERS:,} characters")
    blocks = list(_blocks(text, functions))
    if sum(len(block.calls) or 1 for block in blocks) > 10 * MAX_CALLS:
        return Found(blocks[0].start, blocks[-1].end, [], f"there are more than {MAX_CALLS} calls")
    meant = [block for block in blocks if not _is_example(text, block)]
    if not meant and kind_without_answer(text) not in ("clarification", "interrogation"):
        meant = blocks
    answer, previous_end = None, 0
    for block in meant:
        answer = _settle(answer, block, text[previous_end : block.start]) if answer else block
        previous_end = block.end
    return answer


def _settle(answer: Found, later: Found, between: str) -> Found:
    """Decide whether later calls replace the answer so far, add to it, or only talk about it."""
    repeated = [call in answer.calls for call in later.calls]
    if not later.listed and (answer.listed or (repeated and all(repeated))):
        corrects = _REVISION.search(between) and not (repeated and all(repeated))
        return later if corrects else answer
    if _REVISION.search(between) or any(repeated):
        return later
    whole_list = later.listed and (len(later.calls) != 1 or len(answer.calls) > 1 or not answer.listed)
    return later if whole_list and _is_prose(between) else answer.plus(later)


def _is_prose(text: str) -> bool:
    return bool(_WORD.search(_NOT_PROSE.sub("", text)))


def _is_example(text: str, block: Found) -> bool:
    return bool(_EXAMPLE.search(text, max(0, block.start - _NEARBY), block.start))


def _blocks(text: str, functions: Mapping[str, Function]) -> Iterator[Found]:
    """Each list of calls, and each run of bare calls with no prose between them."""
    block = None
    for piece in _pieces(text, functions):
        if block and not (block.listed or piece.listed or _is_prose(text[block.end : piece.start])):
            block = block.plus(piece)
            continue
        if block:
            yield block
        block = piece
    if block:
        yield block


def _pieces(text: str, functions: Mapping[str, Function]) -> Iterator[Found]:
    """Each list of calls and each bare call. No character is scanned twice."""
    position = 0
    while opening := _START.search(text, position):
        position = opening.end()
        if not _may_be_call(opening, functions):
            continue
        start, position = opening.start(), _end_of(text, opening.start())
        if _is_attempt(opening, text[start:position], functions) and not _ASKED.match(text, position):
            listed = bool(opening["list"])
            try:
                yield Found(start, position, parse_calls(text[start:position]), listed=listed)
            except Malformed as fault:
                yield Found(start, position, [], str(fault), listed)


def _may_be_call(opening: re.Match[str], functions: Mapping[str, Function]) -> bool:
    if opening["key"]:
        return opening["key"] in _JSON_KEYS or opening["key"] in functions
    # A name that was not offered is a (wrong) call only where it looks like one: not so `print(` or `item(s)`.
    return bool(
        opening["name"] in functions
        or opening["list"]
        or _NAMED_ARGUMENT.match(opening.string, opening.end())
    )


def _is_attempt(opening: re.Match[str], piece: str, functions: Mapping[str, Function]) -> bool:
    """Tell a call from a signature, a template with blanks, or JSON about something else."""
    if opening["key"]:
        return opening["key"] in functions or bool(_JSON_ARGUMENTS.search(piece))
    if opening.string.endswith("def ", 0, opening.start()) or _TYPED.search(piece):
        return False
    if _VALUE.search(piece):
        return True
    function = functions.get(opening["name"])
    if opening.string.startswith(")", opening.end()):
        return bool(opening["list"] or (function and not function.parameters.required))
    return False


def _end_of(text: str, start: int) -> int:
    """Where the first bracket after `start` closes, or failing that, where its paragraph ends."""
    depth = 0
    for found in _INSIDE.finditer(text, start):
        if found["over"]:
            return found.start()
        depth += bool(found["open"]) - bool(found["close"])
        if found["close"] and depth == 0:
            return found.end()
    return len(text)
