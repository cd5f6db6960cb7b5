"""Whether a model's calls in text are drafts of one answer, rather than actions that ran one by one.

A real call respells what it is told: "18:00" for 6 pm, "LHR" for London. So it is not enough that a value
which the user never wrote was later changed. The new one must be theirs, and the old one stand for nothing
that they said.
"""

import re
from collections.abc import Sequence

from unlost.language.numbers import amounts, shown
from unlost.language.words import stems, words
from unlost.strategies.turns.calls import count_calls
from unlost.strategies.turns.features import action_was_ordered
from unlost.strategies.turns.reading import READ, Reading, read
from unlost.strategies.turns.revisions import carries_on, keeps_a_given_value, repeats_and_adds, sequel

_ANOTHER = re.compile(r"\b(?:another|again|one more|the same)\b ?(\w*)")
_ARGUMENTS = re.compile(r"\([^()]++\)")


def was_a_draft(earlier: Sequence[Reading], later: Sequence[Reading]) -> bool:
    """Of the call that ends `earlier`."""
    call, is_ordered = earlier[-1], action_was_ordered(earlier)
    chat = [*earlier, later[0]]
    ends = [end for end, turn in enumerate(chat[1:], 2) if not turn.subjects.isdisjoint(call.subjects)]
    if any(_is_redrafted(chat[:end], is_ordered) for end in ends):
        return True
    # A call that holds nothing of the user's is also given away by drafts that come some turns after it.
    if is_ordered or any(_may_stand_for(value, earlier) for value in call.values):
        return False
    for turn in later[1:]:
        chat.append(turn)
        if turn.subjects == call.subjects and _is_redrafted(chat, is_ordered):
            return True
    return False


def _is_redrafted(chat: Sequence[Reading], is_ordered: bool) -> bool:
    """Whether the model wrote its last call in place of the one before, or beside it again."""
    before, last = chat[-2:]
    if before.form != "call" or last.form != "call" or _asks_for_it_again(last, before):
        return False
    if repeats_and_adds(last, before) or _keeps_one_of_several(last, before):
        return True
    if not _fills_in(chat):
        return False
    # Two payments can share an account, so an order must keep a value of the user's, or all but one.
    kept = before.arguments & last.arguments
    is_the_same = keeps_a_given_value(chat) or (len(kept) > 1 and len(last.arguments - kept) <= 1)
    return carries_on(last, before) or (sequel(chat) == "revises" and (is_the_same or not is_ordered))


def _asks_for_it_again(turn: Reading, before: Reading) -> bool:
    """After "another latte", a call for a latte is a second order, whatever comes with it."""
    return any(_names_a_value(thing, before) for thing in _ANOTHER.findall(turn.text[:READ].lower()))


def _names_a_value(text: str, call: Reading) -> bool:
    return not stems(text).isdisjoint(stems(" ".join(call.arguments)))


def _keeps_one_of_several(last: Reading, before: Reading) -> bool:
    """Whether a list of calls of one function is written again, with only some of them changed."""
    old, new = (set(_ARGUMENTS.findall(each.reply[:READ])) for each in (before, last))
    return len(last.subjects) == 1 and len(new) > 1 and new != old and not new.isdisjoint(old)


def _fills_in(chat: Sequence[Reading]) -> bool:
    """Whether the last call only adds values, or has one of the user's in place of a made-up one."""
    *earlier, last = chat
    before, text = earlier[-1], last.text[:READ]
    if _ANOTHER.search(text.lower()):
        return False
    lost, gained = before.values - last.values, last.values - before.values
    if last.said.says_also and (lost or not before.values or _names_a_value(text, before)):
        return False  # "a cola too" is one more thing, and not what was meant all along
    if not lost:
        return bool(gained)
    told = {*stems(text), *map(shown, amounts(text))}
    is_told = any(not told.isdisjoint(stems(" ".join(words(value)[:1]))) for value in gained)
    return is_told and not any(_may_stand_for(value, earlier) for value in lost)


def _may_stand_for(value: str, earlier: Sequence[Reading]) -> bool:
    """Whether it has a word of the user's, or is a figure while one of theirs is nowhere else in the call."""
    said, own_stems = [each.said for each in earlier], read(value.replace("_", " ")).stems
    if any(not each.stems.isdisjoint(own_stems) for each in said):
        return True
    if count_calls(earlier[-1].reply) > 1:
        return False  # "two waves" says how many calls to make
    in_the_call = earlier[-1].values - {value}
    return value.lstrip("-")[:1].isdigit() and any(
        each.has_a_figure and not (each.numbers and each.numbers <= in_the_call) for each in said
    )
