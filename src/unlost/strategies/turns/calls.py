"""The parts of a function call that a model wrote as text, in Python's syntax or in JSON."""

import re

_OPENING = 400  # characters, as is the next
_LONGEST = 800
# A bare name is left out: it is a variable, in code that the user has asked for.
_LITERAL = re.compile(r"""(?:"([^"]*+)"|(?<!\w)'([^']*+)'|(?<![\w.])(-?\d[\d.]*+))( ?:)?""")
_FUNCTION_NAME = re.compile(r'"name": ?"[\w.]+"(?=, ?"(?:arguments|parameters)")')
_CALLED = re.compile(r'(?<![\w.])[\w.]++(?=\()|(?:(?<="name": ")|(?<="name":"))[\w.]+')
_BARE_CALLS = re.compile(r"(?:\W{0,6}+[\w.]{1,80}+\((?:[^()]|\([^()]*+\))*+\))++\W{0,6}")
_BLANK = re.compile(r"""\w ?= ?(?:''|""|[,)<?]|\.\.\.)|\b(\w++)=\1\b""")
_PLACEHOLDER = re.compile(r"""[=:] ?["'](?:[<\[][a-z_ ]{2,30}[>\]]|yyyy-mm-dd|your_\w+)["']""")


def values_of(call: str) -> frozenset[str]:
    """Each string and number in whole, in lower case. Keys are left out."""
    text = _FUNCTION_NAME.sub("", call[:_LONGEST].lower())
    text = text.replace('\\"', '"').replace('"{', "{").replace('}"', "}")  # arguments as a string of JSON
    return frozenset("".join(value) for *value, is_a_key in _LITERAL.findall(text) if not is_a_key) - {""}


def functions_of(call: str) -> frozenset[str]:
    """As they are spelt, with their modules."""
    return frozenset(_CALLED.findall(call[:_LONGEST]))


def is_bare_call(reply: str) -> bool:
    """Whether it holds calls and no other words."""
    return len(reply) <= _LONGEST and bool(_BARE_CALLS.fullmatch(reply))


def has_a_blank(call: str) -> bool:
    """Whether an argument is empty, or stands in for a value, as in `city=city`."""
    return bool(_BLANK.search(call[:_OPENING].lower()))


def has_a_placeholder(call: str) -> bool:
    """Such as `date="[DATE]"`, with which no call can have run."""
    return bool(_PLACEHOLDER.search(call[:_OPENING].lower()))
