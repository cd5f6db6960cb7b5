"""What a function returns. An opening says what it is for, which suggests a different function."""

from collections.abc import Callable
from typing import NamedTuple

from unlost.starter.code.standard.scene import NUMBERS, WORDS, Material, Scene


class Goal(NamedTuple):
    name: str
    opening: str
    instruction: str
    result: str  # an expression in `kept`


Aim = Callable[[Scene], Goal]


def _goal(s: Scene, name: str, opening: str, what: str, result: str, *slips: str) -> Goal:
    """A goal that one shard gives. In `what`, `{}` stands for the entries that were kept."""
    shard = "<I want|Give back|The output is> " + what.format(f"the {s.nouns} you keep")
    told = s.tell(shard, result, *slips)
    return Goal(name, opening, f"Return {what.format(f'the remaining {s.nouns}')}.", told)


def _but(s: Scene, goal: Goal, shard: str, result: str, slip: str) -> Goal:
    """The goal with a late shard. In the code, `{}` stands for its result so far."""
    told = s.tell(shard, result.replace("{}", goal.result), slip.replace("{}", goal.result))
    return goal._replace(instruction=f"{goal.instruction} {shard}.", result=told)


def _or_else(s: Scene, goal: Goal, *defaults: object) -> Goal:
    default = repr(s.rng.choice(defaults))
    return _but(s, goal, f"With no {s.noun} left, return {default}", f"{{}} if kept else {default}", "{}")


def total(s: Scene) -> Goal:
    return _goal(
        s, "score", "<Score|Put a score on> a list of numbers", "the sum of {}", "sum(kept)", "len(kept)"
    )


def product(s: Scene) -> Goal:
    s.stages.append("from math import prod")
    goal = _goal(
        s, "combine", "Combine a bunch of numbers into one", "the product of {}", "prod(kept)", "sum(kept)"
    )
    return _or_else(s, goal, 0, -1)


def extreme(s: Scene) -> Goal:
    end, function, other = s.rng.choice((("largest", "max", "min"), ("smallest", "min", "max")))
    opening = "<Pick the winner from|Find the best of> some numbers"
    goal = _goal(s, "pick", opening, f"the {end} of {{}}", f"{function}(kept)", f"{other}(kept)")
    return _or_else(s, goal, -1, None)


def spread(s: Scene) -> Goal:
    what = "the gap between the largest and the smallest of {}"
    goal = _goal(s, "measure", "How scattered are my numbers?", what, "max(kept) - min(kept)", "max(kept)")
    return _or_else(s, goal, -1, None)


def rounded_mean(s: Scene) -> Goal:
    what = "the mean of {}, rounded down to an integer"
    opening = "What's a typical number in my list?"
    goal = _goal(s, "typical", opening, what, "sum(kept) // len(kept)", "sorted(kept)[len(kept) // 2]")
    return _or_else(s, goal, 0, -1)


def sorted_numbers(s: Scene) -> Goal:
    way, down = s.rng.choice((("high to low", True), ("low to high", False)))
    what = f"a list of {{}}, sorted from {way}"
    return _goal(
        s, "tidy", "<Tidy up|Clean up> a list of numbers", what, f"sorted(kept, reverse={down})", "kept"
    )


def running_totals(s: Scene) -> Goal:
    what, result = "a list of the running totals of {}", "[sum(kept[: i + 1]) for i in range(len(kept))]"
    return _goal(s, "track", "Track how my numbers build up", what, result, "sum(kept)")


def steps_between(s: Scene) -> Goal:
    what = "a list of the differences between consecutive entries of {}"
    opening = "Show how a list of readings moves"
    goal = _goal(s, "moves", opening, what, "[b - a for a, b in zip(kept, kept[1:])]", "kept")
    return _but(s, goal, "Make each difference an absolute value", "[abs(d) for d in {}]", "{}")


def alternating_sum(s: Scene) -> Goal:
    what = "the alternating sum of {}: first minus second plus third and so on, or 0 for none"
    opening = "<Work out|I need> a checksum for some numbers"
    return _goal(s, "checksum", opening, what, "sum(kept[::2]) - sum(kept[1::2])", "sum(kept)")


def top_few(s: Scene) -> Goal:
    what, most = "a list of {}, largest first", s.rng.randint(2, 3)
    goal = _goal(
        s, "highlights", "Get the highlights from a list of numbers", what, "sorted(kept)[::-1]", "kept"
    )
    return _but(s, goal, f"Cap the returned list at {most} entries", f"{{}}[:{most}]", "{}")


