"""Whether a turn leans on the code before it: "an hour later", "that time is good, and 3 seats".

There is no end to the ways of pointing at something. So a linear classifier reads the turn's words, each with
where it comes from: "the cheese" needs the reply only if the user has never spoken of cheese.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from unlost.language.literals import keyword_of
from unlost.language.numbers import NUMBER_WORDS
from unlost.language.words import name_stems, stem
from unlost.strategies.turns.calls import values_of
from unlost.strategies.turns.choices import made_no_choice
from unlost.strategies.turns.linear import Linear, stored
from unlost.strategies.turns.reading import Reading
from unlost.strategies.turns.replies import CODE

_LEANS = 0.5  # chosen on model-written chats that are not held out
_TOKENS_READ = 40
_REPLY_READ = 4000  # characters
_AMOUNT = "|".join(
    sorted(NUMBER_WORDS - {"one"} | {"a", "an", "few", "slightly"})
)  # "one more" is a new case
_COMPARATIVE = "(?:lat|earli|soon|long|short|bigg|small|larg|high|low|fast|slow|cheap)er"
# "2 hours later" and "10 more", but not "9 or later", nor "2 more days than the first trip".
_A_DIFFERENCE = re.compile(
    rf"(?:#|\b(?:{_AMOUNT})) (?:\w+ )?(?<!or )(?:more|less|fewer|extra|{_COMPARATIVE})\b"
    rf"(?! (?:\w+ )?than (?:#|the |my |an? ))|(?<!or )\b{_COMPARATIVE}$"
)


def leans_on_the_reply(earlier: Sequence[Reading], turn: Reading, model: Linear | None = None) -> bool:
    if earlier[-1].form not in CODE:
        return False
    # In a sum of weights, the turn's other words can outvote this, and to lose it gives a wrong value.
    if _A_DIFFERENCE.search(" ".join(turn.said.tokens)):
        return True
    return (model or stored("references")).probabilities(features(earlier, turn))[0] >= _LEANS


def features(earlier: Sequence[Reading], turn: Reading) -> set[str]:
    said = turn.said
    tokens = said.tokens[:_TOKENS_READ]
    stems, origins = list(map(stem, tokens)), _origins(tokens, earlier, turn)
    # "Twice as long" needs a draft that made up a length, and not one that holds only the user's.
    draft = "given" if made_no_choice(earlier) else "chosen"
    return {
        "bias",
        *[f"{draft} {each}" for each in ("", *stems)],
        *[f"word {each}" for each in stems],
        *[f"pair {a} {b}" for a, b in pairwise(("^", *stems, "$"))],
        *[f"origins {a} {b}" for a, b in pairwise(("^", *origins, "$"))],
        *[f"from {origin} {each}" for each, origin in zip(stems, origins, strict=True) if origin.isupper()],
        *[f"count {each} {min(origins.count(each), 3)}" for each in set(origins) if each.isupper()],
        f"shape {said.shape} {said.has_a_value}",
        f"opener {said.opener} {said.is_a_question}",
        f"clauses {',' in turn.text} {'. ' in turn.text}",
    }


def _origins(tokens: Sequence[str], earlier: Sequence[Reading], turn: Reading) -> list[str]:
    """For each token, where it was seen before: from the USER, as a VALUE of the reply, elsewhere in its
    CALL, QUERY or PROGRAM, or nowhere (NEW). A word such as "the" stands for itself.
    """
    reply, form = earlier[-1].reply[:_REPLY_READ].lower(), earlier[-1].form
    values = " ".join(earlier[-1].values or values_of(reply))
    told = frozenset[str]().union(*[each.said.stems for each in earlier])
    figures = turn.said.numbers.difference(*[each.said.numbers for each in earlier])
    of_figures = "#USER" if not figures else "#REPLY" if figures & set(values.split()) else "#NEW"

    def origin(token: str) -> str:
        word = token.partition("'")[0]
        if (keyword := keyword_of(word)) not in turn.said.stems:
            return of_figures if token == "#" else token
        if keyword in told:
            return "USER"
        if keyword in values:
            return "VALUE"
        # A column or a parameter that the system prompt lists can be known without the reply.
        return form.upper() if keyword in reply and stem(word) not in _stems_of(turn.rules) else "NEW"

    return list(map(origin, tokens))


_stems_of = lru_cache(maxsize=64)(name_stems)  # each request brings the system prompt again
