from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

from msgspec import Struct

from unlost.chat import Model, Request
from unlost.language import literals
from unlost.models.structured import BadAnswer, ask_json, object_schema
from unlost.strategies.base import Rewriter
from unlost.strategies.cache import StateByStep
from unlost.strategies.history import History, Messages
from unlost.strategies.rebuild import rebuild, worded
from unlost.strategies.turns import cues

PROMPT = """\
You keep a list of what a user wants. So far it holds:
{entries}

The user's new message:
<message>
{message}
</message>

Write what this message adds to the list, as whole sentences in the user's own words. Keep every number and \
name. Do not answer it. "kind" is "goal" for something asked for, and "requirement" for a fact or a \
condition. "replaces" is the number of the entry that it corrects, or null.

Reply in JSON: {{"entries": [{{"kind": "...", "text": "...", "replaces": null}}]}}"""

_SCHEMA = object_schema(
    entries={
        "type": "array",
        "items": object_schema(
            kind={"type": "string", "enum": ["goal", "requirement"]},
            text={"type": "string"},
            replaces={"type": ["integer", "null"]},
        ),
    }
)
_MOST_CALLS = 50  # turns noted for one request; with an empty cache, older ones stay as they were said
_LONGEST = 2_000  # characters


class LedgerEntry(Struct, frozen=True):
    kind: Literal["goal", "requirement"]
    text: str
    turn: int  # the exchange that it came from, from 0


class Ledger(Rewriter):
    """Keep the goal and the requirements as a list, in which a correction replaces what it corrects."""

    name = "ledger"
    version = 10

    def __init__(self, model: Model, *, helper: Model | None = None, executed: bool | None = None) -> None:
        super().__init__(model)
        self._helper, self._executed = helper, executed

    async def rewrite(self, request: Request, history: History) -> Messages:
        turns = [exchange.said.text for exchange in history.exchanges]
        entries = await self.entries(request, turns)

        def wording(run: Sequence[int]) -> str:
            sources = set(run)
            own = sorted((e for e in entries if e.turn in sources), key=lambda entry: entry.kind != "goal")
            return worded([entry.text for entry in own] or [turns[index] for index in run])

        return rebuild(history, await self.thread(request, history, executed=self._executed), wording)

    async def entries(self, request: Request, turns: Sequence[str]) -> list[LedgerEntry]:
        """The helper model reads only the user's words, so nothing from a tool or a guess can get in."""
        states = StateByStep(request.context, self.name, turns, list[LedgerEntry])
        done, stored = await states.latest()
        entries = stored or []
        start = max(done, len(turns) - _MOST_CALLS)
        entries += [LedgerEntry("requirement" if n else "goal", turns[n], n) for n in range(done, start)]
        for turn in range(start, len(turns)):
            entries = await self._update(request, entries, turns[turn], turn)
            await states.save(turn + 1, entries)
        return entries

    async def _update(
        self, request: Request, entries: list[LedgerEntry], said: str, turn: int
    ) -> list[LedgerEntry]:
        if not said.strip():
            return entries
        verbatim = [*entries, LedgerEntry("requirement" if entries else "goal", said, turn)]
        if _is_pasted(said):
            return verbatim
        listed = "\n".join(f"{number}. ({e.kind}) {e.text}" for number, e in enumerate(entries, 1))
        prompt = PROMPT.format(entries=listed or "(nothing)", message=said)
        try:
            helper = self.helper(request, self._helper)
            return await ask_json(helper, prompt, _SCHEMA, partial(_updated, entries, said, turn))
        except BadAnswer:
            self.tell(request, "kept a turn as it was said")
            return verbatim


def _is_pasted(text: str) -> bool:
    """No model should retype it."""
    return len(text) > _LONGEST or "```" in text


def _updated(entries: list[LedgerEntry], said: str, turn: int, answer: dict[str, Any]) -> list[LedgerEntry]:
    """The list with the helper's changes, if they lose nothing and invent nothing."""
    changes, known = answer.get("entries"), {entry.text for entry in entries}
    if not isinstance(changes, list):
        raise BadAnswer('"entries" must be a list')
    added, replaced = list[LedgerEntry](), set[LedgerEntry]()
    for change in changes:
        if not (isinstance(change, dict) and isinstance(text := change.get("text"), str) and text.strip()):
            raise BadAnswer('each entry needs a "text"')
        if text in known and text not in said:  # a helper often copies the list out again
            continue
        old = _corrected(entries, change.get("replaces"), text, said)
        kind = old.kind if old else "goal" if change.get("kind") == "goal" or not entries else "requirement"
        added.append(LedgerEntry(kind, text.strip(), turn))
        replaced.update([old] if old else [])
    _check(said, "\n".join(e.text for e in added), "\n".join(e.text for e in replaced))
    return [entry for entry in entries if entry not in replaced] + added


def _corrected(entries: list[LedgerEntry], number: object, text: str, said: str) -> LedgerEntry | None:
    """A weak helper marks new facts as corrections, which would silently drop old ones."""
    if type(number) is not int or not 1 <= number <= len(entries) or not cues.may_correct(said):
        return None
    old = entries[number - 1]
    if _is_pasted(old.text):
        return None
    words = literals.keywords(old.text)
    alike = 2 * len(words & literals.keywords(text)) > len(words)
    return old if alike else None


def _check(said: str, new: str, old: str) -> None:
    if gone := literals.lost(said, f"{new}\n{old}"):
        raise BadAnswer(f"it leaves out {', '.join(gone)}")
    if made_up := literals.lost(new, f"{said}\n{old}"):
        raise BadAnswer(f"{', '.join(made_up)} is not in the message")
    # A correction takes out no more values than it brings in or names.
    dropped = literals.lost(old, f"{new}\n{said}")
    if len(dropped) > max(len(literals.lost(new, old)), 1):
        raise BadAnswer(f"the entry that it replaces also holds {', '.join(dropped)}")
    words = literals.keywords(said)
    if not new or (not old and 2 * len(words & literals.keywords(new)) < len(words)):
        raise BadAnswer("it does not say what the message says")
