"""Read the signs of the four failure modes off one conversation. docs/failure-modes.md states the rules.

They are lexical, and read only what is stored, so they work on imported logs too.
"""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from unlost import literals
from unlost.item import Item
from unlost.simulation.assumptions import assumed_values, holds
from unlost.simulation.conversation import Conversation, Flag, Signs, Turn
from unlost.tasks.base import Task

BLOAT = 1.5  # times the first attempt, and the reference
_BLOAT_CHARACTERS = 50  # at least; else a longer number would count
_BARE_NUMBER = re.compile(r"\W{0,3}\d[\d,./ ]*%?\W{0,3}")


def read_signs(conversation: Conversation, item: Item | None, task: Task | None) -> Signs:
    """An imported conversation may lack its item, and be of a task that is not known."""
    turns = [turn for turn in conversation.turns if turn.reply]
    attempts = [(number, turn) for number, turn in enumerate(turns, 1) if turn.answer is not None]
    signs = Signs(
        reply_length=sum(len(turn.reply.text) for turn in turns if turn.reply) // max(len(turns), 1),
        answer_lengths=[len(turn.answer or "") for _, turn in attempts],
    )
    telling = [turn for turn in turns if not turn.confirms]
    if len(telling) < 2 and (not turns or len(turns[0].shards) != 1 or not item or len(item.shards) < 2):
        return signs  # told in one message
    # A conversation that stopped at a correct answer would have gone on.
    untold = len(item.shards) - sum(len(turn.shards) for turn in turns) if item else 0
    signs.turns = len(telling) + max(untold, 0)
    if not attempts:
        return signs

    reference = _reference(item)
    if task and task.cites:
        signs.citations = task.citations([(_told(turn), turn.answer or "") for turn in turns])
    else:
        signs.kept, signs.dropped = _facts(turns[: attempts[-1][0]], reference)
    # In a scripted task every reply is an attempt by design, and none is simply right or wrong.
    if not (task and task.scripted):
        signs.first_attempt = attempts[0][0]
        _read_wrong_turn(signs, conversation.system, turns, attempts, reference)
    signs.flags = tuple(_flags(signs, attempts[-1][1], reference))
    return signs


def _flags(signs: Signs, last: Turn, reference: str) -> Iterator[Flag]:
    if signs.wrong_turn and signs.wrong_turn == signs.first_attempt and 2 * signs.wrong_turn <= signs.turns:
        yield "premature"
    usual = max(signs.answer_lengths[0], len(reference))
    if signs.answer_lengths[-1] >= max(BLOAT * usual, usual + _BLOAT_CHARACTERS):
        yield "bloat"
    if last.score == 1:
        return
    if _skips_the_middle(signs):
        yield "forgot"
    if signs.survived:
        yield "no-recovery"


def _skips_the_middle(signs: Signs) -> bool:
    if signs.citations:
        last = signs.citations[-1]
        return len(last) > 2 and any(last) and not any(last[1:-1])
    return any(1 < number < signs.turns for number in signs.dropped)


def _read_wrong_turn(
    signs: Signs, system: str, turns: Sequence[Turn], attempts: Sequence[tuple[int, Turn]], reference: str
) -> None:
    wrong = [(number, turn) for number, turn in attempts if turn.score is not None and turn.score < 1]
    if not wrong:
        return
    signs.wrong_turn, first = wrong[0]
    signs.could_recover = signs.wrong_turn < len(turns)
    given = "\n".join([system, reference, *map(_told, turns)])
    signs.assumed = assumed_values(_working(first), given)
    if signs.assumed and attempts[-1][0] > signs.wrong_turn:
        final = _working(attempts[-1][1])
        signs.survived = [value for value in signs.assumed if holds(final, value)]


def _facts(turns: Sequence[Turn], reference: str) -> tuple[list[int], list[int]]:
    """The turns whose new numbers and names stand in the last of these turns, and those whose do not."""
    final = _working(turns[-1])
    found, lowered = literals.numbers(final), final.lower()
    worked = final is not turns[-1].answer
    if worked and len(found) < 3:
        return [], []  # a bare result shows nothing of what went into it
    needed = None if worked or not reference else (literals.numbers(reference), reference.lower())
    kept: list[int] = []
    dropped: list[int] = []
    seen: set[object] = set()
    for number, turn in enumerate(turns, 1):
        numbers, names = _literals(turn.said or turn.prompt[-1].text) if turn.shards else ((), ())
        present = [n in found for n in numbers if n not in seen and (not needed or n in needed[0])]
        if needed:
            present += [name in lowered for name in names if name not in seen and name in needed[1]]
        seen.update(numbers, names)
        if present:
            (kept if any(present) else dropped).append(number)
    return kept, dropped


@lru_cache(maxsize=4096)
def _literals(text: str) -> tuple[frozenset[object], frozenset[str]]:
    return frozenset(literals.numbers(text)), frozenset(literals.names(text))


def _working(turn: Turn) -> str:
    """Where an attempt shows what it used: the answer, or the whole reply if that is only a number."""
    assert turn.reply and turn.answer is not None
    return turn.reply.text if _BARE_NUMBER.fullmatch(turn.answer) else turn.answer


def _told(turn: Turn) -> str:
    return "\n".join(message.text for message in turn.prompt)


def _reference(item: Item | None) -> str:
    answer = item and item.answer
    if isinstance(answer, list) and answer and isinstance(answer[0], str):
        return max(answer, key=len)  # several wordings of one answer
    return (
        ""
        if answer is None
        else answer
        if isinstance(answer, str)
        else json.dumps(answer, ensure_ascii=False)
    )
