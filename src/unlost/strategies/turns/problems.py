"""A word problem that is told in pieces: a question, then bare facts about other people and things.

One statement may be anything. A run of them on the question's own subject shows that the model could not know
the answer, so each reply between them was a guess, whatever its form.
"""

import re
from collections.abc import Sequence

from unlost.language.claims import claimed_actions
from unlost.language.sentences import count_questions, sentence_from
from unlost.strategies.turns.guesses import admits_a_gap, quotes_a_figure
from unlost.strategies.turns.intents import gives_an_instruction
from unlost.strategies.turns.limits import is_output
from unlost.strategies.turns.model import trained
from unlost.strategies.turns.reading import Reading, read
from unlost.strategies.turns.replies import CODE, declines, lacks_facts

_MOST_FACTS = 30
_REPLY_READ = 2000  # characters, as are the next two
_SHORT = 200
_ANSWER = 100  # at the end of a reply; a fact may match one of its other figures by chance
_LEAD_IN = re.compile(
    r"[^\d.?]{0,40}?\b(?:mention|remember|forg[eo]t|reali[sz]|you know|note|clarify)"
    r"[^\d,:]{0,20}?(?:[,:]| that\b)"
)
_REACTS = {"that", "that's", "those", "no", "yes"}
_DISPUTES = {"answer", "wrong", "incorrect", "mistake", "textbook", "calculator"}
_THE_USERS_OWN = re.compile(r"\byour (?!question|problem|patience|request|answer)")
_A_CHARACTER = {"he", "he's", "she", "she's", "his", "her"}
_A_NAME = re.compile(r"[A-Z][a-z]+['’]s\b")


def opening_of(turns: Sequence[Reading], at: int) -> int | None:
    """Where the problem starts, if the turn at `at` is one of its facts."""
    for start in range(at, max(at - _MOST_FACTS, 0) - 1, -1):
        if start == 0 or turns[start].wants_something:
            told = turns[start : at + 1]
            return start if len(told) > 2 and _is_a_sum(told) and _is_still_open(told) else None
    return None


def guesses_in(told: Sequence[Reading]) -> list[int]:
    """The places of the replies that can go."""
    is_a_story = _is_a_story(told)
    return [
        index
        for index, turn in enumerate(told[:-1])
        if _is_only_a_guess(turn, is_a_story) and _stands_alone(told[index + 1], told[: index + 1])
    ]


def _is_a_sum(told: Sequence[Reading]) -> bool:
    """By the user's words."""
    opening, *facts = told
    goal = opening.said
    most_figures = 1 if goal.asks and goal.is_impersonal else 0  # with more, it has a real answer
    if goal.says_my or len(goal.numbers) > most_figures or gives_an_instruction(opening):
        return False
    givens = [each for each in facts if _is_impersonal(each)]
    if 2 * len(givens) < len(facts) or not (facts[-1] in givens or facts[-1].said.says_also):
        return False
    figures = sum([each.said.has_a_figure and each.said.shape != "fragment" for each in givens])
    if goal.asks_quantity:
        has_figures = figures > 1 or (figures == 1 and len(facts) > 2)
    else:
        has_figures = figures > 1 and (_is_a_story(told) or any(each.form == "figure" for each in told))
    if not has_figures or any(each.changes_topic for each in facts) or not _hangs_together(told):
        return False
    return trained().knows([token for each in told for token in each.said.tokens])


def _is_still_open(told: Sequence[Reading]) -> bool:
    """By the replies. If they show no doubt and no sum, only a story rules out that the model knew."""
    answered = told[:-1]
    if any(map(_settles_it, answered)) or any(map(is_output, answered, [each.text for each in told[1:]])):
        return False
    is_worked = all(each.form == "figure" for each in answered)
    return (
        is_worked
        or _is_a_story(told)
        or any(each.form == "question" or admits_a_gap(each) for each in answered)
    )


def _is_a_story(told: Sequence[Reading]) -> bool:
    has_a_character = any(not _A_CHARACTER.isdisjoint(each.said.tokens) for each in told)
    return has_a_character or bool(_A_NAME.search(told[0].text[:_SHORT], 1))


def _is_impersonal(fact: Reading) -> bool:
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
    is_one_more = said[-1].goes_on and said[-1].has_a_figure and said[-1].is_impersonal
    if not (newest or is_one_more) and said[-1].stems.isdisjoint(read(told[-2].reply).stems):
        return False
    if shared.isdisjoint(said[0].stems):
        return len(older) > 2 and all(older)
    return 2 * older.count(False) <= len(older) + 1


def _settles_it(turn: Reading) -> bool:
    """In a long answer, things are bought and cannot be known. There, only what concerns the user counts."""
    if turn.exchange.pinned or turn.exchange.is_refused or turn.has_run or turn.form in (*CODE, "command"):
        return True
    if turn.form not in ("notice", "refusal"):
        return False
    lines = [line for line in turn.reply[:_REPLY_READ].lower().splitlines() if _THE_USERS_OWN.search(line)]
    if turn.form == "refusal":
        return bool(lines) or declines(turn.reply) or not lacks_facts(turn.reply[:_REPLY_READ])
    opening = sentence_from(turn.reply, 0)
    is_news = " been " in opening  # a story is told in the past tense
    return len(turn.reply) <= _SHORT or any(map(claimed_actions, [*lines, opening] if is_news else lines))


def _is_only_a_guess(turn: Reading, is_a_story: bool) -> bool:
    """Outside a story, prose with several figures may be a real offer, a plan or a warning."""
    if turn.form == "notice":
        return is_a_story and not claimed_actions(turn.reply[:_REPLY_READ], first_person_only=True)
    if is_a_story or turn.form in ("figure", "lacks"):
        return True
    return len(turn.reply) <= _SHORT and len(read(turn.reply).numbers - turn.said.numbers) < 2


def _stands_alone(fact: Reading, earlier: Sequence[Reading]) -> bool:
    """Whether it makes sense without the reply before it."""
    said, reply = fact.said, earlier[-1].reply
    if said.opener in _REACTS or not _DISPUTES.isdisjoint(said.tokens):
        return False
    if said.shape == "fragment" and count_questions(reply[-_SHORT:]):
        return False  # "about 12" needs its question
    return not quotes_a_figure(earlier, said, reply[-_ANSWER:])