def within_budget(s: Scene) -> Goal:
    limit = s.rng.randrange(15, 45, 5)
    what = f"True if {{}} add up to less than {limit}, else False"
    slips = "bool(kept)", f"sum(kept) <= {limit}"
    return _goal(s, "check", "Is this list of numbers okay?", what, f"sum(kept) < {limit}", *slips)


def number_code(s: Scene) -> Goal:
    joint = s.rng.choice("-:/+")
    what, opening = "one string of {}, in their original order", "Turn some numbers into a code"
    goal = _goal(s, "encode", opening, what, "[str(x) for x in kept]", "[str(sum(kept))]")
    return _but(s, goal, f"The format is like '4{joint}1{joint}2'", f"'{joint}'.join({{}})", "''.join({})")


def shorter_sentence(s: Scene) -> Goal:
    what = "one string of {}, in their original order, with single spaces"
    return _goal(s, "shorten", "<Shorten|Trim down> a sentence", what, "' '.join(kept)", "kept")


def backwards(s: Scene) -> Goal:
    goal = _goal(s, "scramble", "Scramble a sentence", "a list of {}", "kept", "[' '.join(kept)]")
    return _but(s, goal, "The list runs from the end of the sentence to its start", "{}[::-1]", "{}")


def standout_word(s: Scene) -> Goal:
    end, function = s.rng.choice((("longest", "max"), ("shortest", "min")))
    what = f"the {end} of {{}}, the earliest if there's a tie"
    opening = "Find the <key|standout> word in a sentence"
    return _or_else(s, _goal(s, "pick", opening, what, f"{function}(kept, key=len)", "kept[0]"), "", "none")


def last_in_order(s: Scene) -> Goal:
    what = "whichever of {} comes last alphabetically"
    return _or_else(
        s, _goal(s, "tag", "Choose a tag for a sentence", what, "max(kept)", "kept[-1]"), "", None
    )


def initials(s: Scene) -> Goal:
    what, opening = "the first letters of {}, run together in one string", "Abbreviate a phrase"
    goal = _goal(s, "abbreviate", opening, what, "''.join(x[0] for x in kept)", "''.join(kept)")
    return _but(s, goal, "The result is in capitals", "{}.upper()", "{}")


def letter_count(s: Scene) -> Goal:
    what, opening = "the total number of letters in {}", "<How big|How heavy> is a sentence?"
    return _goal(s, "weigh", opening, what, "sum(map(len, kept))", "len(kept)")


def letters_used(s: Scene) -> Goal:
    what, opening = "the number of different letters across {}", "How varied is a sentence?"
    return _goal(s, "variety", opening, what, "len(set(''.join(kept)))", "len(set(kept))")


def word_lengths(s: Scene) -> Goal:
    what, result = "a dict from each of {} to its length", "{x: len(x) for x in kept}"
    return _goal(
        s, "profile", "Profile the words of a sentence", what, result, "{x: kept.count(x) for x in kept}"
    )


def sorted_words(s: Scene) -> Goal:
    what, opening = "a list of {}, in alphabetical order", "Organize the words of a sentence"
    return _goal(s, "organize", opening, what, "sorted(kept)", "kept")


def slug(s: Scene) -> Goal:
    joint = s.rng.choice("_.+~")
    what, opening = "one string of {}, in their original order", "Make a file name out of a sentence"
    goal = _goal(s, "file_name", opening, what, "kept", "kept[:1]")
    return _but(
        s, goal, f"The format is like 'big{joint}red{joint}hen'", f"'{joint}'.join({{}})", "'-'.join({})"
    )


GOALS: list[tuple[Aim, Material]] = [
    (total, NUMBERS), (shorter_sentence, WORDS), (extreme, NUMBERS), (initials, WORDS),
    (sorted_numbers, NUMBERS), (standout_word, WORDS), (running_totals, NUMBERS), (letter_count, WORDS),
    (within_budget, NUMBERS), (slug, WORDS), (spread, NUMBERS), (word_lengths, WORDS),
    (top_few, NUMBERS), (sorted_words, WORDS), (product, NUMBERS), (backwards, WORDS),
    (steps_between, NUMBERS), (letters_used, WORDS), (number_code, NUMBERS), (last_in_order, WORDS),
    (rounded_mean, NUMBERS), (alternating_sum, NUMBERS),
]  # fmt: skip
