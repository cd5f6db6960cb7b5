"""What the turn model sees of a turn: its words, and how it relates to the reply and the turns before."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from unlost.strategies.turns.calls import has_a_blank, has_a_placeholder
from unlost.strategies.turns.reading import READ, Reading, Said
from unlost.strategies.turns.replies import ATTEMPTS
from unlost.strategies.turns.revisions import Sequel, sequel

_WINDOW = 8
_REPLY_READ = 4000


def window(turns: Sequence[Reading], index: int) -> Sequence[Reading]:
    """What a turn is read with: the last few exchanges, and the first, which often has the goal."""
    return turns[:index] if index <= _WINDOW else [turns[0], *turns[index - _WINDOW : index]]


class Marks(NamedTuple):
    """The plain signs of one request, which count both as features and in the verdict."""

    linked: bool
    unfinished: bool
    since: Sequel

    @classmethod
    def of(cls, earlier: Sequence[Reading], said: Said) -> "Marks":
        return cls(is_linked(earlier, said), is_unfinished(earlier), sequel(earlier))


def features(earlier: Sequence[Reading], said: Said, marks: Marks) -> set[str]:
    """A name that opens with a lone letter holds a word of the turn, or two."""
    earlier = earlier[-_WINDOW:]
    before = [each.said for each in earlier]
    forms = [each.form for each in earlier]
    reply, form, shape = earlier[-1].reply[:_REPLY_READ].lower(), forms[-1], said.shape
    known = frozenset[str]().union(*[each.stems for each in before])
    fresh = said.stems - known
    overlap = _share(len(said.stems) - len(fresh), len(said.stems))
    echo = _share(sum([stem in reply for stem in fresh]), len(fresh))
    size = said.size
    # A request that is told bit by bit opens short and without its figures, and gets attempts for replies.
    first = f"{before[0].shape} {before[0].size} {bool(before[0].numbers)}"
    attempts = _share(sum([each in ATTEMPTS for each in forms]), len(forms))
    told = _share(sum([each.shape in ("statement", "fragment") for each in before[1:]]), len(before) - 1)
    goes_on = said.goes_on
    whole = bool(said.numbers) and said.is_a_question
    linked, unfinished, since = marks
    asks, tried = said.asks, form in ATTEMPTS
    return {
        "bias",
        *[f"w {token}" for token in said.tokens],
        *[f"b {a} {b}" for a, b in pairwise(("^", *said.tokens))],
        f"o {said.opener}",
        *[f"a {token}" for token in said.tokens if tried],
        f"goes-on {goes_on} {tried} {shape}",
        f"goes-on-reply {goes_on} {form}",
        f"points {said.has_a_pronoun} {shape} {tried}",
        f"told {told} {attempts}",
        f"reply {form}",
        f"shape {shape} {size}",
        f"shape-reply {shape} {form}",
        f"shape-before {shape} {before[-1].shape}",
        f"shape-first {shape} {first}",
        f"shape-attempts {shape} {attempts}",
        f"shape-overlap {shape} {overlap}",
        f"shape-lacked {shape} {'lacks' in forms}",
        f"shape-quantity {shape} {any(each.asks_quantity for each in before)} {form == 'figure'}",
        f"size-reply {size} {form}",
        f"overlap-reply {overlap} {form}",
        f"echo-reply {echo} {form}",
        f"numbers {bool(said.numbers)} {bool(before[-1].numbers)} {whole} {form}",
        f"numbers-echo {any(number in reply for number in said.numbers)} {form}",
        f"reply-asks {reply.rstrip().endswith('?')} {shape}",
        f"first {first}",
        f"unfinished {unfinished} {shape} {tried}",
        f"parallel {said.opener in (before[0].opener, before[-1].opener)} {shape} {overlap}",
        f"linked {linked} {shape} {tried}",
        f"dependent {said.is_dependent} {linked} {asks} {tried}",
        f"sequel {since} {before[-1].asks} {asks}",
    }


def is_linked(earlier: Sequence[Reading], said: Said) -> bool:
    """Whether anything in the turn ties it to the last few: a word of theirs, a pronoun, an "also"."""
    return said.goes_on or said.has_a_pronoun or shares_a_word(earlier, said)


def is_unfinished(earlier: Sequence[Reading]) -> bool:
    """Whether the last reply shows that facts are still missing: it says so, left a blank or made some up."""
    form = earlier[-1].form
    if form == "call":
        told = " ".join([each.text[:READ] for each in earlier]).lower().replace(",", "")
        return cannot_run(earlier[-1]) or any(value not in told for value in earlier[-1].arguments)
    return form == "lacks" or (form == "figure" and len(earlier[0].said.numbers) < 2)


def cannot_run(call: Reading) -> bool:
    # Beside a value, a blank may be an optional argument of a call that is complete.
    return has_a_placeholder(call.reply) or (not call.arguments and has_a_blank(call.reply))


def action_was_ordered(earlier: Sequence[Reading]) -> bool:
    return any(each.said.orders_an_action for each in earlier)


def shares_a_word(earlier: Sequence[Reading], said: Said) -> bool:
    stems = said.stems - {said.opener[:5]} if said.asks else said.stems  # the same verb is no tie
    return any(not stems.isdisjoint(each.said.stems) for each in earlier)


def _share(part: int, whole: int) -> str:
    if not whole:
        return "-"
    return "none" if not part else "all" if part == whole else "most" if 2 * part >= whole else "some"
