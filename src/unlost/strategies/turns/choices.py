"""Whether a call in text says only what the user said, so that they can have learned nothing from it."""

from collections import Counter
from collections.abc import Sequence

from unlost.language.words import words
from unlost.strategies.turns.calls import count_calls, has_a_flag, has_a_list
from unlost.strategies.turns.reading import Reading


def made_no_choice(earlier: Sequence[Reading]) -> bool:
    """In the bare call that ends `earlier`: no value of the model's own, no flag, no pick and no order."""
    call = earlier[-1]
    if not (call.values and call.has_a_bare_call) or has_a_flag(call.reply):
        return False
    told = [word for each in earlier for word in each.words]
    used = Counter(words(" ".join(call.values_in_order)))
    if "or" in told or not used.keys() <= set(told):
        return False
    if count_calls(call.reply) == 1 and not has_a_list(call.reply):
        return True
    # A value that several cases share says nothing of their order, or of what goes with what.
    rest = iter(told)
    return all(word in rest for word, uses in used.items() if uses == 1)
