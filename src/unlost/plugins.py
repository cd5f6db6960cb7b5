"""Find tasks, providers and strategies by name, and the user's own code by `module:attribute`."""

import importlib
import sys
from functools import cache, reduce
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, Literal

from unlost.errors import InputError

Group = Literal["tasks", "providers", "strategies"]


@cache
def _installed(group: Group) -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=f"unlost.{group}")}


def names(group: Group) -> list[str]:
    return sorted(_installed(group))


def load(group: Group, name: str) -> Any:
    """Import the plug-in of that name, which must be among `names(group)`."""
    return _installed(group)[name].load()


def import_object(path: str) -> Any:
    """Import `module:attribute`, looking in the current folder too, as `python -m` does."""
    module, _, attribute = path.partition(":")
    if not module or not attribute:
        raise InputError(f"{path!r} does not name Python code; write it as module:function")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        loaded = importlib.import_module(module)
    except Exception as error:
        raise InputError(
            f"cannot import {module!r} ({type(error).__name__}: {error}); "
            "it must import cleanly from the current folder or PYTHONPATH"
        ) from error
    try:
        return reduce(getattr, attribute.split("."), loaded)
    except AttributeError:
        raise InputError(f"the module {module!r} has no {attribute!r}; check the name") from None
