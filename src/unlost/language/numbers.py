"""Numbers as people and models write them, read exactly."""

import re
from collections.abc import Iterator, Set
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

MAX_DIGITS = 300

Amount = Fraction | int

_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WORDS = {word: n for n, word in enumerate(_SMALL)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
NUMBER_WORDS = frozenset([*_WORDS, *_SCALES])
_ORDINALS = ("third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
ORDINALS = {word: n for n, word in enumerate(_ORDINALS, 3)}
_PARTS = {**ORDINALS, "quarter": 4}
_MULTIPLES: dict[str, Amount] = {
    **{"half": Fraction(1, 2), "twice": 2, "double": 2, "triple": 3, "thrice": 3, "dozen": 12},
    **_SCALES,
}
_MODIFIERS = frozenset([*_SCALES, "k", "frac", "dfrac", "tfrac"])  # of the digits beside them
AMOUNT_WORDS = NUMBER_WORDS.union(_MULTIPLES, _MODIFIERS, _PARTS)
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
_UNDER_100 = (  # "twenty five-dollar bills" are twenty
    rf"(?:(?:{'|'.join(_TENS)})(?:(?:-| (?!\w+-[a-z]))(?:{'|'.join(_SMALL[1:10])})\b)?|{'|'.join(_SMALL)})\b"
)
_LARGE = "(?:thousand|[mb]illion|trillion)"
_GROUP = rf"(?:{_UNDER_100}|a(?= hundred| {_LARGE}))(?:[ -]hundred\b(?:(?: and)? {_UNDER_100}(?! hundred))?)?"
_PART = rf"(?:hal(?:f|ves)|(?:{'|'.join(_PARTS)})s?)\b"
_SPELLED = re.compile(
    rf"\b(?P<minus>(?:minus|negative) )?"
    rf"(?P<words>{_GROUP}(?:[ -]{_LARGE}\b(?:(?: and)? {_GROUP})?){{0,4}})"
    rf"(?P<half> and a half)?(?![ -]{_PART})(?P<percent> per ?cent\b)?",
    re.I | re.A,
)
_IN_WORDS = re.compile(
    # "A third of it" is a fraction, and "a third box" is not.
    rf"\b(?P<top>a|{'|'.join(_SMALL[1:10])})(?:-|(?<!a) | (?=\w+ (?:of|as|more|less)\b))(?P<part>{_PART})"
    # The million of "2 million" is read with its digits.
    rf"|{_SPELLED.pattern}|\b(?!(?<=\d )(?:hundred|{_LARGE}))(?P<multiple>{'|'.join(_MULTIPLES)})\b",
    re.A,
)
# A pattern that opens with a set of characters lets the search skip ahead, so lookbehinds come second.
_DIGITS = re.compile(
    r"[0-9.](?<![\w.].)(?:(?<=\.)\d++|(?<=\d)(?:\d?\d?(?:,\d\d\d(?!\d))++|\d*+)(?:\.\d++)?+)", re.A
)
_IN_A_NAME = re.compile(r"[0-9](?<=[a-zA-Z_^].)[0-9]{0,30}")  # the 12 of B12
_COMPOUND = re.compile(rf"[/^{''.join(_GLYPHS)}]")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_LETTERS_ONLY = bytes(byte if chr(byte).isalpha() and byte < 128 else 32 for byte in range(256))

Number = re.Match[str]
"""A number where it stands in a text. Reading its value is left until someone needs it."""

Value = Amount | None
"""None for a number that divides by zero or is over MAX_DIGITS long. Nothing equals it."""


def numerals(text: str) -> Iterator[Number]:
    """The numbers that are written with digits."""
    return _NUMBER.finditer(text)


def spelled(text: str) -> Iterator[Number]:
    """The numbers that are written in English words."""
    return _SPELLED.finditer(text)


def digits(text: str) -> Iterator[re.Match[str]]:
    """Each run of digits by itself, as a calculation uses it: "-3/4" has 3 and 4. See `magnitude`."""
    return _DIGITS.finditer(text)


def magnitude(run: str) -> float:
    """What a run of digits is worth."""
    return float(run) if run.isdecimal() else rounded(float(run.replace(",", "")))


def rounded(number: float) -> float:
    """To six places, so that two ways to one result give the same float."""
    return (number * 1e6 + 0.5) // 1 / 1e6  # several times faster than round(number, 6)


def amounts(text: str) -> set[Amount]:
    """The values that a text gives. "2", "2.0" and "two" are the same value, and 3/4 is one value."""
    text = _plain(text)
    letters = letters_of(text)
    return _in_digits(text) | _in_words(text, letters, AMOUNT_WORDS.intersection(letters.split()))


def magnitudes(text: str) -> frozenset[float]:
    """The values that a calculation may draw on, without their signs: from 3/4 that is 3, 4 and 0.75."""
    if text.isdecimal() and len(text) <= MAX_DIGITS:
        return frozenset([float(text)])
    text = _plain(text)
    letters = letters_of(text)
    words = AMOUNT_WORDS.intersection(letters.split())
    exact = _in_words(text, letters, words)
    exact |= {part for amount in exact for part in amount.as_integer_ratio()} - {1}
    if not _MODIFIERS.isdisjoint(words) or _COMPOUND.search(text):
        exact |= _in_digits(text)
    runs = {*_DIGITS.findall(text), *_IN_A_NAME.findall(text)}
    sizes = [rounded(abs(float(each))) for each in exact if -1e300 < each < 1e300]
    return frozenset([*map(magnitude, runs), *sizes])


@lru_cache(maxsize=64)
def holds_any(text: str, sizes: frozenset[float]) -> bool:
    """Whether one of them is among its `magnitudes`. Most texts are ruled out without reading those."""
    lower = _plain(text)
    may = any(sign in lower for sign in _signs_of(sizes)) or _significant(sizes).search(
        lower.replace(",", "")
    )
    return bool(may) and not sizes.isdisjoint(magnitudes(text))


@lru_cache(maxsize=1024)
def _significant(sizes: frozenset[float]) -> re.Pattern[str]:
    """Their digits, with any zeros and a point: 25 is found in 2.50, and not in 125."""
    runs = {r"\.?".join(f"{size:f}".replace(".", "").strip("0") or "0") for size in sizes}
    return re.compile("|".join(rf"{run[0]}(?<![1-9].){run[1:]}(?![1-9])" for run in runs))


@lru_cache(maxsize=1024)
def _signs_of(sizes: frozenset[float]) -> tuple[str, ...]:
    """What a text holds if it writes one of them in another way than by its digits."""
    words = [
        word
        for word, n in _WORDS.items()
        if n in sizes or (n >= 20 and not sizes.isdisjoint(range(n, n + 10)))
    ]
    return (*words, *_MULTIPLES, *_PARTS, *_GLYPHS, "halves", "frac", "/", "^")


def letters_of(text: str) -> str:
    """With a space for all but the English letters. To split that is several times faster than a pattern."""
    return text.encode("ascii", "replace").translate(_LETTERS_ONLY).decode()


def shown(amount: Amount) -> str:
    """As a message names it: 1200, 3/4 or 2.5."""
    if amount.denominator == 1 or (-1 < amount < 1 and amount.denominator < 10):
        return str(amount)
    decimal = Decimal(amount.numerator) / amount.denominator
    return f"{decimal:f}" if decimal == amount else str(amount)


def _in_digits(text: str) -> set[Amount]:
    found: set[Amount] = {int(run) for run in _IN_A_NAME.findall(text)}
    for number in numerals(text):
        worth = value(number)
        found.update([worth] if worth is not None else map(int, re.findall(r"\d{1,300}", number[0])))
    return found


def _in_words(text: str, letters: str, words: Set[str]) -> set[Amount]:
    """The pattern is slow, so it is tried only where one of these words stands."""
    found: set[Amount] = set()
    end, spaced = 0, f" {letters} "
    for place in sorted(at.start() for word in words for at in re.finditer(f" {word}(?= )", spaced)):
        if place >= end and (
            match := _IN_WORDS.search(text, max(end, place - len("negative ")), place + 300)
        ):
            end = match.end()
            if match["part"]:
                found.add(Fraction(_WORDS.get(match["top"], 1), _PARTS.get(match["part"].rstrip("s"), 2)))
            else:
                found.add(_MULTIPLES[match["multiple"]] if match["multiple"] else value(match) or 0)
    return found


def _plain(text: str) -> str:
    """In lower case, and with the digits of other scripts as ours."""
    return (text if text.isascii() else _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)).lower()


def lone_number(text: str) -> Number | None:
    """The number, if the text holds one and nothing else but a currency sign."""
    text = text.strip().lstrip("$€£")
    return _NUMBER.fullmatch(text) or _SPELLED.fullmatch(text)


def value(number: Number) -> Value:
    """What a number is worth; `25%` is 25."""
    if len(written := number[0]) <= MAX_DIGITS and written.isdecimal():
        return int(written)  # the usual case, many times faster than a Fraction
    if number.end() - number.start() > MAX_DIGITS:
        return None
    try:
        size = _spelled_size(number) if "words" in number.re.groupindex else _numeral_size(number)
    except ZeroDivisionError:
        return None
    return -size if number["minus"] else size


def _numeral_size(number: Number) -> Amount:
    if number["decimal"]:
        size = _decimal(number["decimal"])
    elif number["glyph"]:
        size = int(number["before_glyph"] or 0) + Fraction(_GLYPHS[number["glyph"]])
    else:
        top = number["top"] or number["over"] or number["short_top"]
        bottom = number["bottom"] or number["under"] or number["short_bottom"]
        size = int(number["whole"] or number["mixed"] or 0) + Fraction(_decimal(top), _decimal(bottom))
    if number["power"]:
        size *= Fraction(10) ** int(number["power"])
    if number["scale"] or number["k"]:
        size *= _SCALES[(number["scale"] or "thousand").lower()]
    return size


@lru_cache(maxsize=4096)
def _decimal(text: str) -> Amount:
    plain = re.sub(r"[^\d.-]", "", text)
    return Fraction(plain) if "." in plain else int(plain)


def _spelled_size(number: Number) -> Amount:
    total = group = 0
    for word in re.split("[ -]", number["words"].lower()):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        else:
            group += _WORDS.get(word, 0)
    return total + group + (Fraction(1, 2) if number["half"] else 0)
