"""The words of a text or a name, in a form that lets two spellings meet."""

import re
import unicodedata
from functools import lru_cache

_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|e|(?<!s)s)$")
_DOUBLED = re.compile(r"([bglnprt])\1$")
_FILLERS = frozenset("a an and at by for from i in is it my of on or s the to with".split())  # noqa: SIM905


def words(text: str) -> list[str]:
    """In lower case, without accents."""
    plain = text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return _WORD.findall(plain.casefold())


def name_words(name: str) -> list[str]:
    """Those of `cancelOrder` or `cancel_order`."""
    return words(_HUMP.sub(" ", name))


def stems(text: str) -> set[str]:
    """Of the words that carry meaning: "cancelled" and "cancels" have the same one."""
    return set(map(stem, set(words(text)) - _FILLERS))


def name_stems(name: str) -> set[str]:
    return stems(_HUMP.sub(" ", name))


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word)) if word.isalpha() else word
