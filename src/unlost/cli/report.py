from pathlib import Path
from typing import Annotated, Literal

from unlost.cli.options import Run, option


def report(
    run: Run,
    format: Annotated[str, option("text|json", "Default: text.")] = "text",
    score: Annotated[
        Literal["best", "final"] | None,
        option("best|final", "Default: final, or best for a run that stopped at correct answers."),
    ] = None,
    out: Annotated[Path | None, option("FILE", "Default: standard output.")] = None,
) -> None:
    """Show the results of a run, also while it is going."""
    from unlost import api

    text = api.render(run, format=format, score=score)
    if out:
        out.write_text(text, encoding="utf-8")
    else:
        print(text, end="")
