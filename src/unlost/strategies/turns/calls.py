"""The parts of a function call, in Python's syntax or in JSON."""

import re

_OPENING = 400  # characters, as is the next
LONGEST = 800
# A bare name is left out: it is a variable, in code that the user has asked for.
_LITERAL = re.compile(r"""(?:"([^"]*+)"|(?<!\w)'([^']*+)'|(?<![\w.])(-?\d[\d.]*+))( ?:)?""")
_FUNCTION_NAME = re.compile(r'"name": ?"[\w.]+"(?=, ?"(?:arguments|parameters)")')
_CALLED = re.compile(r'(?<![\w.])([\w.]++)\(|"(?:name|function|tool)": ?"([\w.]+)"')
_BARE_CALLS = re.compile(r"(?:\W{0,6}+[\w.]{1,80}+\((?:[^()]|\([^()]*+\))*+\))++\W{0,6}")
_BLANK = re.compile(r"""\w ?= ?(?:''|""|[,)<?]|\.\.\.)|\b(\w++)=\1\b""")
_BARE_NAME = re.compile(r"= ?[^\W\d]|\b[^\W\d]\w*+ ?[,)\]]|\(\)")
_PLACEHOLDER = re.compile(r"""[=:] ?["'](?:[<\[][a-z_ ]{2,30}[>\]]|yyyy-mm-dd|your_\w+)["']""")
SQL_WRITE = re.compile(
    r"\b(?:(?:insert|merge) into|delete from|update\s+\S{1,80}\s+(?:\w{1,40}\s+){0,2}set"
    r"|(?:alter|drop) table|create (?:\w{1,12} ){0,3}(?:table|view) \S{1,80}\s+as"
    r"|grant select|truncate(?= table| \w{1,80};))\b"
)
_OTHER_WRITE = re.compile(
    r'"(?:call [\w.]+\(|exec |mutation\b)|"?method"?[:=] ?["\'](?:post|put|patch|delete)["\']'
)
_ESCAPED_SPACE = re.compile(r"\\[nrt]")


def carries_a_write(arguments: str) -> bool:
    """A tool such as `query` or `fetch` does whatever it is given."""
    text = _ESCAPED_SPACE.sub(" ", arguments[:LONGEST].lower())
    return bool(SQL_WRITE.search(text) or _OTHER_WRITE.search(text))


def values_of(call: str) -> list[str]:
    """Each string and number in whole, in lower case. Keys are left out."""
    text = _FUNCTION_NAME.sub("", call[:LONGEST].lower())
    text = text.replace('\\"', '"').replace('"{', "{").replace('}"', "}")  # arguments as a string of JSON
    return [value for a, b, c, is_a_key in _LITERAL.findall(text) if (value := a or b or c) and not is_a_key]


def functions_of(call: str) -> frozenset[str]:
    """As they are spelt, with their modules."""
    return frozenset(map("".join, _CALLED.findall(call[:LONGEST])))


def count_calls(reply: str) -> int:
    return len(_CALLED.findall(reply[:LONGEST]))


def is_bare_call(reply: str) -> bool:
    """Whether it holds calls and no other words."""
    return len(reply) <= LONGEST and bool(_BARE_CALLS.fullmatch(reply))


def has_a_blank(call: str) -> bool:
    """Whether an argument is empty, or stands in for a value, as in `city=city`."""
    return bool(_BLANK.search(call[:_OPENING].lower()))


def has_a_bare_name(call: str) -> bool:
    """Whether an argument is anything but strings and numbers, such as `True`, `FIRST` or `today()`."""
    return bool(_BARE_NAME.search(_LITERAL.sub("0", call[:LONGEST])))


def has_a_placeholder(call: str) -> bool:
    """Such as `date="[DATE]"`, with which no call can have run."""
    return bool(_PLACEHOLDER.search(call[:_OPENING].lower()))
