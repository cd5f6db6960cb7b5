"""Follow a conversation back from its newest turn, to find the request that is still open.

Earlier requests are never touched. Keeping a reply by mistake costs a little of the gain, where dropping one
or asking for something twice can do real harm.
"""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from unlost.strategies.history import History, has_media
from unlost.strategies.turns import limits, problems
from unlost.strategies.turns.actions import Tools, has_acted
from unlost.strategies.turns.features import is_linked, is_unfinished, shares_a_word, window
from unlost.strategies.turns.guesses import can_go, is_one_look_up, only_looks_up, tells_nothing
from unlost.strategies.turns.moves import GOES_ON, Verdict
from unlost.strategies.turns.reading import Reading, read
from unlost.strategies.turns.references import leans_on_the_reply
from unlost.strategies.turns.replies import ATTEMPTS, CODE
from unlost.strategies.turns.revisions import Sequel, carries_on, sequel

Classifier = Callable[[Sequence[Reading], Reading], Awaitable[Verdict]]
"""What a turn does, given the exchanges before it."""

MOST_TURNS = 200
_MOST_ASIDES = 4  # in a row
_LOOK_AHEAD = 8  # turns
_RULES_READ = 20_000  # characters
_SURELY_REPLACES = Verdict("replaces", True)
_ASIDE = re.compile(
    r"\b(?:by the way|btw|unrelated|off[- ]topic|side (?:note|question)|quick question"
    r"|before i forget|on another note|separately)\b"
)


class Thread(NamedTuple):
    """The open request, as indexes of exchanges."""

    turns: list[int]  # those that state it, in order; the last is the newest of all
    guesses: set[int]  # those whose replies can go
    asides: set[int]  # those that interrupted it
    foreign: bool = False  # it is not in English


async def follow(
    history: History, tools: Tools, classify: Classifier, executed: bool | None = None
) -> Thread:
    at = newest = len(history.exchanges) - 1
    thread, alone = Thread([at], set(), set()), Thread([at], set(), set())
    if (set_up := limits.set_up_of(history, tools)) == "off limits":
        return alone
    oldest, turns = max(newest - MOST_TURNS, 0), readings_of(history, executed)
    while at > oldest:
        opening = problems.opening_of(turns, at) if set_up == "ordinary" else None
        if opening is not None and opening >= oldest:
            thread.guesses.update(_guesses_in_a_problem(turns, opening, at))
            thread.turns[:0], at = range(opening, at), opening
            continue
        turn, previous = turns[at], await _resumed(turns, at, tools, classify)
        before, earlier, later = turns[previous], window(turns, previous + 1), turns[at : at + _LOOK_AHEAD]
        if has_acted(before.exchange, tools):
            break
        if limits.is_output(before, turn.text):
            return alone
        is_a_job = set_up == "a job a turn" and before.form not in (*CODE, "lacks")
        if is_a_job or limits.ends_the_request(earlier, later) or turn.changes_topic:
            break
        is_plain = at < newest and _was_worked_in(earlier, turn)
        verdict = _SURELY_REPLACES if is_plain else await classify(earlier, turn)
        since = "unknown" if verdict == _SURELY_REPLACES else sequel([*earlier, turn])  # it would add nothing
        move, sure = _in_hindsight(verdict, since, earlier, later)
        # An agent's request stays open until it acts, so what is unclear most likely belongs to it.
        if move in ("new", "settled") or (move == "unclear" and at == newest and not tools):
            break
        # If the user took up an offer or a draft, their own words are not the whole request.
        if move == "reacts" and (at == newest or before.form not in ATTEMPTS):
            return alone
        if not tools and before.reply and limits.may_be_settled(earlier, turn):
            return alone
        if at == newest:
            is_guess = (move == "replaces" and sure) or (move in GOES_ON and tells_nothing(earlier, turn))
        else:  # a guess that the model has since made again is stale, and needs no certainty
            is_stale = move != "reacts" and (since == "revises" or only_looks_up(earlier))
            is_guess = move == "replaces" or (is_stale and can_go(earlier, turn))
        if is_guess and can_be_joined(before, turn) and not leans_on_the_reply(earlier, turn):
            thread.guesses.add(previous)
        thread.asides.update(range(previous + 1, at))
        thread.turns.insert(0, at := previous)
    return thread


