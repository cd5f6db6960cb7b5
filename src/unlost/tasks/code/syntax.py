"""Parsing Python that a model or a data set wrote. Nothing here runs it."""

import ast
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

_FILE = "<unlost-code>"
# Remarks on a model's string escapes are of no use on the user's terminal.
warnings.filterwarnings("ignore", module=_FILE)


def parse(source: str) -> list[ast.stmt]:
    """The top-level statements. Every kind of refusal is a SyntaxError."""
    try:
        return ast.parse(source, _FILE).body
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "nested too deeply") from None


def literal(source: str | ast.expr) -> Any:
    """The value of a Python literal, or ValueError."""
    try:
        node = ast.parse(source.strip(), _FILE, "eval") if isinstance(source, str) else source
        return ast.literal_eval(node)
    except (SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise ValueError(str(error)) from None


def is_stub(function: ast.FunctionDef) -> bool:
    """Whether the body is only a docstring, `pass`, `...` or a `raise`."""
    return all(
        isinstance(step, ast.Pass | ast.Raise)
        or (isinstance(step, ast.Expr) and isinstance(step.value, ast.Constant))
        for step in function.body
    )


def names(nodes: Iterable[ast.AST], use: type[ast.expr_context] = ast.Load) -> set[str]:
    """The names that are read (or set) under these nodes. An attribute's has a dot before it."""
    return {
        each.id if isinstance(each, ast.Name) else f".{each.attr}"
        for node in nodes
        for each in ast.walk(node)
        if isinstance(each, ast.Name | ast.Attribute) and isinstance(each.ctx, use)
    }


def free_names(nodes: Sequence[ast.AST]) -> set[str]:
    """The names that these nodes read, but neither assign nor take as parameters."""
    parameters = {each.arg for node in nodes for each in ast.walk(node) if isinstance(each, ast.arg)}
    return names(nodes) - names(nodes, ast.Store) - parameters
