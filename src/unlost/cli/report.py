from typing import Annotated

from unlost.cli.exits import write_out
from unlost.cli.options import Out, Run, Score, option


def report(
    run: Run,
    format: Annotated[str, option("text|json|csv|md|html", "Default: text.")] = "text",
    score: Score = None,
    out: Out = None,
) -> None:
    """Show the results of a run, also while it is going."""
    from unlost import api

    write_out(api.render(run, format=format, score=score), out, for_people=format == "text")
