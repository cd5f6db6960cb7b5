"""What the proxy's record says of a rollout: what each side cost, and what a shadow would have changed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from unlost.audit.answers import compare
from unlost.chat import Call, Event, Message
from unlost.files import read_log
from unlost.models.prices import Price, price_at
from unlost.proxy.metrics import action_of
from unlost.text import one_line, shortened
from unlost.wire import CHAT
from unlost.wire.base import UNREADABLE, Json

VERDICTS = ("unchanged", "fell back", "same", "different", "unclear")
MOST_PAIRS = 100  # of each verdict; the record has them all
_ALWAYS = {"caller", "strategy", "messages"}
_QUOTED = 2000  # characters of a message


class Spending(Struct):
    requests: int = 0  # only those whose tokens were all counted
    calls: int = 0
    input_tokens: int = 0
    cache_read_tokens: int | None = None  # until the upstream reports some number
    output_tokens: int = 0
    dollars: float | None = 0.0  # None once a price is not known

    def add(self, calls: Sequence[Call]) -> None:
        self.requests += 1
        for call in calls:
            self.calls += 1
            self.input_tokens += call.usage.input_tokens or 0
            if (cached := call.usage.cache_read_tokens) is not None:
                self.cache_read_tokens = (self.cache_read_tokens or 0) + cached
            self.output_tokens += call.usage.output_tokens or 0
            cost = _cost(call)
            self.dollars = None if cost is None or self.dollars is None else self.dollars + cost


class SideTotals(Struct):
    requests: int = 0
    actions: dict[str, int] = {}  # the requests to which each was done
    spending: Spending = field(default_factory=Spending)


class Pair(Struct, frozen=True):
    place: str
    trace_id: str
    verdict: str
    did: list[str]
    asked: str  # the user's last message
    original: str
    with_strategy: str
    gone: tuple[str, ...]
    new: tuple[str, ...]


class ShadowTotals(Struct):
    verdicts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(VERDICTS, 0))
    not_tried: dict[str, int] = {}
    original: Spending = field(default_factory=Spending)
    with_strategy: Spending = field(default_factory=Spending)  # on the same requests
    pairs: list[Pair] = []


class RolloutSummary(Struct):
    sides: dict[str, SideTotals] = {}
    shadows: dict[str, ShadowTotals] = {}  # by strategy
    unreadable: int = 0


class _Shadow(Struct):
    strategy: str
    outcome: str
    events: list[Event] = []
    calls: list[Call] = []
    reply: Json = {}


class _Line(Struct):
    side: str
    strategy: str
    messages: list[Json]
    events: list[Event]
    calls: list[Call]
    tools: list[Json] = []
    trace_id: str = ""
    shadow: _Shadow | None = None


def read_rollout(paths: Sequence[Path]) -> RolloutSummary:
    summary, kept = RolloutSummary(), Counter[tuple[str, str]]()
    for place, record in chain.from_iterable(map(_records, paths)):
        try:
            line = msgspec.convert(record, _Line)
            pair = _pair(line, line.shadow, place) if line.shadow and line.shadow.reply else None
        except UNREADABLE:
            summary.unreadable += 1
            continue
        name = line.side if line.strategy == "none" else f"{line.side}: {line.strategy}"
        _add_served(summary.sides.setdefault(name, SideTotals()), line)
        if shadow := line.shadow:
            totals = summary.shadows.setdefault(shadow.strategy, ShadowTotals())
            _add_shadow(totals, pair.verdict if pair else shadow.outcome, line.calls, shadow.calls)
            if pair and pair.verdict != "same" and kept[shadow.strategy, pair.verdict] < MOST_PAIRS:
                kept[shadow.strategy, pair.verdict] += 1
                totals.pairs.append(pair)
    for totals in summary.shadows.values():
        totals.pairs.sort(key=lambda pair: pair.verdict != "different")
    return summary


def _records(path: Path) -> Iterator[tuple[str, Any]]:
    """The proxy's lines, but not old ones, which name no side. Another log is left at its start."""
    records = read_log(path, quiet=True)
    first = list(islice(records, 2))  # one may be half a line
    if any(isinstance(record, dict) and record.keys() >= _ALWAYS for _, record in first):
        for place, record in chain(first, records):
            if isinstance(record, dict) and "side" in record:
                yield place, record


def _add_served(totals: SideTotals, line: _Line) -> None:
    totals.requests += 1
    for action in dict.fromkeys(map(action_of, _changes(line.events))):
        totals.actions[action] = totals.actions.get(action, 0) + 1
    if _is_counted(line.calls):
        totals.spending.add(line.calls)


def _changes(events: list[Event]) -> list[Event]:
    """A request is unchanged only if every strategy of a chain left it so."""
    return [event for event in events if event.did != "unchanged"] or events


def _add_shadow(totals: ShadowTotals, verdict: str, original: list[Call], tried: list[Call]) -> None:
    if verdict not in VERDICTS:
        totals.not_tried[verdict] = totals.not_tried.get(verdict, 0) + 1
        return
    totals.verdicts[verdict] += 1
    if _is_counted(original + tried):
        totals.original.add(original)
        totals.with_strategy.add(tried)


def _pair(line: _Line, shadow: _Shadow, place: str) -> Pair:
    *asked, old, new = CHAT.read({"messages": [*line.messages, shadow.reply]}).request.messages
    found = compare(old, new, asked, line.tools)
    said = next((message for message in reversed(asked) if message.role == "user"), Message("user"))
    did = list(dict.fromkeys(event.did for event in _changes(shadow.events)))
    return Pair(
        place,
        line.trace_id,
        found.verdict,
        did,
        _quote(said),
        _quote(old),
        _quote(new),
        found.gone,
        found.new,
    )


def _quote(message: Message) -> str:
    calls = (f"{call.name}({call.arguments})" for call in message.tool_calls)
    return shortened(one_line(" ".join([message.text, *calls])), _QUOTED)


def _is_counted(calls: list[Call]) -> bool:
    return all(None not in (call.usage.input_tokens, call.usage.output_tokens) for call in calls)


def _cost(call: Call) -> float | None:
    price = _price(call.model)
    return price(call.usage) if price and call.usage.dollars is None else call.usage.dollars


@lru_cache(256)
def _price(model: str) -> Price | None:
    """The record names no host, so only a model that one maker sells has a known price."""
    return price_at("", "", model)
