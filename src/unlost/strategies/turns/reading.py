"""What can be read from one exchange by itself."""

import re
from bisect import bisect_left
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from unlost.language import literals
from unlost.language.numbers import AMOUNT_WORDS
from unlost.language.words import words
from unlost.strategies.history import Exchange
from unlost.strategies.turns.calls import functions_of, is_bare_call, values_of
from unlost.strategies.turns.replies import CODE, Form, form_of, may_hold_code, subjects_of

Shape = Literal["quantity", "question", "polite", "command", "statement", "fragment"]

READ = 400  # characters of a turn; the rest is mostly pasted text
_SIZES = (3, 8, 16, 30)  # tokens
_LEADING = 3  # tokens
_TOKEN = re.compile(r"[^\W\d_]+(?:'[a-z]+)?|\d+(?:[.,:]\d+)*|[?!](?!['\"\w])|[=\[]")
_VALUE = re.compile(r"""\d|[a-z] [A-Z]\w|(?<!\w)["'“‘]\w""")
_SENTENCE_START = re.compile(r"[.!?,]\s+(?:please )?(\w+)")
_QUANTITY = re.compile(
    r"\bhow (?:many|much|long|old|far|fast|tall|big|high|heavy|often)\b"
    r"|\b(?:calculate|compute|work out|estimate)\b"
    r"|\b(?:total|average|cost|price|number|amount|percent\w*|probability|profit|sum|difference|age|speed)\b"
)
_WANTS_A_SUM = re.compile(r"(?:help me|help us| to) (?:calculate|compute|estimate|work out|figure out)\b")
_CHANGES_TOPIC = re.compile(
    r"(?:\w{1,9}\W{1,3}){0,3}"
    r"(?:(?:separate|different|new|next|another) (?:question|task|query|problem|request|note)|unrelated)\b",
    re.IGNORECASE,
)
_ORDER = re.compile(
    r"(?:^|[.!?,] |\b(?:and|please|you|i (?:want|need) to|i(?:'d| would) like to) )"
    r"(?:(?:re)?(?:book|start(?! (?:with|from|by) )|fund|schedule|set)|renew|order|buy|pay|transfer|send"
    r"|cancel|reserve|delete|subscribe|charge|deploy|submit|post|sell|block|close|email|text|remind"
    r"|turn o(?:n|ff)|sign me|place|rebook) "
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FILLERS = _words(
    "and also now please then so oh well but just next finally actually plus hmm hi hey ok okay"
)
_ASKING = _words(
    "what what's whats which who who's whose where when why how is are was were do does did has have"
)
_GOES_ON = _words(
    "also too plus additionally addition include add forgot actually mention ensure sure should must only"
)
_POINTS = _words("it them these those they their its he she his her")
_IN_WORDS = AMOUNT_WORDS - {"one"}  # which is as often a pronoun
_POSSESSIVES = _words("its his her their")
_THE_USER = _words("i i'm i've i'd i'll my we we're we've we'd we'll our")
_SPEAKERS = _THE_USER | _words("me mine us you you're you've your")
# What opens with one of these is a piece of some other sentence.
_DEPENDENT = _words(
    "above after as at before below between by during except excluding for from in including into "
    "of on only over per since to under until up using with within without"
)
_NO_VERBS = _DEPENDENT | _POINTS | AMOUNT_WORDS | _words("help let the a an all both each there that this")
_OBJECTS = _words("a an the this that these those my our some all another me us it them him her up on off #")
_WISHES = _words("need want would")
_SUMS = _words("calculate compute estimate determine find figure solve tell work")
_POLITE = _words("can could would will")
_COMMANDS = _words(
    "add book build calculate cancel change check compare compute consider convert count create define "
    "describe determine display draft ensure exclude explain fetch filter find fix focus generate get "
    "give group handle help identify ignore implement include keep let let's limit list look make name "
    "order plan print prove provide put recommend remove replace retrieve return rewrite search select "
    "send set show skip solve sort suggest summarize take tell translate treat try turn update use write"
)


class Said(NamedTuple):
    """One of the user's messages, read by itself."""

    tokens: tuple[str, ...]  # in lower case, with # for a number
    opener: str  # the first word that is no filler
    shape: Shape
    stems: frozenset[str]
    numbers: frozenset[str]  # without commas
    has_a_value: bool  # a number, a name or quoted text
    asks_quantity: bool
    orders_an_action: bool
    size: int  # from 0 to 4
    asks: bool  # for something, as a bare fact does not

    @property
    def goes_on(self) -> bool:
        return not _GOES_ON.isdisjoint(self.tokens)

    @property
    def is_dependent(self) -> bool:
        return self.opener in _DEPENDENT

    @property
    def is_a_question(self) -> bool:
        return self.shape in ("quantity", "question")

    @property
    def is_imperative(self) -> bool:
        """No list holds every verb, but its object gives one away: "dim the lights", "wake me"."""
        if self.is_a_question or self.opener in _NO_VERBS or "'" in self.opener:
            return False
        has_an_object = any(a == self.opener and b in _OBJECTS for a, b in pairwise(self.tokens))
        return has_an_object or self.opener in _COMMANDS

    @property
    def has_a_pronoun(self) -> bool:
        return not _POINTS.isdisjoint(self.tokens)

    @property
    def points_back(self) -> bool:
        """Further on, as in "my son hurt his foot", a possessive most often stands for a noun of the turn."""
        return not _POINTS.isdisjoint({*self.tokens[:_LEADING], *set(self.tokens) - _POSSESSIVES})

    @property
    def has_a_figure(self) -> bool:
        return bool(self.numbers) or not _IN_WORDS.isdisjoint(self.tokens)

    @property
    def is_impersonal(self) -> bool:
        return _SPEAKERS.isdisjoint(self.tokens)

    @property
    def is_about_the_user(self) -> bool:
        return not _THE_USER.isdisjoint(self.tokens)

    @property
    def says_my(self) -> bool:
        return "my" in self.tokens or "our" in self.tokens

    @property
    def says_also(self) -> bool:
        return "also" in self.tokens or self.tokens[-1:] == ("too",) or self.tokens[-2:] == ("as", "well")


def read(text: str) -> Said:
    return _read(text[:READ])


@lru_cache(maxsize=4096)  # each request brings the earlier turns again
def _read(text: str) -> Said:
    has_a_value = bool(_VALUE.search(text))
    text = text.lower().replace("’", "'")
    found = _TOKEN.findall(text)
    tokens = tuple(["#" if token[0].isdigit() else token for token in found])
    opener = next((token for token in tokens if token not in _FILLERS), "")
    openers = {opener, *_SENTENCE_START.findall(text)}
    is_a_question = "?" in tokens or opener in _ASKING
    is_a_title = len(tokens) < 9 and opener not in _COMMANDS  # "total cost of the trip"
    may_ask = is_a_question or is_a_title or not openers.isdisjoint(_SUMS) or _WANTS_A_SUM.search(text)
    asks_quantity = bool(may_ask and _QUANTITY.search(text))
    shape: Shape
    if opener in _POLITE:
        shape = "polite"
    elif is_a_question:
        shape = "quantity" if asks_quantity else "question"
    elif not openers.isdisjoint(_COMMANDS):
        shape = "command"
    else:
        shape = "statement" if len(tokens) > 3 else "fragment"
    numbers = frozenset([token.replace(",", "") for token in found if token[0].isdigit()])
    orders = bool(_ORDER.search(text))
    stems, size = frozenset(literals.keywords(text)), bisect_left(_SIZES, len(tokens))
    wishes = opener == "i'd" or (opener in ("i", "we") and not _WISHES.isdisjoint(tokens[:4]))
    # As a rule, "let's" settles a detail.
    asks = opener != "let's" and (wishes or shape not in ("statement", "fragment"))
    return Said(tokens, opener, shape, stems, numbers, has_a_value, asks_quantity, orders, size, asks)


class Reading:
    """An exchange, read only as far as needed, and once: each is looked at again for every later turn."""

    def __init__(self, exchange: Exchange, rules: str = "", executed: bool | None = None) -> None:
        """`rules` is the system prompt. `executed` is whether code in a reply gets run, if that is known."""
        self.exchange, self.text, self.reply = exchange, exchange.said.text, exchange.answer
        self.rules, self._executed = rules, executed

    @cached_property
    def said(self) -> Said:
        return read(self.text)

    @cached_property
    def wants_something(self) -> bool:
        return self.said.asks or self.said.orders_an_action or "please" in self.said.tokens

    @property
    def changes_topic(self) -> bool:
        return bool(_CHANGES_TOPIC.match(self.text))

    @cached_property
    def form(self) -> Form:
        return form_of(self.reply)

    @cached_property
    def has_run(self) -> bool:
        """By the operator's word. Its form is no guide, since a call may sit in a sum or a question."""
        return bool(self._executed) and (self.form in CODE or may_hold_code(self.reply))

    @property
    def is_never_run(self) -> bool:
        return self._executed is False and self.form in CODE

    @property
    def has_a_bare_call(self) -> bool:
        return self.form == "call" and is_bare_call(self.reply)

    @cached_property
    def arguments(self) -> frozenset[str]:
        """The first word of each value, which is the likeliest to be spelt as the user spelt it."""
        first = {word.lstrip("0") or "0" for value in self.values for word in words(value)[:1]}
        return frozenset(first - {"true", "false", "none", "null"})

    @cached_property
    def values(self) -> frozenset[str]:
        return frozenset(self.values_in_order)

    @cached_property
    def values_in_order(self) -> list[str]:
        return values_of(self.reply) if self.form == "call" else []

    @cached_property
    def functions(self) -> frozenset[str]:
        return functions_of(self.reply) if self.form == "call" else frozenset()

    @cached_property
    def subjects(self) -> frozenset[str]:
        """The functions that an attempt calls or defines, or the tables that it reads."""
        if self.form == "call":
            return frozenset([name.rpartition(".")[2].lower() for name in self.functions])
        return subjects_of(self.reply, self.form)
