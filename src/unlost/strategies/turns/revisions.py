"""What a reply shows, in hindsight, of the turn that it answers.

A turn's own words often leave open whether it adds to a request. The model that read the whole chat has
since decided: it has made its attempt again, or has gone on to something else.
"""

from collections.abc import Sequence
from typing import Literal

from unlost.strategies.turns.calls import count_calls
from unlost.strategies.turns.reading import READ, Reading
from unlost.strategies.turns.replies import ATTEMPTS

Sequel = Literal["revises", "departs", "unknown"]


def sequel(earlier: Sequence[Reading]) -> Sequel:
    """How the last reply stands to the one before it."""
    if len(earlier) < 2:
        return "unknown"
    before, last = earlier[-2:]
    if before.form not in ATTEMPTS or last.form not in ATTEMPTS:
        return "unknown"
    if before.subjects and last.subjects:
        if not before.subjects.isdisjoint(last.subjects):
            return "unknown" if _loses_a_given_value(earlier) else "revises"
        return "unknown" if last.form == "program" else "departs"  # models rename their own functions
    return "revises" if before.form == "lacks" or _serves_earlier_turns(earlier) else "unknown"


def _loses_a_given_value(earlier: Sequence[Reading]) -> bool:
    """Then the same function was called for another case, such as a second payment."""
    return _any_was_given(earlier[-2].arguments - earlier[-1].arguments, earlier[:-1])


def keeps_a_given_value(earlier: Sequence[Reading]) -> bool:
    return _any_was_given(earlier[-2].arguments & earlier[-1].arguments, earlier[:-1])


def _any_was_given(values: frozenset[str], turns: Sequence[Reading]) -> bool:
    return any(not values.isdisjoint((*each.said.tokens, *each.said.numbers)) for each in turns)


def _serves_earlier_turns(earlier: Sequence[Reading]) -> bool:
    *others, last = earlier
    reply, own = last.reply[:READ].lower(), last.said.stems | last.said.numbers
    return any(word in reply for each in others for word in (each.said.stems | each.said.numbers) - own)


def carries_on(later: Reading, before: Reading) -> bool:
    """Whether the later reply makes the earlier one's calls again, and more: to the model, none had run."""
    return bool(before.arguments) and before.arguments < later.arguments and before.subjects <= later.subjects


def repeats_and_adds(later: Reading, before: Reading) -> bool:
    """Whether what it carries on with is a further call, and not only a further argument."""
    return carries_on(later, before) and count_calls(later.reply) > count_calls(before.reply)


def is_piecemeal(earlier: Sequence[Reading]) -> bool:
    """Whether the user last gave a bare fact, and the model worked it into its attempt."""
    return not earlier[-1].said.asks and sequel(earlier) == "revises"
