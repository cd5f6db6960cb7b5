"""Values for a column: the query's constants, their neighbours, and plain ones to fill up with."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import product
from random import Random
from typing import NamedTuple

from unlost.tasks.database.engine import Value
from unlost.tasks.database.hints import Constant
from unlost.tasks.database.schema import Column

_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]{1,15})?")
_DATE = re.compile(r"([12][0-9]{3})(?:-([0-9]{2}))?(?:-([0-9]{2}))?([ T][0-9]{2}:[0-9:]{2,5})?-?%?")
_MONTH = re.compile(r"[12][0-9]{3}-[01][0-9](?![0-9])")
_PART_OF_DATE = re.compile(r"[-%_0-9 :T]{1,19}")
_DATED_NAME = re.compile(r"(?:^|_)date|date$|_at$")
_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]


class Values(NamedTuple):
    notable: list[Value]
    plain: list[Value]


_Maker = Callable[[Sequence[Constant], int, Random], Values]


def values_for(
    columns: Sequence[Column],
    constants: Sequence[Constant],
    others: Sequence[Constant],
    *,
    measured: bool,
    size: int,
    rng: Random,
) -> Values:
    """For columns that are compared with each other.

    `constants` decide what sort of thing they hold; `others` are added where they fit that.
    """
    maker = _maker(columns, constants, measured)
    known = {constant.value for constant in constants}
    if maker is _dates and not any(map(_has_time, constants)):  # no times in a column of days
        others = [other._replace(value=str(other.value)[:10]) for other in others]
    notable, plain = maker([*constants, *(other for other in others if other.value not in known)], size, rng)
    return Values(
        list(dict.fromkeys(notable)), [v for v in dict.fromkeys(plain) if v not in notable] or notable
    )


def _maker(columns: Sequence[Column], constants: Sequence[Constant], measured: bool) -> _Maker:
    """Go by what the query takes a column for: SQLite keeps any value in a column of any type."""
    types = " ".join(column.type for column in columns)
    numeric = all(_number(constant) is not None for constant in constants)
    if _holds_dates(columns, constants):
        return _dates
    if not numeric:
        return _words
    flag = "BOOL" in types or ("INT" in types and columns[0].name.startswith(("is_", "has_")))
    if flag and all(constant.value in (0, 1) for constant in constants):
        return _flags
    if "INT" in types:
        return _integers
    if re.search("REAL|FLOA|DOUB|DEC|NUM|MONEY", types):
        return _reals
    if not re.search("CHAR|TEXT|CLOB|STRING", types) and (constants or measured):
        return _integers
    return _numerals if constants or measured else _words


def _holds_dates(columns: Sequence[Column], constants: Sequence[Constant]) -> bool:
    compared = [constant.value for constant in constants if constant.direct]
    if not all(isinstance(text, str) and _PART_OF_DATE.fullmatch(text) for text in compared):
        return False
    return any(_MONTH.match(str(constant.value)) for constant in constants) or any(
        re.search("DATE|TIME", column.type)
        or (_DATED_NAME.search(column.name) and not re.search("INT|REAL", column.type))
        for column in columns
    )


def _has_time(constant: Constant) -> bool:
    found = _DATE.fullmatch(str(constant.value))
    return bool(found and found[4])


def _number(constant: Constant) -> float | None:
    if not isinstance(constant.value, str):
        return constant.value
    text = constant.value.strip("%") if constant.pattern else constant.value
    return (float(text) if "." in text else int(text)) if _NUMBER.fullmatch(text) else None


def _numbers(constants: Sequence[Constant]) -> list[float]:
    return [number for constant in constants if (number := _number(constant)) is not None]


def _flags(constants: Sequence[Constant], size: int, rng: Random) -> Values:
    return Values([], [0, 1])


def _integers(constants: Sequence[Constant], size: int, rng: Random) -> Values:
    numbers = [math.floor(number) for number in _numbers(constants)]
    notable = [number + step for number in numbers for step in (0, 1, -1)]
    if not all(constant.direct for constant in constants):  # so that sums and products reach the constant
        notable += [1, 2, *(number // 2 for number in numbers)]
    low, high = min(numbers, default=1), max(numbers, default=8 * size)
    spread = max(size, abs(high) // 2)
    floor = low - spread if low <= 0 else max(1, low - spread)
    return Values([*notable], [*rng.sample(range(floor, high + spread + 1), size)])


def _reals(constants: Sequence[Constant], size: int, rng: Random) -> Values:
    """In quarters, whose sums are exact in any order."""
    whole = _integers(constants, size, rng)
    notable = [number + step for number in _numbers(constants) for step in (0, 0.25, -0.25)]
    plain = [value + rng.randrange(4) / 4 for value in whole.plain if isinstance(value, int)]
    return Values([*notable, *whole.notable], [*plain])


def _numerals(constants: Sequence[Constant], size: int, rng: Random) -> Values:
    """Numbers kept as text. All have one width, so they sort alike with a CAST and without."""
    exact = [str(constant.value).strip("%") for constant in constants if _number(constant) is not None]
    width = len(exact[0].partition(".")[0]) if exact else len(str(size)) + 1
    near = [value for value in _integers(constants, size, rng).notable if isinstance(value, int)]
    notable = exact[:1] + [text for text in exact if len(text.partition(".")[0]) >= width]
    notable += [f"{number:0{width}}" for number in near if 0 <= number < 10**width]
    if any(constant.pattern for constant in constants):
        notable += [text for middle in exact for text in (f"{middle}7", f"7{middle}", f"7{middle}7")]
    width = min(max(width, len(str(size)) + 1 if size > 20 else 1), 18)
    span = range(10 ** (width - 1), 10**width)
    return Values([*notable], [str(number) for number in rng.sample(span, min(size, len(span)))])


def _dates(constants: Sequence[Constant], size: int, rng: Random) -> Values:
    """ISO dates; with a time of day only if the query names one."""
    edges: list[date] = []
    parts: list[str] = []  # a month or a day of the month
    for constant in constants:
        if found := _DATE.fullmatch(str(constant.value)):
            edges += _period(*(int(part) for part in found.groups()[:3] if part))
        else:
            parts += re.findall(r"\b[0-9]{1,2}\b", str(constant.value))
    first, last = min(edges, default=date(2018, 1, 1)), max(edges, default=date(2022, 1, 1))
    days = range(-400 - size, (last - first).days + 400 + size)
    plain = [first + timedelta(offset) for offset in rng.sample(days, size)]
    notable = [edge + timedelta(step) for edge in edges for step in (0, 1, -1)]
    for part, unit in product(parts, ("month", "day")):
        with suppress(ValueError):
            notable.append(rng.choice(plain).replace(**{unit: int(part)}))
    moments = [str(constant.value) for constant in constants if _has_time(constant)]
    times = [moments[0][10] + time for time in ("00:00:00", "23:59:59")] if moments else [""]
    return Values(
        [*moments, *(f"{day}{time}" for day in notable for time in times)],
        [f"{day}{times[0]}" for day in plain],
    )


def _period(year: int, month: int | None = None, day: int | None = None) -> list[date]:
    """The first and last day of a year, a month or a day."""
    try:
        if month is None:
            return [date(year, 1, 1), date(year, 12, 31)]
        if day is None:
            return [date(year, month, 1), date(year + month // 12, month % 12 + 1, 1) - timedelta(1)]
        return [date(year, month, day)]
    except ValueError:
        return []


def _words(constants: Sequence[Constant], size: int, rng: Random) -> Values:
    """No two differ in case alone, so that LIKE and lower() may stand in for an equals sign."""

    def word() -> str:
        return ("".join(rng.choices(_SYLLABLES, k=rng.randint(2, 4))) + rng.choice(("", "n"))).title()

    notable: dict[str, Value] = {}
    for constant in constants:
        text = str(constant.value)
        core = text.replace("%", "").replace("*", "").replace("_", "o") if constant.pattern else text
        near = [core, f"{core} {word()}", f"A{word().lower()} {core}"]  # one sorts after it, one before
        if constant.pattern:
            near += [
                f"{word()} {core} {word()}",
                text.replace("%", "ek").replace("_", "o"),
                core[:-1] or word(),
            ]
        for value in near:
            notable.setdefault(value.lower(), value)
    return Values(list(notable.values()), [word() for _ in range(size)])
