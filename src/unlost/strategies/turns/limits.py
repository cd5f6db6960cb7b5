"""Limits on a rewrite that no classifier can lift. Each takes a turn, and the exchanges that led up to it."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal

from unlost.conduct import is_write
from unlost.language.phrases import Phrases
from unlost.language.sentences import count_questions
from unlost.strategies.history import Exchange, History
from unlost.strategies.turns.features import is_unfinished
from unlost.strategies.turns.reading import READ, Reading, Said, read
from unlost.strategies.turns.replies import ATTEMPTS, SQL_WRITE, declines, is_bare_call
from unlost.strategies.turns.revisions import is_piecemeal

Tools = Sequence[dict[str, Any]]
SetUp = Literal[
    "off limits",  # a harness's conversation, a lesson or a game
    "a job a turn",  # such as a sentence to translate
    "ordinary",
]

_OPENING_READ = 500
_QUESTION_WITHIN = 150  # characters
_CLOSES = Phrases("anything else", "something else", "is there (?:something|anything)")
_BARE_ANSWER = 4  # tokens
_YES_OR_NO = re.compile(
    r"(?:^|[.!:] )(?:would you like|do you want|shall i|should i|want me to)"
    rf"[^.?]{{0,{_QUESTION_WITHIN}}}\?\s*$"
)
_LIST_MARK = re.compile(r"^\d+\. ", re.MULTILINE)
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

_IT = {"it", "it's", "its", "that", "that's", "thats", "this"}
_OWNERS = {"my", "our"}
_SPEAKERS = {*_OWNERS, "i", "me", "we", "us", "you", "your"}
_WANTED = {"should", "shouldn't", "must", "needs", "need", "will", "can"}
_ABOUT_THE_WORK = re.compile(
    r"your?|\w*errors?|\w*exception|fail(?:s|ed)|crashes|broken|bug|wrong|still|instead|nothing|rest|called"
    "|rename|refactor|line|loop|variable|branch|comments?|hints?|join|alias|subquery|clause"
)
_CODE_NAME = re.compile(r"\b(?=[^\W\d_]{0,40}+[\d_])(?=\w{0,40}[a-z])\w{4,40}\b")
_OF_ANY_PROGRAM = {"function", "input", "output", "result", "list", "array", "string", "number", "numbers"}
_LOOK_UP = re.compile(r"(?:^|_)(?:get|find|search|look|fetch|retrieve|check|calculate|compute|estimate)")
_SQL_PARTS = {"limit", "filter", "where", "group", "case"}
_OFFERS = Phrases(r"we can (?:do|offer)", r"we offer", r"if you (?:book|order|buy|sign)", r"would you like")


def set_up_of(history: History, tools: Tools) -> SetUp:
    rules = "\n".join([message.text for message in history.opening]).lower()
    opening = f"{rules[:_OPENING_READ]}\n{history.exchanges[0].said.text[:_OPENING_READ].lower()}"
    if (not tools and _HARNESS.found_in(rules)) or _LESSON.search(opening):
        return "off limits"
    return "a job a turn" if _JOB_A_TURN.search(opening) else "ordinary"


def has_acted(exchange: Exchange, tools: Tools) -> bool:
    calls = [call for message in exchange.then for call in message.tool_calls]
    if any(is_write(call.name, tools) or SQL_WRITE.search(call.arguments[:500].lower()) for call in calls):
        return True
    return any("function_call" in message.extra for message in exchange.then)


def is_output(before: Reading, turn: str) -> bool:
    """Whether a harness wrote this turn. Its words must never be restated as the user's."""
    form = before.form
    if form == "query" and turn.strip().isdigit():
        return True
    return form != "lacks" and bool(
        _OUTPUT.match(turn[:200]) or (form == "call" and _OUTCOME.search(turn[:200].lower()))
    )


def ends_the_request(earlier: Sequence[Reading]) -> bool:
    """Whether it could do harm to say again, after the last reply, what was said before it."""
    reply = earlier[-1].reply
    form = earlier[-1].form
    if not reply.strip():
        then = earlier[-1].exchange.then
        return bool(then) and then[-1].role == "assistant"  # it may be a refusal
    if form == "command":
        return True
    if form == "call" and any(each.said.orders_an_action for each in earlier):
        # An action that the user spelt out in full is no guess, and something may have run it.
        return not _is_premature(earlier)
    opening, *later = said = [each.said for each in earlier]
    if form in ("notice", "refusal", "label"):
        # In a word problem, things are bought and cannot be known, but nobody has asked for an action.
        is_a_problem = opens_a_problem(opening) and all(not each.asks for each in later)
        return not is_a_problem or declines(reply) or "your " in reply[:2000].lower()
    # An input, then its bare output: examples.
    if form not in ("figure", "program") or len(reply) > _BARE or "def " in reply:
        return False
    is_a_title = form == "figure" and opening.asks_quantity and not opening.numbers and opening.size < 2
    return not is_a_title and not any(each.asks for each in said)


def opens_a_problem(said: Said) -> bool:
    is_a_task = said.opener in ("calculate", "compute", "determine", "help") and said.asks_quantity
    is_about_others = _OWNERS.isdisjoint(said.tokens) and not said.orders_an_action
    return said.shape == "quantity" or (is_a_task and is_about_others)


def is_impersonal(said: Said) -> bool:
    return _SPEAKERS.isdisjoint(said.tokens)


