"""A word problem that is told in pieces: a question, then bare facts about other people and things.

One statement may be anything. A run of them on the question's own subject shows that the model could not know
the answer, so each reply between them was a guess, whatever its form.
"""

import re
from collections.abc import Sequence

from unlost.language.claims import claimed_actions
from unlost.language.sentences import count_questions
from unlost.strategies.turns.actions import gives_an_instruction
from unlost.strategies.turns.guesses import quotes_a_figure
from unlost.strategies.turns.model import trained
from unlost.strategies.turns.moves import is_english
from unlost.strategies.turns.reading import Reading, Said, read
from unlost.strategies.turns.replies import CODE, declines

_MOST_FACTS = 30
_REPLY_READ = 2000  # characters
_LEAD_IN = re.compile(
    r"[^\d.?]{0,40}?\b(?:mention|remember|forg[eo]t|reali[sz]|you know|note|clarify)"
    r"[^\d,:]{0,20}?(?:[,:]| that\b)"
)
_POINTS_BACK = {"that", "that's", "those", "no", "yes"}
_DISPUTES = {"answer", "wrong", "incorrect", "mistake", "textbook", "calculator"}
_THE_USERS_OWN = re.compile(r"\byour (?!question|problem|patience|request|answer)")


def opening_of(turns: Sequence[Reading], at: int) -> int | None:
    """Where the problem starts, if the turn at `at` is one of its facts."""
    for start in range(at, max(at - _MOST_FACTS, 0) - 1, -1):
        said = turns[start].said
        if start == 0 or said.asks or said.orders_an_action:
            told = turns[start : at + 1]
            return start if len(told) > 2 and _is_a_problem(told) else None
    return None


def follows_a_guess(earlier: Sequence[Reading], fact: Reading) -> bool:
    """Whether the fact makes sense without the reply before it."""
    said, last = fact.said, earlier[-1]
    if last.form == "notice" and claimed_actions(last.reply[:_REPLY_READ], first_person_only=True):
        return False
    if said.opener in _POINTS_BACK or not _DISPUTES.isdisjoint(said.tokens):
        return False
    if said.shape == "fragment" and count_questions(last.reply[-300:]):
        return False  # "about 12" needs its question
    return not quotes_a_figure(earlier, said)


def _is_a_problem(told: Sequence[Reading]) -> bool:
    opening, *facts = told
    goal = opening.said
    if (
        goal.says_my
        or len(goal.numbers) > (goal.asks and goal.is_impersonal)
        or gives_an_instruction(opening)
    ):
        return False
    givens = [each for each in facts if _is_about_others(each)]
    if not (facts[-1] in givens or facts[-1].said.says_also) or 2 * len(givens) < len(facts):
        return False
    figures = sum([each.said.has_a_figure and each.said.shape != "fragment" for each in givens])
    if goal.asks_quantity:
        is_a_sum = figures > 1 or (figures == 1 and len(facts) > 2)
    else:
        is_a_sum = figures > 1 and any(each.form == "figure" or _is_a_story(each.said) for each in told)
    if not is_a_sum or any(each.changes_topic for each in facts) or not _hangs_together(told):
        return False
    return is_english(told[:-1], told[-1], trained()) and all(map(_leaves_it_open, told[:-1]))


def _is_a_story(said: Said) -> bool:
    return said.opener in ("he", "she", "his", "her")


def _is_about_others(fact: Reading) -> bool:
    """What comes after a lead-in, such as "I forgot to mention that", decides it."""
    if fact.said.is_impersonal:
        return True
    lead_in = _LEAD_IN.match(fact.text[:100].lower())
    return bool(lead_in and read(fact.text[lead_in.end() :]).is_impersonal)


def _hangs_together(told: Sequence[Reading]) -> bool:
    """Facts come in any order, so most need only share a word with some other turn. The newest must."""
    said = [each.said for each in told]
    seen, shared = set[str](), set[str]()
    for each in said:
        shared |= seen & each.stems
        seen |= each.stems
    shared -= {"many", "much"}
    *older, newest = [not shared.isdisjoint(each.stems) or each.points_back for each in said[1:]]
    if not newest and said[-1].stems.isdisjoint(read(told[-2].reply).stems):
        return False
    if shared.isdisjoint(said[0].stems):
        return len(older) > 2 and all(older)
    return 2 * older.count(False) <= len(older) + 1


def _leaves_it_open(turn: Reading) -> bool:
    """In a problem, things are bought and cannot be known. Only what concerns the user counts."""
    if turn.exchange.pinned or turn.form in (*CODE, "command"):
        return False
    if turn.form not in ("notice", "refusal"):
        return True
    lines = [line for line in turn.reply[:_REPLY_READ].lower().splitlines() if _THE_USERS_OWN.search(line)]
    return not (any(map(claimed_actions, lines)) if turn.form == "notice" else lines or declines(turn.reply))
