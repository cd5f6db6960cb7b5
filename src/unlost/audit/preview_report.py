"""A preview as text or JSON."""

import textwrap
from collections.abc import Iterator
from difflib import SequenceMatcher

import msgspec

from unlost.audit.preview import Change, Preview
from unlost.chat import Message
from unlost.report.data import json_of
from unlost.report.document import Block, Section, Table
from unlost.report.terminal import text_of
from unlost.text import count, one_line, shortened

_CHANGED, _CONTEXT = 800, 200  # characters shown of a message


def as_json(found: Preview) -> str:
    changes = [
        msgspec.structs.asdict(change)
        | {"before": [m.to_dict() for m in change.before], "after": [m.to_dict() for m in change.after]}
        for change in found.changes
    ]
    return json_of(msgspec.structs.asdict(found) | {"counts": dict(found.counts), "changes": changes})


def as_text(found: Preview) -> str:
    rows = [(did, f"{n:,}", f"{n / max(found.requests, 1):.0%}") for did, n in found.counts.items()]
    changed = found.requests - found.counts["unchanged"]
    blocks: list[Block] = [
        f"It would change {changed:,} of {count(found.requests, 'request')} in {count(found.chats, 'chat')}.",
        Table(("what it would do", "requests", "share"), rows),
    ]
    if found.skipped:
        blocks.append(f"It skipped {count(found.skipped, 'record')}.")
    if found.without_tools and "guard" in found.strategy:
        blocks.append(
            f"The log lacks the definitions of the tools in {count(found.without_tools, 'chat')}. "
            "Without them guard holds nothing."
        )
    if len(found.changes) < changed:
        blocks.append(
            f"Showing {len(found.changes):,} of the changes: up to --limit, and one of a kind a chat."
        )
    summary = text_of("", [Section("preview", f"Preview of {found.strategy}", blocks)])
    return "\n".join([summary, *("\n".join(_diff(change)) + "\n" for change in found.changes)])


def _diff(change: Change) -> Iterator[str]:
    yield one_line(f"== {change.place}, request {change.request}: {change.did}")
    before, after = ([_written(message) for message in side] for side in (change.before, change.after))
    for number, group in enumerate(
        SequenceMatcher(None, before, after, autojunk=False).get_grouped_opcodes(1)
    ):
        if number or group[0][1]:
            yield "  ..."
        for tag, start, end, new_start, new_end in group:
            if tag == "equal":
                yield from (_shown(" ", text, _CONTEXT) for text in before[start:end])
            else:
                yield from (_shown("-", text, _CHANGED) for text in before[start:end])
                yield from (_shown("+", text, _CHANGED) for text in after[new_start:new_end])


def _written(message: Message) -> str:
    calls = (f"{call.name}({call.arguments})" for call in message.tool_calls)
    return one_line(" ".join([f"{message.role}:", message.text, *calls]))


def _shown(mark: str, text: str, limit: int) -> str:
    return textwrap.fill(
        shortened(text, limit), 105, initial_indent=f"{mark} ", subsequent_indent=f"{mark}   "
    )
