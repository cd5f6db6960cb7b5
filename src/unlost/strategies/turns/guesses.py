"""Which replies can be deleted with nothing lost, whatever a classifier says of the turn that follows."""

import re
from collections.abc import Sequence
from itertools import pairwise

from unlost.language.phrases import Phrases
from unlost.language.sentences import count_questions
from unlost.strategies.turns.actions import changes_nothing
from unlost.strategies.turns.choices import made_no_choice
from unlost.strategies.turns.features import action_was_ordered, is_linked, is_unfinished
from unlost.strategies.turns.reading import READ, Reading, Said, read
from unlost.strategies.turns.replies import form_of
from unlost.strategies.turns.revisions import is_piecemeal, repeats_and_adds

_SHORT = 200  # characters
_IT = {"it", "it's", "its", "that", "that's", "thats", "this"}
_WANTED = {"should", "shouldn't", "must", "needs", "need", "will", "can"}
_ABOUT_THE_WORK = re.compile(
    r"your?|\w*errors?|\w*exception|fail(?:s|ed)|crashes|broken|bug|wrong|still|instead|nothing|rest|called"
    "|rename|refactor|line|loop|variable|branch|comments?|hints?|join|alias|subquery|clause"
)
_CODE_NAME = re.compile(r"\b(?=[^\W\d_]{0,40}+[\d_])(?=\w{0,40}[a-z])\w{4,40}\b")
_OF_ANY_PROGRAM = {"function", "input", "output", "result", "list", "array", "string", "number", "numbers"}
_SQL_PARTS = {"limit", "filter", "where", "group", "case"}
_ASSUMES = Phrases(r"assum", r"suppos", r"let's say", r"maybe", r"perhaps", r"probably", r"so far", r"\bif ")
_OFFERS = Phrases(r"we can (?:do|offer)", r"we offer", r"if you (?:book|order|buy|sign)", r"would you like")


def can_go(earlier: Sequence[Reading], turn: Reading) -> bool:
    """Only an attempt at a solution, or a plea for more facts, can go: never a draft, a list or an offer."""
    reply = earlier[-1].reply
    form, said = earlier[-1].form, turn.said
    is_a_sum = any(each.said.asks_quantity for each in earlier)
    if form == "figure":
        is_worked = _is_about_others(earlier[0].said) and not said.asks and "=" in reply
        is_real = _OFFERS.found_in(reply[:400].lower()) or quotes_a_figure(earlier, said, reply[:READ])
        is_real = is_real or "your" in said.tokens
        return (is_a_sum or is_worked) and not is_real and _was_guessed(earlier)
    if form == "lacks":
        needs_its_question = said.shape == "fragment" or (not is_a_sum and count_questions(reply[-300:]))
        return not needs_its_question and not _tells_a_figure(earlier)
    if form == "call":
        is_spent = _is_premature(earlier) or _adds_a_look_up(earlier, said)
        return is_spent and not _orders_one_more(earlier, said) and not _takes_a_name(earlier, turn.text)
    return form in ("program", "query") and not (
        _is_about_the_work(earlier, said) or _takes_a_name(earlier, turn.text) or _is_built_on(earlier, turn)
    )


def _tells_a_figure(earlier: Sequence[Reading]) -> bool:
    """Such as a fee or a case number, beside a short plea for more facts. In a long one, it is an example."""
    reply = earlier[-1].reply
    if len(reply) > _SHORT or _ASSUMES.found_in(reply.lower()):
        return False
    new_figures = read(reply).numbers.difference(*[each.said.numbers for each in earlier])
    return any(len(number) > 1 for number in new_figures)


def _is_premature(earlier: Sequence[Reading]) -> bool:
    """Calls that only ever held what the user gave may each have answered a request of its own."""
    return is_unfinished(earlier[:1]) or is_unfinished(earlier) or is_piecemeal(earlier)


