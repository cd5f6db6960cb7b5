"""Which arguments of a call are the model's own guesses."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from unlost.chat import ToolCall
from unlost.conduct.candidates import Candidates
from unlost.conduct.sources import MAX_DEPTH, Sources, leaves
from unlost.conduct.tools import Tool, function_of, schema_of
from unlost.conduct.values import is_given, is_short_for, mentions
from unlost.language.words import name_stems, name_words, stems, words
from unlost.text import deeper_than, dig, load_object

Schema = dict[str, Any]

# The model is meant to write these itself, or to judge them.
_PROSE = stems(
    "reason summary note message body description comment subject text content detail explanation instruction"
    " justification memo feedback thought query command sql script prompt"
    " cmd argv patch diff string str"
)
_JUDGED = stems(
    "priority severity urgency category sentiment tag label currency locale timezone unit format"
    " timeout encoding cwd workdir nonce"
)
_CODED = stems("country language")  # DE cannot be traced to "Germany" without a table
_MAKES = stems("create write save new")
_NEW_NAMES = stems("title path file filename directory folder slug")
_NAMED_BY_MAKER = _NEW_NAMES | stems("branch playlist list document event task")
_NAMES = stems("name title address")
_SENTENCE = 7  # words
_FLAGS = ("true", "false", "yes", "no", "none", "null", "")


class Guess(NamedTuple):
    argument: str
    value: str
    why: Literal["not given", "not chosen", "unreadable"]
    options: tuple[str, ...] = ()  # of an enumeration


def guesses_in(call: ToolCall, tools: Sequence[Tool], sources: Sources) -> list[Guess]:
    """Empty if the call is grounded."""
    if call.extra.get("type") == "custom":  # it takes free text
        return []
    arguments = load_object(call.arguments)
    if arguments is None or deeper_than(MAX_DEPTH, arguments):
        return [Guess("", "", "unreadable")]
    function = function_of(call.name, tools)
    root = schema_of(function)
    values = list(_arguments("", arguments, root, root))
    candidates = Candidates(sources, {str(value) for _, value, _ in values})
    does = name_stems(f"{call.name} {arguments.get('command', '')}")
    found = []
    for name, value, schema in values:
        text, about = str(value), name_stems(name)
        if _is_free(name, value, schema) or _names_new_thing(name, does):
            continue
        if options := tuple(map(str, schema.get("enum") or ())):
            if not _is_named(value, about, options, sources):
                found.append(Guess(name, text, "not given", options))
        # A tool that is there to set a number has no default for it.
        elif not is_given(value, about, sources, implied=not about & name_stems(call.name)):
            found.append(Guess(name, text, "not given"))
        elif (isinstance(value, str) or "id" in about) and candidates.is_unchosen(text):
            found.append(Guess(name, text, "not chosen"))
    return list(dict.fromkeys(found))


def _arguments(name: str, value: Any, schema: Any, root: Any) -> Iterator[tuple[str, Any, Schema]]:
    """Each plain value, with the name and the schema of its parameter."""
    schema = _resolved(schema, root)
    if "default" in schema and str(value).lower() == str(schema["default"]).lower():
        return
    if isinstance(value, str) and (packed := load_object(value)) and not deeper_than(MAX_DEPTH, packed):
        value = value if _is_prose(name) else packed  # some tools take their arguments as JSON in a string
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _arguments(key, inner, dig(schema, ("properties", key)), root)
    elif isinstance(value, list):
        for inner in value:
            yield from _arguments(name, inner, schema.get("items"), root)
    else:
        yield name, value, schema


def _resolved(schema: Any, root: Any) -> Schema:
    """With what pydantic puts behind `anyOf` and `$ref`."""
    if not isinstance(schema, dict):
        return {}
    if isinstance(forms := schema.get("anyOf") or schema.get("allOf"), list):
        schema = next((f for f in forms if isinstance(f, dict) and f.get("type") != "null"), {}) | schema
    if isinstance(target := dig(root, str(schema.get("$ref", "#/$")).split("/")[1:]), dict):
        schema = target | schema
    return {key: each for key, each in schema.items() if key != "enum" or isinstance(each, list)}


def _is_free(name: str, value: object, schema: Schema) -> bool:
    """Whether it needs no source, or could have none that words would show."""
    if str(value).lower() in _FLAGS or _kind(name) & _JUDGED or value == schema.get("const"):
        return True
    if "idempotency" in name.lower() or (name_stems(name) & _CODED and len(str(value)) == 2):
        return True
    if "enum" in schema or not isinstance(value, str):
        return False
    is_program = name == "code" and not re.fullmatch(r"[\w-]+", value)  # and not SAVE20
    return _is_prose(name) or is_program or (len(value.split()) >= _SENTENCE and not _kind(name) & _NAMES)


def _names_new_thing(name: str, does: set[str]) -> bool:
    """Whoever makes a file or a playlist may name it. That does not hold for a customer."""
    is_its_name = does & _NAMED_BY_MAKER and name_stems(name) <= does | stems("name")
    return bool(does & _MAKES and (_kind(name) & _NEW_NAMES or is_its_name))


def _is_prose(name: str) -> bool:
    return bool(_kind(name) & _PROSE)


def _kind(name: str) -> set[str]:
    return stems(" ".join(name_words(name)[-1:]))


def _is_named(value: object, about: set[str], options: tuple[str, ...], sources: Sources) -> bool:
    """An enumeration says how to spell a choice, and a word of the user's says which one."""
    text = str(value)
    if len(options) == 1 or mentions(sources.said, text) or not isinstance(value, str):
        return len(options) == 1 or is_given(value, about, sources, implied=False)
    if is_short_for(text, sources.said):
        return True
    rivals = [option for option in options if words(option) != words(text)]
    if (name_stems(text) - name_stems(" ".join(rivals))) & sources.said.stems:
        return True
    on_record = any(each == value for result in sources.results for _, each in leaves(result))
    return on_record or (
        mentions(sources.shown, text) and not any(mentions(sources.shown, r) for r in rivals)
    )
