"""What one turn does, by the turn model. Where it is in doubt, the turn's plain marks decide."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from unlost.strategies.turns.features import features, is_linked, is_unfinished, shares_a_word
from unlost.strategies.turns.limits import can_go
from unlost.strategies.turns.model import Odds, TurnModel, trained
from unlost.strategies.turns.reading import Reading, Said, read
from unlost.strategies.turns.replies import ATTEMPTS
from unlost.strategies.turns.revisions import is_piecemeal

Move = Literal["replaces", "adds", "reacts", "new", "unclear"]
GOES_ON: tuple[Move, ...] = ("replaces", "adds")


class Verdict(NamedTuple):
    move: Move
    sure: bool


# Probabilities, chosen by cross-validation: see `scripts/turns/validate.py`.
_LIKELY = 0.5
_SURE = 0.9
_SURE_OF_A_GUESS = 0.85
_SAME = 0.7
# After an attempt, a rewrite gains most. So a turn that is tied to the request gets the benefit of the doubt.
_SAME_IF_TIED = 0.4
_NEW_IF_TIED = 0.75

_KNOWN_WORDS = 0.3  # the share of a chat's words that the model must know; below it, it is not English


async def classify(earlier: Sequence[Reading], turn: str) -> Verdict:
    """The default classifier, which makes no call."""
    return move_of(earlier, turn)


def move_of(earlier: Sequence[Reading], turn: str, model: TurnModel | None = None) -> Verdict:
    """`earlier` is a window that ends with the exchange whose reply the user has just read."""
    if not earlier[-1].reply.strip():
        return Verdict("adds", True)  # two messages in a row
    model = model or trained()
    if not _is_english(earlier, turn, model):
        return Verdict("new", False)
    odds, said = model.odds(features(earlier, turn)), read(turn)
    form = earlier[-1].form
    is_tied = form in ATTEMPTS and is_linked(earlier, turn)
    # What asks for nothing can hardly open a request, least of all while the last one lacks facts.
    is_a_fact = form in ATTEMPTS and not said.asks
    # Thanks and complaints ask for nothing either, but they bring no value and no word of the request.
    brings_a_fact = is_tied or said.is_dependent or said.has_a_value
    # A call with values that nobody gave is a guess on its face, if the request was vague from the start.
    is_made_up = form == "call" and is_unfinished(earlier) and is_unfinished(earlier[:1])
    if _is_another_piece(odds, earlier, said) and can_go(earlier, turn):
        return Verdict("replaces", True)
    if is_made_up and is_a_fact and odds.reacts < _LIKELY and can_go(earlier, turn):
        return Verdict("replaces", brings_a_fact or len(earlier) == 1)
    if odds.replaces + odds.adds < (_SAME_IF_TIED if is_tied else _SAME):
        if odds.reacts >= _SURE:
            return Verdict("reacts", True)
        if _goes_on_anyway(odds, earlier, said, is_tied, is_a_fact):
            return Verdict("adds", False)
        is_new = odds.new > (_NEW_IF_TIED if is_tied or is_a_fact else _LIKELY)
        return Verdict("new", odds.new + odds.reacts >= _SURE) if is_new else Verdict("unclear", False)
    if odds.replaces > _LIKELY and (is_tied or is_a_fact) and can_go(earlier, turn):
        return Verdict("replaces", brings_a_fact and odds.replaces >= _SURE_OF_A_GUESS)
    return Verdict("adds", odds.adds >= _SURE)


def _is_another_piece(odds: Odds, earlier: Sequence[Reading], said: Said) -> bool:
    """Whether a request that has been coming in pieces gets one more. Code is as often under review."""
    if earlier[-1].form == "program" or odds.adds >= _LIKELY or not is_piecemeal(earlier):
        return False
    shares = shares_a_word(earlier, said)
    if said.asks:
        return odds.replaces > _LIKELY and (shares or said.says_also)
    if shares:  # it speaks in the user's own terms, so it can be read without the reply
        return odds.new < _NEW_IF_TIED and odds.reacts < _SURE
    is_a_piece = said.is_dependent or said.goes_on or (said.has_a_value and odds.replaces > _LIKELY)
    return is_a_piece and odds.new < _NEW_IF_TIED and odds.reacts < _LIKELY


def _goes_on_anyway(
    odds: Odds, earlier: Sequence[Reading], said: Said, is_tied: bool, is_a_fact: bool
) -> bool:
    """For a turn that the model does not take for more of the same request."""
    form, shares = earlier[-1].form, is_tied and shares_a_word(earlier, said)
    if form in ("program", "query"):  # people word the next one much as they word an addition
        return is_a_fact and odds.new < _LIKELY and (is_tied or form == "query")
    if not is_a_fact:
        return (shares and said.says_also) or (form == "call" and shares and odds.new < _SURE)
    fits = form != "figure" or is_tied or bool(said.numbers)
    return shares or (fits and (is_unfinished(earlier) or odds.new < _LIKELY))


def _is_english(earlier: Sequence[Reading], turn: str, model: TurnModel) -> bool:
    def knows(*texts: str) -> bool:
        words = [token for text in texts for token in read(text).tokens if token[0].isalpha()]
        return sum(map(model.knows, words)) >= _KNOWN_WORDS * len(words)

    # Bare facts are mostly names and nouns, so the opening may have to show it.
    return knows(turn, earlier[-1].text) or knows(earlier[0].text)
