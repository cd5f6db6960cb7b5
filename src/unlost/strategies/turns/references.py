"""Whether a turn leans on the code before it: "an hour later", "swap 2 and 4", "fine, and add a chair".

There is no end to the ways of pointing at something. So a linear classifier reads the turn's words, each with
where it comes from: "the cheese" needs the reply only if the user has never spoken of cheese.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from unlost.language.literals import keyword_of
from unlost.language.words import stem
from unlost.strategies.turns.calls import LONGEST, values_of
from unlost.strategies.turns.linear import Linear, stored
from unlost.strategies.turns.reading import Reading
from unlost.strategies.turns.replies import CODE

_LEANS = 0.5  # chosen on model-written chats that are not held out
_TOKENS_READ = 40
_RULES_READ = 20_000  # characters
# "2 hours later", "10 more". In a sum of weights, the turn's other words can outvote these.
_A_DIFFERENCE = re.compile(
    r"(?:#|\b(?:an?|two|three|four|five|ten|few|slightly)) (?:\w+ )?(?<!or )"
    r"(?:more|less|fewer|extra|(?:lat|earli|long|short|bigg|small|larg|high|low|fast|slow|cheap)er)\b"
)


def leans_on_the_reply(
    earlier: Sequence[Reading], turn: Reading, rules: str = "", model: Linear | None = None
) -> bool:
    """`rules` is the system prompt."""
    if earlier[-1].form not in CODE:
        return False
    if "than" not in turn.said.tokens and _A_DIFFERENCE.search(" ".join(turn.said.tokens)):
        return True
    return (model or stored("references")).probabilities(features(earlier, turn, rules))[0] >= _LEANS


def features(earlier: Sequence[Reading], turn: Reading, rules: str = "") -> set[str]:
    said = turn.said
    tokens = said.tokens[:_TOKENS_READ]
    stems, origins = list(map(stem, tokens)), _origins(tokens, earlier, turn, rules[:_RULES_READ])
    return {
        "bias",
        *[f"word {each}" for each in stems],
        *[f"pair {a} {b}" for a, b in pairwise(("^", *stems, "$"))],
        *[f"origins {a} {b}" for a, b in pairwise(("^", *origins, "$"))],
        *[f"from {origin} {each}" for each, origin in zip(stems, origins, strict=True) if origin.isupper()],
        *[f"count {each} {min(origins.count(each), 3)}" for each in set(origins) if each.isupper()],
        f"shape {said.shape} {said.has_a_value}",
        f"opener {said.opener} {said.is_a_question}",
        f"clauses {',' in turn.text} {'. ' in turn.text}",
    }


def _origins(tokens: Sequence[str], earlier: Sequence[Reading], turn: Reading, rules: str) -> list[str]:
    """In capitals. A word of grammar stands for itself."""
    reply, form = earlier[-1].reply[:LONGEST].lower(), earlier[-1].form
    values = " ".join(earlier[-1].values or values_of(reply))
    told = frozenset[str]().union(*[each.said.stems for each in earlier])
    figures = turn.said.numbers.difference(*[each.said.numbers for each in earlier])
    of_figures = "#USER" if not figures else "#REPLY" if figures & set(values.split()) else "#NEW"

    def origin(token: str) -> str:
        if (word := keyword_of(token.partition("'")[0])) not in turn.said.stems:
            return of_figures if token == "#" else token
        if word in told:
            return "USER"
        if word in values:
            return "VALUE"
        # A column or a parameter that the system prompt lists can be known without the reply.
        return form.upper() if word in reply and word not in rules else "NEW"

    return list(map(origin, tokens))
