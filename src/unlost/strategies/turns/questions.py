"""Whether a reply does nothing but ask for facts.

There is no end to the ways of saying "done", or "I lack the date". So a linear classifier reads each sentence
by itself, and a long question cannot outweigh a short "You're in!".
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Literal, get_args

from unlost.language.words import stem
from unlost.strategies.turns.linear import Linear, stored

Kind = Literal[
    "needs",  # asks for a fact, or says that one is missing
    "courtesy",
    "says",  # anything else: a notice, a refusal, an answer, an offer
]
KINDS: tuple[Kind, ...] = get_args(Kind)

# From these probabilities, a sentence counts as saying something.
_OF_A_STATEMENT = 0.3
_OF_A_QUESTION = 0.5
_READ = 400  # characters
_SENTENCE = re.compile(r"\w(?:[^.!?。！？\n]|\.(?=\w))*+[!?]?")
_CODE = re.compile(r"[={<]|\w\(")
_TOKEN = re.compile(r"[^\W\d_]+(?:'[a-z]+)?|\d+|[?!:]")


def asks_at_once(reply: str) -> bool:
    """Whether nothing but courtesy comes before it asks."""
    return next((kind for kind in _kinds_in(reply) if kind != "courtesy"), None) == "needs"


def only_asks(reply: str) -> bool:
    is_plain = len(reply) <= _READ and not _CODE.search(reply)
    return is_plain and asks_at_once(reply) and "says" not in _kinds_in(reply)


def _kinds_in(reply: str) -> Iterator[Kind]:
    return map(_kind_of, sentences_of(reply))


def sentences_of(reply: str) -> list[str]:
    return _SENTENCE.findall(reply, endpos=_READ)


@lru_cache(maxsize=4096)  # each request brings the earlier replies again
def _kind_of(sentence: str) -> Kind:
    return kind_of(sentence, stored("sentences"))


def kind_of(sentence: str, model: Linear) -> Kind:
    needs, courtesy, says = model.probabilities(features(sentence))
    if says >= (_OF_A_QUESTION if sentence.endswith("?") else _OF_A_STATEMENT):
        return "says"
    return "needs" if needs > courtesy else "courtesy"


def features(sentence: str) -> set[str]:
    tokens = _TOKEN.findall(sentence.lower().replace("’", "'"))
    stems = ["#" if token.isdigit() else stem(token) for token in tokens]
    return {
        "bias",
        *[f"word {each}" for each in stems],
        *[f"pair {a} {b}" for a, b in pairwise(("^", *stems, "$"))],
        f"size {min(len(stems) // 3, 5)}",
    }
