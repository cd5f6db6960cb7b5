"""The sections of an audit's report on a rollout."""

from collections.abc import Iterator, Mapping

import msgspec

from unlost.audit.rollout import Pair, RolloutSummary, ShadowTotals, Spending
from unlost.audit.store import Audit
from unlost.report.document import Block, Points, Section, Table, table
from unlost.report.phrasing import dollars
from unlost.text import count, shortened

_VERDICTS = {
    "unchanged": "left alone",
    "fell back": "left alone, as the strategy fell back",
    "same": "the same answer",
    "different": "a different answer",
    "unclear": "other words, which rules cannot compare",
}
_SHOWN, _QUOTED = 5, 280  # pairs; characters of a message


def rollout_sections(audit: Audit) -> Iterator[Section]:
    summary = msgspec.convert(audit.meta("rollout", {}), RolloutSummary)
    for strategy, totals in summary.shadows.items():
        yield Section("shadow", f"Shadow: {strategy}", list(_shadow(totals)))
        if totals.pairs:
            yield Section("pairs", f"What {strategy} would have said", list(_pairs(totals.pairs)))
    if summary.sides or summary.unreadable:
        yield Section("sides", "What clients got", list(_sides(summary)))


def _shadow(totals: ShadowTotals) -> Iterator[Block]:
    verdicts = totals.verdicts
    if tried := sum(verdicts.values()):
        lead = (
            f"The answer would change in {_share(verdicts['different'], tried)} of {count(tried, 'request')}"
        )
        more = f", and may in {_share(verdicts['unclear'], tried)} more" if verdicts["unclear"] else ""
        yield (
            f"{lead}{more}. A changed answer may be better or worse, and a model that samples changes some "
            "by itself."
        )
        yield Table(
            ["the reply", "requests"], [[_VERDICTS[v], _share(n, tried)] for v, n in verdicts.items() if n]
        )
        yield from _cost(totals.original, totals.with_strategy, tried)
    if totals.not_tried:
        yield "Not compared: " + "; ".join(f"{n:,} {why}" for why, n in totals.not_tried.items()) + "."


def _cost(old: Spending, new: Spending, tried: int) -> Iterator[Block]:
    if old.input_tokens:
        changes = {"input tokens": (old.input_tokens, new.input_tokens)}
        changes["output tokens"] = old.output_tokens, new.output_tokens
        said = [f"{after / before - 1:+.0%} {name}" for name, (before, after) in changes.items() if before]
        if old.dollars and new.dollars is not None:
            said.append(f"{new.dollars / old.dollars - 1:+.0%} in dollars")
        yield f"Serving it would take {', '.join(said)}."
        yield from _spending({"original": old, "with the strategy": new})
    if new.cache_read_tokens:
        yield "A shadow may read the prompt cache that its original wrote; --rollout shows the real cost."
    yield from _uncounted(tried - old.requests)


def _uncounted(requests: int) -> Iterator[Block]:
    if requests:
        yield f"The cost leaves out {count(requests, 'request')} whose tokens the upstream did not report."


def _pairs(pairs: list[Pair]) -> Iterator[Block]:
    for pair in pairs[:_SHOWN]:
        trace = f", trace {pair.trace_id}" if pair.trace_id else ""
        yield f"{pair.place}{trace}: {_VERDICTS.get(pair.verdict)} ({', '.join(pair.did)})"
        texts = {"user": pair.asked, "original": pair.original, "with the strategy": pair.with_strategy}
        yield Points([f"{name}: {shortened(text, _QUOTED)}" for name, text in texts.items()])
    if pairs[_SHOWN:]:
        yield f"`unlost report --format json` lists {len(pairs):,} pairs, and the record holds them all."


def _sides(summary: RolloutSummary) -> Iterator[Block]:
    lines = []
    for name, side in summary.sides.items():
        actions = (f"{action} in {_share(n, side.requests)}" for action, n in side.actions.items())
        lines.append("; ".join([f"{name}, {count(side.requests, 'request')}", *actions]))
    yield Points(lines)
    yield from _spending({name: side.spending for name, side in summary.sides.items()})
    yield from _uncounted(sum(side.requests - side.spending.requests for side in summary.sides.values()))
    if summary.unreadable:
        yield f"These figures leave out {count(summary.unreadable, 'damaged line')}."


def _spending(totals: Mapping[str, Spending]) -> list[Block]:
    rows = [
        [
            name,
            f"{each.calls / each.requests:.2f}",
            f"{each.input_tokens / each.requests:,.0f}",
            "-" if each.cache_read_tokens is None else f"{each.cache_read_tokens / each.input_tokens:.0%}",
            f"{each.output_tokens / each.requests:,.0f}",
            "-" if each.dollars is None else dollars(1000 * each.dollars / each.requests),
        ]
        for name, each in totals.items()
        if each.input_tokens
    ]
    header = ["per request", "calls", "input tokens", "cached", "output tokens", "dollars per 1,000"]
    return table(header, rows)


def _share(part: int, whole: int) -> str:
    return f"{part:,} ({part / whole:.0%})"
