"""The report and the dry run as plain text."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import groupby

from unlost.analysis.cells import Cell
from unlost.analysis.results import Results
from unlost.report import words
from unlost.runs.estimate import Estimate
from unlost.runs.ledger import Spend
from unlost.text import count, one_line

_WIDTH = 100


def as_text(results: Results) -> str:
    blocks = [_wrap(words.method(results))]
    drops = {(drop.model, drop.strategy): drop for drop in results.drops}
    for (model, strategy), cells in groupby(results.cells, lambda cell: (cell.model, cell.strategy)):
        version = f" (version {results.versions[model]})" if model in results.versions else ""
        blocks += [
            one_line(model + version + ("" if strategy == "none" else f" with {strategy}")),
            _cells(cells),
        ]
        if drop := drops.get((model, strategy)):
            blocks.append("\n".join(map(_wrap, words.verdict(drop))))
    if results.spend:
        blocks.append(_spend(results.spend))
    if cautions := [_wrap(f"- {one_line(line)}", "  ") for line in words.cautions(results)]:
        blocks.append("\n".join(cautions))
    return "\n\n".join(blocks) + "\n"


def estimate_as_text(estimate: Estimate) -> str:
    lines = [f"{count(estimate.conversations, 'conversation')} to play."]
    for role, (fewest, most) in estimate.calls.items():
        lines.append(f"{role} calls: {fewest:,}" + (f" to {most:,}" if most > fewest else ""))
    if estimate.cost:
        low, high = map(words.dollars, estimate.cost)
        lines.append(f"Cost: {low} to {high}, from short replies to replies that all reach the token limit.")
    else:
        lines += [
            f"Cost: unknown; give --price '{spec}=INPUT,OUTPUT' (dollars a million tokens)."
            for spec in estimate.unpriced
        ]
    if estimate.may_be_more:
        lines.append("Calls that a strategy or an agent makes of its own come on top of these.")
    return "\n".join(map(one_line, lines)) + "\n"


def _cells(cells: Iterable[Cell]) -> str:
    header = ("task", "setting", "items", "conversations", "performance", "aptitude", "unreliability")
    rows = [
        (
            *(cell.task, cell.setting, f"{cell.items:,}", f"{cell.conversations:,}"),
            *(
                "-" if x is None else f"{x:.1f}"
                for x in (cell.performance, cell.aptitude, cell.unreliability)
            ),
        )
        for cell in cells
    ]
    return _table([header, *rows])


def _spend(lines: Sequence[Spend]) -> str:
    def tokens(line: Spend, number: int) -> str:
        if line.calls_without_usage == line.calls:
            return "unknown"
        return f"{number:,}" + ("+" if line.calls_without_usage else "")

    rows = [("role", "model", "calls", "tokens in", "tokens out", "cost")]
    for line in lines:
        amounts = tokens(line, line.input_tokens), tokens(line, line.output_tokens), words.dollars(line.cost)
        rows.append((line.role, line.model, f"{line.calls:,}", *amounts))
    return _table(rows)


def _table(rows: Sequence[Sequence[str]]) -> str:
    """Two columns of names, then numbers."""
    rows = [[one_line(text) for text in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(text.ljust(widths[n]) if n < 2 else text.rjust(widths[n]) for n, text in enumerate(row))
        for row in rows
    )


def _wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
