"""Which tools change something, and which results are errors."""

import re
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from unlost.chat import Message
from unlost.language.words import name_words
from unlost.text import dig, load_object

Tool = Mapping[str, Any]
"""In OpenAI's form, or MCP's."""

_READS = re.compile(
    r"(?:get|find|search|look|lookup|fetch|read|retrieve|describe|browse|calculate|calculator|compute|compare"
    r"|verify|validate|inspect|grep|glob|think|ask|respond|extract|classify|summari[sz]e|translate|analy[sz]e"
    r"|recommend)s?"
)
# Last in a longer name these are nouns, as in `empty_list`.
_READS_OR_NOUNS = re.compile(
    r"(?:list|check|query|show|view|count|estimate|track|preview|answer|final|is|has)s?"
)
_WRITES = re.compile(
    r"(?:create|add|insert|update|set|change|modify|edit|write|save|delete|remove|cancel|send|post|book"
    r"|reserve|buy|pay|refund|submit|place|make|apply|move|mark|clear|reset|close|run|execute)s?"
)
# Handing over, and the agent's own list of steps.
_HARMLESS = re.compile(r"(?:transfer to|hand ?off|hand over|escalate|todo write|write todos)\b")
_SUMS = {"amount", "sum", "value", "quantity", "cents", "currency"}
_CHECKS_IN = re.compile(r"check (?:in|out)\b")
_ERROR = re.compile(
    r"\W{0,4}(?:(?-i:\w{1,40}(?:Error|Exception))|(?:an )?error|exception|traceback|fail(?:ed|ure))\b(?!\")",
    re.I,
)


def is_write(
    tool: Tool | str, tools: Sequence[Tool] = (), *, writes: Collection[str] = (), reads: Collection[str] = ()
) -> bool:
    """By the patterns `reads` and `writes`, then MCP's annotations, then the verb of its name or description.

    With `writes`, no other tool is one. Otherwise a tool is a write unless something says that it is not.
    """
    function = function_of(tool, tools)
    name = str(function.get("name", ""))
    if any(fnmatchcase(name, pattern) for pattern in reads):
        return False
    if writes:
        return any(fnmatchcase(name, pattern) for pattern in writes)
    if (only_reads := read_only_hint(function)) is not None:
        return not only_reads
    named = name_words(name)
    if not named or (_HARMLESS.match(" ".join(named)) and not _takes_a_sum(function)):
        return False
    joined = any(map(_WRITES.fullmatch, named)) and not {"and", "or"}.isdisjoint(named)  # get_or_create
    if joined or _CHECKS_IN.match(" ".join(named)):
        return True
    described = name_words(str(function.get("description") or "")[:40])[:1]
    for place, word in enumerate((*named, *described), 1):
        if _READS.fullmatch(word) or (_READS_OR_NOUNS.fullmatch(word) and not 1 < place == len(named)):
            return False
        if _WRITES.fullmatch(word):
            break
    return True


def read_only_hint(function: Mapping[str, Any]) -> bool | None:
    hint = dig(function, ("annotations", "readOnlyHint"))
    return hint if isinstance(hint, bool) else None


def is_named_for_a_write(name: str) -> bool:
    """Whether a verb in it says so, where `is_write` also takes a name that says nothing."""
    return is_write(name) and any(map(_WRITES.fullmatch, name_words(name)))


def _takes_a_sum(function: Mapping[str, Any]) -> bool:
    """Then `transfer_to_savings` moves money, where `transfer_to_billing` hands the chat over."""
    arguments = dig(schema_of(function), ("properties",))
    return isinstance(arguments, dict) and any(not _SUMS.isdisjoint(name_words(name)) for name in arguments)


def function_of(tool: Tool | str, tools: Sequence[Tool] = ()) -> dict[str, Any]:
    """A tool's name, description, parameters and annotations. One that is not on offer has only a name."""
    if isinstance(tool, str):
        return next((each for each in map(function_of, tools) if each.get("name") == tool), {"name": tool})
    inner = tool.get("function") or tool.get("custom")
    return {**tool, **inner} if isinstance(inner, dict) else dict(tool)


def schema_of(function: Mapping[str, Any]) -> Any:
    """That of its arguments, under OpenAI's name or MCP's."""
    return function.get("parameters") or function.get("inputSchema")


def is_error(result: Message) -> bool:
    """Whether a tool's result says that the call failed."""
    if result.extra.get("is_error") or _ERROR.match(result.text):
        return True
    fields = (load_object(result.text) if result.text.startswith("{") else None) or {}
    refused = fields.get("success") is False or fields.get("ok") is False or fields.get("status") == "error"
    return refused or any(fields.get(key) for key in ("error", "errors", "isError"))
