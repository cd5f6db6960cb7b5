"""Numbers as people and models write them, read exactly."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache

MAX_DIGITS = 300

_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WORDS = {word: n for n, word in enumerate(_SMALL)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
NUMBER_WORDS = frozenset([*_WORDS, *_SCALES])
_GLYPHS = {"½": "1/2", "⅓": "1/3", "⅔": "2/3", "¼": "1/4", "¾": "3/4", "⅕": "1/5", "⅛": "1/8"}

_GAP = r"(?:,|\{,\}|,\\!|\\,|\\ |[ \u00a0\u2009\u202f])"
_DECIMAL = rf"(?:(?:[1-9]\d?\d?(?:{_GAP}\d\d\d(?![\d/]))++|\d++)(?:\.\d++)?+|\.\d++)"
_NUMBER = re.compile(
    rf"""(?=[-−–\d.\\{"".join(_GLYPHS)}])(?<![\w.^])
    (?:(?<![)}}%])(?<![\d)}}%]\ )(?P<minus>[-−–])(?:\\?[$€£])?)?   # a sign, not a range or a subtraction
    (?: (?:(?P<whole>\d++)\ ?)?\\[dt]?frac
        (?:\{{(?P<top>-?{_DECIMAL})\}}\{{(?P<bottom>{_DECIMAL})\}}|(?P<short_top>\d)(?P<short_bottom>\d))
      | (?P<before_glyph>\d*+)\ ?(?P<glyph>[{"".join(_GLYPHS)}])
      | (?:(?P<mixed>\d++)\ (?:and\ )?)?(?P<over>\d++)/(?P<under>\d++)(?!\.\d)
      | (?P<decimal>{_DECIMAL})
        (?:(?:e|\ ?(?:×|x|\*|\\times|\\cdot)\ ?10\^\{{?)(?P<power>[-+]?\d\d?)(?!\d)\}}?)?
    )
    (?:\ (?:\\text\{{\ ?)?(?P<scale>{"|".join(_SCALES)})\b|(?P<k>k)\b)?
    (?P<percent>\ ?\\?%|\ per\ ?cent\b)?""",
    re.X | re.I | re.A,
)
_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_SPELLED = re.compile(
    rf"\b(?P<minus>(?:minus|negative) )?(?P<words>(?:{_WORD}|a(?= (?:{'|'.join(_SCALES)})))\b"
    rf"(?:(?:[ -]|(?<=[dn]) and )(?:{_WORD}|{'|'.join(_SCALES)})\b){{0,24}})"
    r"(?P<half> and a half)?(?![ -](?:half|third|quarter|fourth|fifth))(?P<percent> per ?cent\b)?",
    re.I | re.A,
)

Number = re.Match[str]
"""A number where it stands in a text. Reading its value is left until someone needs it."""

Value = Fraction | int | None
"""None for a number that divides by zero or is over MAX_DIGITS long. Nothing equals it."""


def numerals(text: str) -> Iterator[Number]:
    """The numbers that are written with digits."""
    return _NUMBER.finditer(text)


def spelled(text: str) -> Iterator[Number]:
    """The numbers that are written in English words."""
    return _SPELLED.finditer(text)


def lone_number(text: str) -> Number | None:
    """The number, if the text holds one and nothing else but a currency sign."""
    text = text.strip().lstrip("$€£")
    return _NUMBER.fullmatch(text) or _SPELLED.fullmatch(text)


def value(number: Number) -> Value:
    """What a number is worth; `25%` is 25."""
    if len(digits := number[0]) <= MAX_DIGITS and digits.isdecimal():
        return int(digits)  # the usual case, many times faster than a Fraction
    if number.end() - number.start() > MAX_DIGITS:
        return None
    try:
        size = _spelled_size(number) if number.re is _SPELLED else _numeral_size(number)
    except ZeroDivisionError:
        return None
    return -size if number["minus"] else size


def _numeral_size(number: Number) -> Fraction:
    if number["decimal"]:
        size = _decimal(number["decimal"])
    elif number["glyph"]:
        size = int(number["before_glyph"] or 0) + Fraction(_GLYPHS[number["glyph"]])
    else:
        top = number["top"] or number["over"] or number["short_top"]
        bottom = number["bottom"] or number["under"] or number["short_bottom"]
        size = int(number["whole"] or number["mixed"] or 0) + _decimal(top) / _decimal(bottom)
    if number["power"]:
        size *= Fraction(10) ** int(number["power"])
    if number["scale"] or number["k"]:
        size *= _SCALES[(number["scale"] or "thousand").lower()]
    return size


@lru_cache(maxsize=4096)
def _decimal(text: str) -> Fraction:
    return Fraction(re.sub(r"[^\d.-]", "", text))


def _spelled_size(number: Number) -> Fraction:
    total = group = 0
    for word in re.split("[ -]", number["words"].lower()):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        else:
            group += _WORDS.get(word, 0)
    return total + group + Fraction(bool(number["half"]), 2)
