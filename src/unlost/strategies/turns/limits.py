"""Where a request ends, and what must not be asked again. No verdict on a turn can lift these limits."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from unlost.chat import SYSTEM_ROLES
from unlost.language.claims import claimed_actions
from unlost.language.phrases import Phrases
from unlost.language.sentences import count_questions, last_first
from unlost.strategies.history import Exchange, History
from unlost.strategies.turns.actions import Tools, is_a_script_that_ran, may_have_run
from unlost.strategies.turns.features import action_was_ordered, is_linked
from unlost.strategies.turns.intents import gives_an_instruction, may_want_an_action, only_inquires
from unlost.strategies.turns.questions import asks_at_once, only_asks
from unlost.strategies.turns.reading import READ, Reading, Said, read
from unlost.strategies.turns.replies import ATTEMPTS, CODE

SetUp = Literal[
    "off limits",  # a harness's conversation, a lesson or a game
    "a job a turn",  # such as a sentence to translate
    "ordinary",
]

_OPENING_READ = 500
_QUESTION_WITHIN = 150  # characters
_CLOSES = Phrases(
    "anything else", "something else", "anything more", "what else", "is there (?:something|anything)"
)
_BARE_ANSWER = 4  # tokens
_YES_OR_NO = re.compile(
    r"(?:^|[.!:,;] )(?:would you like|do you want|shall i|should i|want me to)"
    rf"[^.?]{{0,{_QUESTION_WITHIN}}}\?\s*$"
)
_BARE = 80  # characters of a reply that is nothing but its answer
# The user's messages are what the assistant's commands gave, or those commands have run.
_HARNESS = Phrases(
    r"observation:",
    r"ll (?:then )?(?:be shown|be given|receive|get|see) (?:back )?(?:its|the) (?:result|output)",
    r"will (?:run|execute) (?:it|them|your|the (?:quer|command|call))",
    r"call[^.]{0,30} (?:is|are|will be) (?:run|executed)",
)
_LESSON = re.compile(
    r"\b(?:(?:teach|test|quiz|tutor) me|a tutor|role-?play|let's play|(?:20|twenty) questions)"
)
_JOB_A_TURN = re.compile(
    r"\b(?:translat|proofread|classif|categori[sz]|quiz|tutor|interview|pretend"
    r"|style shown|correct the (?:grammar|spelling)"
    r"|(?:each|every) (?:turn|message|input|sentence|text|time i))"
)
_OUTPUT = re.compile(
    r"\s*(?:[<{\[`>]|\$ "
    r"|(?:\w+ ){0,2}(?:observation|results?|output|response|stdout|stderr|error|returned)\s*:"
    r"|traceback|exit code)",
    re.IGNORECASE,
)
_OUTCOME = re.compile(
    r"\b(?:succe(?:ss|eded)\w*|failed|returned|completed|created|ok$|status ?[:=])|\w=\S{1,40} \w{1,40}="
)


def set_up_of(history: History, tools: Tools) -> SetUp:
    rules = history.rules
    opening = f"{rules[:_OPENING_READ]}\n{history.exchanges[0].said.text[:_OPENING_READ].lower()}"
    if (not tools and _HARNESS.found_in(rules)) or _LESSON.search(opening):
        return "off limits"
    return "a job a turn" if _JOB_A_TURN.search(opening) else "ordinary"


def is_output(before: Reading, turn: str) -> bool:
    """Whether a harness wrote this turn. Its words must never be restated as the user's."""
    form = before.form
    if form == "query" and turn.strip().isdigit():
        return True
    return form != "lacks" and bool(
        _OUTPUT.match(turn[:200]) or (form == "call" and _OUTCOME.search(turn[:200].lower()))
    )


def is_done_or_refused(earlier: Sequence[Reading], later: Sequence[Reading]) -> bool:
    """Whether the last reply may have carried the request out, or has turned it down."""
    last = earlier[-1]
    if last.exchange.is_refused or _is_reported_done(last.exchange):
        return True
    if not last.reply.strip():
        roles = [message.role for message in last.exchange.then if message.role not in SYSTEM_ROLES]
        return roles[-1:] == ["assistant"]  # a call that the client left out
    if last.form in ("command", "notice", "refusal") or last.has_run:
        return True
    if last.form == "call":
        return may_have_run(earlier, later)
    return last.form == "program" and is_a_script_that_ran(earlier)


