import sys
from pathlib import Path
from typing import Annotated

from unlost.cli.options import Run, option


def export(
    run: Run,
    format: Annotated[str, option("jsonl|paper", "Default: jsonl. paper is what import reads.")] = "jsonl",
    out: Annotated[Path | None, option("FILE", "Default: standard output.")] = None,
) -> None:
    """Write a run's conversations as JSON Lines."""
    from unlost.runs.logs import exporting
    from unlost.text import count

    if errors := exporting.export(run, format, out):
        print(f"unlost: left out {count(errors, 'conversation')} that ended in an error", file=sys.stderr)
