"""What one turn does, by the turn model. Plain marks of one request lower the odds that it takes."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from unlost.strategies.turns.features import Marks, action_was_ordered, features, shares_a_word
from unlost.strategies.turns.guesses import can_go, is_one_look_up, only_looks_up
from unlost.strategies.turns.model import Odds, TurnModel, trained
from unlost.strategies.turns.reading import Reading, Said, read
from unlost.strategies.turns.replies import ATTEMPTS
from unlost.strategies.turns.revisions import sequel

Move = Literal["replaces", "adds", "reacts", "new", "unclear", "settled"]
"""Only a helper says "settled": the reply reported an action or refused, whatever the turn does."""
GOES_ON: tuple[Move, ...] = ("replaces", "adds")


class Verdict(NamedTuple):
    move: Move
    sure: bool


# Probabilities, chosen on the training chats: see `scripts/turns/validate.py`.
_UNLIKELY = 0.2
_LIKELY = 0.5
_SURE = 0.9
_SURE_OF_A_GUESS = 0.85
_SURE_OF_ANOTHER_GUESS = 0.6
_NEW_CASE = 0.7
_SAME = 0.7
_SAME_IN_PIECES = 0.4
_SAME_AFTER_AN_ATTEMPT = (0.8, 0.55, 0.3)  # with none, one or both of the plain marks of one request

_ORDINAL_BEFORE = {"second": "first", "third": "second", "fourth": "third", "fifth": "fourth"}
_THE_SAME = {"same", "both", "each"}


async def classify(earlier: Sequence[Reading], turn: Reading) -> Verdict:
    """The default classifier, which makes no call."""
    return move_of(earlier, turn)


def move_of(earlier: Sequence[Reading], turn: Reading, model: TurnModel | None = None) -> Verdict:
    """`earlier` is a window that ends with the exchange whose reply the user has just read."""
    if not earlier[-1].reply.strip():
        return Verdict("adds", True)  # two messages in a row
    model = model or trained()
    if not is_english(earlier, turn, model):
        return Verdict("new", False)
    said, form = turn.said, earlier[-1].form
    marks = Marks.of(earlier, said)
    if _is_on_another_matter(earlier, turn, marks):
        return Verdict("new", False)
    odds = model.odds(features(earlier, said, marks))
    if form not in ATTEMPTS:
        is_an_answer = form == "question" and said.shape == "fragment"
        if odds.replaces + odds.adds < (_LIKELY if is_an_answer else _SAME):
            return _other_move(odds, earlier, said, marks)
        return Verdict("adds", odds.adds >= _SURE)
    is_tied, is_open = marks.linked, marks.since == "revises" or marks.unfinished
    is_a_piece = is_open and (said.goes_on or not said.asks or form == "lacks")
    if odds.replaces + odds.adds < _SAME_AFTER_AN_ATTEMPT[is_tied + is_a_piece]:
        return _other_move(odds, earlier, said, marks)
    if odds.replaces > odds.adds and (is_tied or not said.asks) and can_go(earlier, turn):
        needed = _SURE_OF_ANOTHER_GUESS if is_open or only_looks_up(earlier) else _SURE_OF_A_GUESS
        return Verdict("replaces", _brings_a_fact(earlier, said, marks) and odds.replaces >= needed)
    return Verdict("adds", odds.adds >= _SURE)


def _brings_a_fact(earlier: Sequence[Reading], said: Said, marks: Marks) -> bool:
    """Thanks and complaints ask for nothing either, but they bring no value and no word of the request."""
    # Out of the blue, a whole sentence with a value may be on another matter.
    is_expected = said.shape == "fragment" or marks.since == "revises" or earlier[0].said.asks_quantity
    is_a_fact = marks.linked or said.is_dependent or (said.has_a_value and is_expected)
    return is_a_fact and marks.since != "departs"


def _is_another_case(odds: Odds, earlier: Sequence[Reading], said: Said) -> bool:
    """For the same look-up or calculation. It may be a request of its own, but to restate it costs little."""
    if not shares_a_word(earlier, said):
        return False
    if earlier[-1].form not in ("call", "lacks"):  # a model that writes calls may stray, and answer by itself
        return said.says_also and any(each.form == "call" for each in earlier)
    is_harmless = not action_was_ordered(earlier)
    return said.says_also or _counts_on(earlier, said) or (is_harmless and odds.new < _NEW_CASE)


def _counts_on(earlier: Sequence[Reading], said: Said) -> bool:
    """Such as "a second room", from a user who called the one before it "the first room"."""
    told = {pair for each in earlier for pair in pairwise(each.said.tokens)}
    return any((_ORDINAL_BEFORE.get(word), noun) in told for word, noun in pairwise(said.tokens))


def _amends_a_call(odds: Odds, earlier: Sequence[Reading], said: Said, marks: Marks) -> bool:
    """A bare call with no result holds nothing to react to, so a turn about it is about the request."""
    if not earlier[-1].has_a_bare_call or said.orders_an_action:
        return False
    says_the_same = said.asks and not _THE_SAME.isdisjoint(said.tokens)
    if (said.says_also or says_the_same) and is_one_look_up(earlier):
        return True
    if odds.new >= _LIKELY or marks.since != "revises":
        return False
    if said.asks:
        is_tied = says_the_same or shares_a_word(earlier, said)
        return is_tied and said.shape != "question" and only_looks_up(earlier)
    is_tied = said.shape == "fragment" or shares_a_word(earlier, said)
    return is_tied and said.has_a_value and said.opener != "it"


def _is_one_more_piece(odds: Odds, earlier: Sequence[Reading], said: Said, marks: Marks) -> bool:
    """Of a look-up or a query that came in pieces. Even if the turn is an edit, to restate is safe."""
    if odds.replaces + odds.adds < _SAME_IN_PIECES or "?" in said.tokens:
        return False
    if earlier[-1].form == "query":
        return odds.new < _UNLIKELY and marks.since == sequel(earlier[:-1]) == "revises"
    return odds.new < _LIKELY and is_one_look_up(earlier)


def _is_on_another_matter(earlier: Sequence[Reading], turn: Reading, marks: Marks) -> bool:
    """A whole sentence that takes up nothing, after a reply that gave its answer and asked for nothing."""
    last, said = earlier[-1], turn.said
    if last.form not in ("figure", "prose") or turn.form in ATTEMPTS:
        return False
    if said.shape != "statement" or said.is_dependent or said.tokens[0] == "and":
        return False
    if said.points_back or said.goes_on or shares_a_word(earlier, said) or marks.since == "revises":
        return False
    return "?" not in last.reply[-300:] and said.stems.isdisjoint(read(last.reply).stems)


def _other_move(odds: Odds, earlier: Sequence[Reading], said: Said, marks: Marks) -> Verdict:
    """For a turn that the model does not take for more of the same request."""
    if odds.reacts < _LIKELY and _is_another_case(odds, earlier, said):
        return Verdict("adds", False)
    if _amends_a_call(odds, earlier, said, marks) or _is_one_more_piece(odds, earlier, said, marks):
        return Verdict("adds", False)
    if odds.reacts >= _SURE:
        return Verdict("reacts", True)
    return (
        Verdict("new", odds.new + odds.reacts >= _SURE) if odds.new > _LIKELY else Verdict("unclear", False)
    )


def is_english(earlier: Sequence[Reading], turn: Reading, model: TurnModel) -> bool:
    last = earlier[-1]
    if last.form in ("question", "prose") and not model.knows(read(last.reply).tokens):
        return False  # a few words of the user's can pass for English, and a "done" would go unseen
    # Bare facts are mostly names and nouns, so the opening may have to show it.
    return model.knows(earlier[0].said.tokens) or model.knows(turn.said.tokens + last.said.tokens)
