from pathlib import Path
from typing import Annotated

from unlost.cli.exits import write_out
from unlost.cli.options import Out, Score, argument, option


def compare(
    first: Annotated[Path, argument("A", "The folder of a run, or a baseline file.")],
    second: Annotated[Path, argument("B", "The one to set against it.")],
    format: Annotated[str, option("text|json|md", "Default: text.")] = "text",
    score: Score = None,
    out: Out = None,
) -> None:
    """Show how B differs from A, on the items that both have."""
    from unlost import api

    comparison = api.compare(first, second, score=score)
    write_out(api.render(comparison, format=format), out, for_people=format == "text")
