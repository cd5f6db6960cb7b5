"""Whether doing what was asked changes something, or only tells the user something.

There is no end to the verbs of either kind, and many a function has no verb at all. So a linear classifier
reads the request and the name of the function.
"""

from functools import lru_cache
from itertools import pairwise

from unlost.conduct.tools import is_named_for_a_write, is_write
from unlost.language.words import name_words, stem
from unlost.strategies.turns.linear import stored
from unlost.strategies.turns.reading import READ, read

# Chances of an effect, chosen on model-written chats that are not held out.
SURELY_HARMLESS = 0.05
HARMLESS = 0.2
LIKELY = 0.5
SURE = 0.9
_TOKENS_READ = 30
_LONGEST_NAME = 100


def chance_of_an_effect(request: str = "", function: str = "") -> float:
    """Either can be judged without the other."""
    return _chance_of_an_effect(request[:READ], function[-_LONGEST_NAME:])


@lru_cache(maxsize=4096)  # each request brings the earlier turns again
def _chance_of_an_effect(request: str, function: str) -> float:
    return stored("effects").probabilities(features(request, function))[0]


def features(request: str, function: str) -> set[str]:
    return {"bias", *_of_a_request(request), *_of_a_function(function)}


def _of_a_request(text: str) -> list[str]:
    said = read(text)
    if not (stems := list(map(stem, said.tokens[:_TOKENS_READ]))):
        return []
    return [
        *[f"word {each}" for each in stems],
        *[f"pair {a} {b}" for a, b in pairwise(("^", *stems))],
        f"opener {said.opener}",
        f"shape {said.shape} {said.is_impersonal}",
        f"orders {said.is_imperative} {said.orders_an_action}",
        f"quantity {said.asks_quantity}",
    ]


def _of_a_function(name: str) -> list[str]:
    if not (own := name_words(name.rpartition(".")[2])):
        return []
    stems = list(map(stem, name_words(name)))
    return [
        *[f"word {each}" for each in stems],  # what one half teaches of a word serves the other
        *[f"name {each}" for each in stems],
        f"first {stem(own[0])}",
        f"last {stem(own[-1])}",
        # The shape of a word that it has never seen: "-tion" and "-s" end nouns, and "un-" opens a verb.
        *[f"ends {own[-1][-size:]}" for size in (1, 2, 3)],
        *[f"first-ends {own[0][-size:]}" for size in (2, 3)],
        f"starts {own[0][:2]}",
        f"verb {is_write(name)} {is_named_for_a_write(name)}",
    ]