def _is_reported_done(exchange: Exchange) -> bool:
    """By the application, in a system message of its own."""
    notes = [message.text[:READ].lower() for message in exchange.then if message.role in SYSTEM_ROLES]
    return any(_OUTCOME.search(note) or claimed_actions(note) for note in notes)


def ends_the_request(earlier: Sequence[Reading], later: Sequence[Reading]) -> bool:
    """Whether it could do harm to say again, after the last reply, what was said before it."""
    reply, form, opening = earlier[-1].reply, earlier[-1].form, earlier[0].said
    if is_done_or_refused(earlier, later) or (form == "label" and reply.strip()):
        return True
    # An input, then its bare output: examples.
    if form not in ("figure", "program") or len(reply) > _BARE or "def " in reply:
        return False
    is_a_title = form == "figure" and opening.asks_quantity and not opening.numbers and opening.size < 2
    return not is_a_title and not any(each.said.asks for each in earlier)


def may_be_settled(earlier: Sequence[Reading], turn: Reading) -> bool:
    """There are endless ways to say "done" or "no", and without tools no call shows what happened.

    So a request is open only after an attempt at a solution, or a reply that does little but ask.
    """
    form = earlier[-1].form
    if form in ("question", "lacks") and _may_have_said_done(earlier):
        return True
    if form not in ("figure", "question", "prose"):
        return form == "lacks" and _answers_in_prose(earlier, turn)
    opening = earlier[0].said
    if turn.form in ATTEMPTS and only_inquires(earlier):
        return False  # the model has tried again since
    if form != "figure" and _awaits_facts(earlier[-1]) and not _is_a_bare_number(turn.said):
        return _moves_on(earlier, turn)
    if action_was_ordered(earlier) or (opening.asks_quantity and gives_an_instruction(earlier[0])):
        return True
    is_calculating = opening.asks_quantity and (bool(turn.said.numbers) or turn.form in ATTEMPTS)
    was_attempted = any(each.form in ATTEMPTS for each in earlier)
    return not (is_calculating or was_attempted)


def _may_have_said_done(earlier: Sequence[Reading]) -> bool:
    """As in "You're in! Any allergies?". Where the model has been writing attempts, it does not act."""
    if any(each.form in CODE for each in earlier):
        return False
    leaves_it_open = only_asks if action_was_ordered(earlier) else asks_at_once
    return not leaves_it_open(earlier[-1].reply) and may_want_an_action(earlier)


def may_be_settled_in(aside: Reading, earlier: Sequence[Reading], tools: Tools) -> bool:
    """Without tools, the reply to "Is checking okay?" may be the only sign that the money was sent."""
    if is_done_or_refused([*earlier, aside], [aside]):
        return True
    request = [*takewhile(lambda each: each.form not in CODE, reversed(earlier))][::-1]
    return not tools and bool(request) and may_want_an_action(request)


def _answers_in_prose(earlier: Sequence[Reading], turn: Reading) -> bool:
    """A reply that says its piece, and only then that it would need more facts, is no failed attempt."""
    has_a_solution = any(
        each.form in (*CODE, "figure") or each.said.asks_quantity for each in (*earlier, turn)
    )
    reply = earlier[-1].reply
    return not has_a_solution and len(reply) > _QUESTION_WITHIN and not asks_at_once(reply)


def _moves_on(earlier: Sequence[Reading], turn: Reading) -> bool:
    """Whether the user leaves the question, and asks for something else. A lone wish is an answer."""
    asked = read(earlier[-1].reply).stems
    for start, sentence in last_first(turn.text[:READ]):
        said = read(sentence)
        is_a_request = said.is_imperative or (said.asks and start > 0)
        if is_a_request and not (is_linked(earlier, said) or asked & said.stems):
            return True
    return False


def _is_a_bare_number(answer: Said) -> bool:
    """Such as "7, I think", which means nothing without its question."""
    return bool(answer.numbers) and len(answer.tokens) <= _BARE_ANSWER


def _awaits_facts(turn: Reading) -> bool:
    """Whether it asks at once, with no offer further on. "I have no details of that" asks nothing."""
    reply = turn.reply[:1000].lower()
    if _YES_OR_NO.search(reply[-_QUESTION_WITHIN:]) or _CLOSES.found_in(reply):
        return False
    return count_questions(reply) > 0 and asks_at_once(reply)
