"""A strategy is a Model made from a Model, to keep it from getting lost."""

from collections.abc import Callable
from typing import cast

from unlost import plugins
from unlost.chat import Model
from unlost.errors import InputError
from unlost.text import choices

Strategy = Callable[[Model], Model]
"""It is taken to rewrite the history unless it has the attribute `rewrites_history = False`."""


def load_chain(chain: str) -> list[Strategy]:
    """The strategies of `a+b`, outermost first. `none` is the empty chain."""
    return [_load(name) for name in chain.split("+") if name != "none"]


def apply_chain(chain: list[Strategy], model: Model) -> Model:
    for strategy in reversed(chain):
        model = strategy(model)
    return model


def rewrites_history(chain: list[Strategy]) -> bool:
    return any(getattr(strategy, "rewrites_history", True) for strategy in chain)


def _load(name: str) -> Strategy:
    known = plugins.names("strategies")
    if name.startswith("python:"):
        strategy = plugins.import_object(name.removeprefix("python:"))
    elif name in known:
        strategy = plugins.load("strategies", name)
    else:
        raise InputError(
            f"unknown strategy {name!r}; {choices(name, ['none', 'python:module:factory', *known])}"
        )
    return cast(Strategy, strategy)