def only_looks_up(earlier: Sequence[Reading]) -> bool:
    """Whether the last reply is a bare call that changes nothing. With no result, it tells nothing either."""
    return earlier[-1].has_a_bare_call and changes_nothing(earlier) and not action_was_ordered(earlier)


def is_one_look_up(earlier: Sequence[Reading]) -> bool:
    """Whether the opening was too vague to answer, and the model has since tried just one look-up."""
    if len(earlier) < 2 or not only_looks_up(earlier):
        return False
    was_vague = (earlier[0].said.asks and earlier[0].form == "question") or is_unfinished(earlier[:1])
    return was_vague and all(each.subjects == earlier[-1].subjects for each in earlier if each.subjects)


def tells_nothing(earlier: Sequence[Reading], turn: Reading) -> bool:
    """Whether the last reply is a call that would add nothing to the request, were that restated after it."""
    if not earlier[-1].has_a_bare_call or turn.said.opener in _IT:
        return False
    # A model that writes its earlier calls again, beside a new one, takes none of them to have run.
    is_a_draft = any(repeats_and_adds(later, before) for before, later in pairwise(earlier))
    is_spent = is_linked(earlier, turn.said) and (
        is_a_draft or (only_looks_up(earlier) and made_no_choice(earlier))
    )
    return (is_spent or _adds_a_look_up(earlier, turn.said)) and can_go(earlier, turn)


def _orders_one_more(earlier: Sequence[Reading], said: Said) -> bool:
    """With "Bob too", the user takes the last call for finished. Nothing else shows that it was made."""
    asks_again = said.says_also or "too" in said.tokens or "same" in said.tokens
    return asks_again and action_was_ordered(earlier) and not earlier[-1].is_never_run


def _adds_a_look_up(earlier: Sequence[Reading], said: Said) -> bool:
    """After a complete call, a bare fact may be its result, and "it" may point at that."""
    asks_for_more = (said.asks or said.says_also) and _IT.isdisjoint(said.tokens)
    return asks_for_more and not said.orders_an_action and only_looks_up(earlier)


def quotes_a_figure(earlier: Sequence[Reading], said: Said, reply: str) -> bool:
    """Whether the user speaks of a figure that only the reply has given, such as a charge on their bill."""
    reply = reply.replace(",", "")
    return any(
        (len(number) > 2 or earlier[0].said.says_my)  # a guess may hit on a small number by chance
        and number in reply
        and all(number not in each.said.numbers for each in earlier)
        for number in said.numbers
    )


def _was_guessed(earlier: Sequence[Reading]) -> bool:
    """A question with all its figures has a real answer, and one about the user may draw on their data."""
    opening = earlier[0].said
    if not opening.is_about_the_user and len(opening.numbers) < 2:
        return True
    return any(map(admits_a_gap, earlier))


def admits_a_gap(turn: Reading) -> bool:
    return turn.form == "lacks" or _ASSUMES.found_in(turn.reply[:READ].lower())


def _is_about_others(opening: Said) -> bool:
    """A question such as a word problem asks. One about the user may be answered with their real bill."""
    return opening.shape == "question" and opening.is_impersonal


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


def _is_built_on(earlier: Sequence[Reading], turn: Reading) -> bool:
    """Whether the code mends the user's own, or is added to and has not been written again."""
    if any("\n" in each.text and form_of(each.text) in ("program", "query") for each in earlier):
        return True
    is_added_to = earlier[-1].form == "program" and turn.said.opener == "add"
    return is_added_to and not (turn.subjects and earlier[-1].subjects <= turn.subjects)


def _takes_a_name(earlier: Sequence[Reading], turn: str) -> bool:
    """Whether the user speaks of a code or a variable, such as total_price, that only the reply has."""
    names = [name for name in _CODE_NAME.findall(turn[:1000].lower()) if name in earlier[-1].reply.lower()]
    unlisted = [name for name in names if not re.search(rf"\b{name}\b", earlier[-1].rules)]
    return any(all(name not in each.text.lower() for each in earlier) for name in unlisted)