def readings_of(history: History, executed: bool | None = None) -> list[Reading]:
    rules = history.rules[:_RULES_READ]
    return [Reading(exchange, rules, executed) for exchange in history.exchanges]


def _guesses_in_a_problem(turns: Sequence[Reading], opening: int, end: int) -> list[int]:
    guesses = [opening + place for place in problems.guesses_in(turns[opening : end + 1])]
    return [index for index in guesses if can_be_joined(turns[index], turns[index + 1])]


def _was_worked_in(earlier: Sequence[Reading], turn: Reading) -> bool:
    """One more piece of the same matter, for which the model tried again. It needs no classifier."""
    said = turn.said
    if only_looks_up(earlier) and is_one_look_up([*earlier, turn]):
        return True
    if said.asks or not said.has_a_value or ". " in turn.text or turn.form != earlier[-1].form:
        return False
    is_remade = turn.form == "figure" or sequel([*earlier, turn]) == "revises"
    return is_remade and shares_a_word(earlier, said) and can_go(earlier, turn)


def _in_hindsight(
    verdict: Verdict, since: Sequel, earlier: Sequence[Reading], later: Sequence[Reading]
) -> Verdict:
    """Where a turn's words leave doubt, what followed settles it. `later` opens with that turn."""
    if verdict.move == "new" and _is_one_of_a_list(earlier[-1], later):
        return Verdict("unclear", False)
    if since == "departs" and not verdict.sure:
        return Verdict("new", True)
    if since != "revises" or verdict.move != "new":
        return verdict
    # "Search in Berlin" reads as new, but not if a look-up that had made up its town was then made again.
    is_in_doubt = not verdict.sure or (only_looks_up(earlier) and is_unfinished(earlier))
    return Verdict("unclear", False) if is_in_doubt else verdict


def _is_one_of_a_list(before: Reading, later: Sequence[Reading]) -> bool:
    """Whether the model went on to call for both cases at once, or the user to add yet another."""
    turn = later[0]
    is_a_case = before.form == turn.form == "call" and before.subjects == turn.subjects
    return any(carries_on(each, before) for each in later) or (
        is_a_case and any(each.said.says_also for each in later[1:])
    )


def can_be_joined(before: Reading, turn: Reading) -> bool:
    """Whether only words stand between the two turns, and the later one holds nothing else."""
    return not before.exchange.pinned and not has_media(turn.exchange.said)


async def _resumed(turns: Sequence[Reading], at: int, tools: Tools, classify: Classifier) -> int:
    """The exchange that this turn goes on from: the one before it, unless that was an aside."""
    stems = turns[at].said.stems
    for index in range(at - 1, max(at - 1 - _MOST_ASIDES, 0), -1):
        aside, earlier = turns[index], window(turns, index)
        if not _stands_apart(aside, earlier, stems) or limits.may_be_settled_in(aside, earlier, tools):
            break
        if (await classify(earlier, aside)).move in GOES_ON:
            break
        if _ASIDE.search(aside.text[:100].lower()) or not stems.isdisjoint(earlier[-1].said.stems):
            return index - 1
    return at - 1


def _stands_apart(aside: Reading, earlier: Sequence[Reading], later_stems: frozenset[str]) -> bool:
    if not aside.said.asks or aside.exchange.pinned:
        return False
    if aside.form in CODE and aside.form == earlier[-1].form:
        return False  # the model took it for more of the same
    return later_stems.isdisjoint(aside.said.stems | read(aside.reply).stems) and not is_linked(
        earlier, aside.said
    )
