"""The `:key=value` parameters in the name of an agent or a strategy."""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, get_args, get_origin

import msgspec

from unlost.errors import InputError
from unlost.text import choices

# A value may hold colons, as a model's spec does.
_PARAMETER = re.compile(r":(?=[A-Za-z_][\w-]*=)")


def split_parameters(text: str) -> tuple[str, dict[str, str]]:
    """`verify:tries=3` is the name `verify` and the parameters `{"tries": "3"}`."""
    name, *pairs = _PARAMETER.split(text)
    return name, {key.replace("-", "_"): value for key, _, value in (pair.partition("=") for pair in pairs)}


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        signature = inspect.signature(function)
    except ValueError:  # written in C, with no signature to read
        return []
    with suppress(Exception):  # an annotation that only a type checker, or a person, can read
        signature = inspect.signature(function, eval_str=True)
    return list(signature.parameters.values())


def by_name(parameters: list[inspect.Parameter]) -> dict[str, inspect.Parameter]:
    """Those that can be passed as keywords."""
    return {p.name: p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}


def type_of(parameter: inspect.Parameter) -> Any:
    """Its annotation, or else the type of a default that is a number, or else text."""
    kind, default = parameter.annotation, parameter.default
    if kind is parameter.empty or isinstance(kind, str):
        return type(default) if isinstance(default, int | float) else str
    return kind


def converted(text: str, parameter: inspect.Parameter, owner: str) -> object:
    kind = type_of(parameter)
    try:
        return msgspec.convert(text, kind, strict=False, dec_hook=lambda kind, text: kind(text))
    except msgspec.ValidationError as error:
        problem = str(error).replace("`", "").replace(" | null", "").replace(", got str", "")
        if kind in (bool, bool | None):
            problem = "write true or false"
        if get_origin(kind) is Literal:
            problem = choices(text, map(str, get_args(kind)))
        raise InputError(f"{parameter.name}={text} is wrong for {owner}: {problem}") from None