def may_be_settled(earlier: Sequence[Reading], turn: Reading) -> bool:
    """There are endless ways to say "done" or "no", and without tools no call shows what happened.

    So a request is open only after an attempt at a solution, or a reply that does little but ask.
    """
    form = earlier[-1].form
    if form not in ("figure", "question", "prose") or (
        _only_asks(earlier) and not _is_a_bare_number(turn.said)
    ):
        return False
    if any(each.said.orders_an_action for each in earlier):
        return True
    is_calculating = earlier[0].said.asks_quantity and (bool(turn.said.numbers) or turn.form in ATTEMPTS)
    return not is_calculating and not any(each.form in ATTEMPTS for each in earlier)


def _is_a_bare_number(answer: Said) -> bool:
    """Such as "7, I think", which means nothing without its question."""
    return bool(answer.numbers) and len(answer.tokens) <= _BARE_ANSWER


def _only_asks(earlier: Sequence[Reading]) -> bool:
    if earlier[-1].form == "figure" or _YES_OR_NO.search(earlier[-1].reply[-_QUESTION_WITHIN:].lower()):
        return False
    reply = earlier[-1].reply[:1000].lower()
    # A figure of its own before the question makes it an offer, which the user's words alone would lose.
    stated = _LIST_MARK.sub("", reply.partition("?")[0]).rpartition(". ")[0]
    if read(stated).numbers.difference(*[each.said.numbers for each in earlier]):
        return False
    asks_first = count_questions(reply[:_QUESTION_WITHIN]) > 0 or reply.count("?") > 1
    return asks_first and not _CLOSES.found_in(reply)


def can_go(earlier: Sequence[Reading], turn: Reading) -> bool:
    """Only an attempt at a solution, or a plea for more facts, can go: never a draft, a list or an offer."""
    reply = earlier[-1].reply
    form, said = earlier[-1].form, turn.said
    is_a_sum = any(each.said.asks_quantity for each in earlier)
    if form == "figure":
        is_worked = _is_about_others(earlier[0].said) and not said.asks and "=" in reply
        is_real = _OFFERS.found_in(reply[:400].lower()) or _quotes_a_figure(earlier, said)
        return (is_a_sum or is_worked) and not is_real
    if form == "lacks":  # "about 12" needs its question
        return said.shape != "fragment" and (is_a_sum or not count_questions(reply[-300:]))
    if form == "call":
        is_spent = _is_premature(earlier) or (only_looks_up(earlier) and _asks_for_more(said))
        return is_spent and not _takes_a_name(earlier, turn.text)
    return form in ("program", "query") and not (
        _is_about_the_work(earlier, said) or _takes_a_name(earlier, turn.text)
    )


def _is_premature(earlier: Sequence[Reading]) -> bool:
    """Calls that only ever held what the user gave may each have answered a request of its own."""
    return is_unfinished(earlier[:1]) or is_unfinished(earlier) or is_piecemeal(earlier)


def only_looks_up(earlier: Sequence[Reading]) -> bool:
    """Whether the last reply is a bare call that changes nothing. With no result, it tells nothing either."""
    last = earlier[-1]
    if last.form != "call" or not is_bare_call(last.reply):
        return False
    reads = all(_LOOK_UP.search(name) and not is_write(name) for name in last.subjects)
    return reads and not any(each.said.orders_an_action for each in earlier)


def _asks_for_more(said: Said) -> bool:
    """After a complete call, a bare fact may be its result, and "it" may point at that."""
    return (said.asks or said.says_also) and not said.orders_an_action and _IT.isdisjoint(said.tokens)


def _quotes_a_figure(earlier: Sequence[Reading], said: Said) -> bool:
    """Whether the user speaks of a figure that only the reply has given, such as a charge on their bill."""
    new = said.numbers.difference(*[each.said.numbers for each in earlier])
    if _OWNERS.isdisjoint(earlier[0].said.tokens):  # a guess may hit on a small number by chance
        new = frozenset([number for number in new if len(number) > 2])
    reply = earlier[-1].reply[:READ].replace(",", "")
    return any(number in reply for number in new)


def _is_about_others(opening: Said) -> bool:
    """A question such as a word problem asks. One about the user may be answered with their real bill."""
    return opening.shape == "question" and is_impersonal(opening)


def _is_about_the_work(earlier: Sequence[Reading], said: Said) -> bool:
    """Whether the turn edits the code or tells what it did, and so means nothing without it."""
    if said.opener in _IT and _WANTED.isdisjoint(said.tokens):  # "it returns 0", and not "it should return 0"
        return True
    known = {token for each in earlier for token in each.said.tokens}
    if any(map(_ABOUT_THE_WORK.fullmatch, set(said.tokens) - known)):
        return True
    # "The X" is something that both know of. If the user has not brought it up, the reply has.
    reply = earlier[-1].reply.lower()
    named = {word for article, word in pairwise(said.tokens) if article == "the"} - known
    if earlier[-1].form == "query":  # columns are known from the schema
        return not _SQL_PARTS.isdisjoint(named)
    return any(word in reply or word in ("second", "other") for word in named - _OF_ANY_PROGRAM)


def _takes_a_name(earlier: Sequence[Reading], turn: str) -> bool:
    """Whether the user speaks of a code or a variable, such as total_price, that only the reply has."""
    names = [name for name in _CODE_NAME.findall(turn[:1000].lower()) if name in earlier[-1].reply.lower()]
    return any(all(name not in each.text.lower() for each in earlier) for name in names)
