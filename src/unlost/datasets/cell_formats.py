"""A number or a date as a spreadsheet shows it under a format code (ECMA-376, part 1, 18.8.31)."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

# The codes that a workbook names by number alone. Those left out differ from one computer to another.
BUILT_IN = {
    **{0: "General", 1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 49: "@"},
    **{15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM"},
    **{20: "h:mm", 21: "h:mm:ss", 45: "mm:ss", 46: "[h]:mm:ss"},
    **{37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)", 39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)"},
}
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|am/pm|y+|m+|d+|h+|s+|.', re.I | re.S)
_COLOUR = re.compile(r"\[(?:black|blue|cyan|green|magenta|red|white|yellow|color ?\d+)\]", re.I)
_LOCALE = re.compile(r"\[\$([^-\]]*)(?:-(\w+))?\]")
_ENGLISH = re.compile(r"\[\$-0?[0-9a-f]?[0-9a-f]09\]", re.I)
_DIGITS = re.compile(r"(?P<whole>[#0]+(?:,[#0]+)*)?(?:\.(?P<fixed>0*)(?P<optional>#*))?")
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"


class UnknownFormat(ValueError):
    """What the user sees in the cell cannot be told from the file."""


def general(number: float) -> str:
    """Spreadsheets keep 15 digits, so 0.1 + 0.2 is 0.3."""
    return f"{Decimal(f'{number:.15g}'):f}"


def show_number(number: float, code: str) -> str:
    sections = _sections(code)
    chosen = 1 if number < 0 else 2 if number == 0 else 0
    own = chosen < len(sections) and sections[chosen] != ["@"]
    tokens = sections[chosen if own else 0]
    sign = "-" if number < 0 and not own else ""
    size = Decimal(general(abs(number))) * 100 ** tokens.count("%")
    places = [index for index, token in enumerate(tokens) if token in ("0", "#", ".", ",")]
    if not places:
        parts = (general(abs(number)) if t.lower() in ("general", "@") else _literal(t) for t in tokens)
        return sign + "".join(parts).strip()
    first, last = places[0], places[-1] + 1
    before, after = ("".join(map(_literal, part)) for part in (tokens[:first], tokens[last:]))
    return sign + (before + _digits(size, tokens[first:last]) + after).strip()


def _digits(size: Decimal, tokens: list[str]) -> str:
    if not (pattern := _DIGITS.fullmatch("".join(tokens))):
        # A mask such as 000-00-0000.
        digits = list(f"{size:f}".zfill(tokens.count("0")))
        if len(digits) != tokens.count("0") or "." in digits:
            raise UnknownFormat
        return "".join(digits.pop(0) if token == "0" else _literal(token) for token in tokens)
    whole, fixed, optional = (pattern[name] or "" for name in ("whole", "fixed", "optional"))
    rounded = size.quantize(Decimal(10) ** -len(fixed + optional), ROUND_HALF_UP, Context(prec=1000))
    left, _, right = f"{rounded:f}".partition(".")
    left = left.lstrip("0").zfill(whole.count("0"))
    if "," in whole:
        left = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", left)
    return left + ("." if "." in tokens else "") + right.rstrip("0").ljust(len(fixed), "0")


def show_moment(value: date | time | timedelta, code: str) -> str:
    tokens = _sections(code)[0]
    moment = _as_datetime(value)
    twelve = any(token.lower() == "am/pm" for token in tokens)
    units = [
        (index, token.lower())
        for index, token in enumerate(tokens)
        if re.match(r"(?i)\[?[ymdhs]+\]?$", token)
    ]
    shown = {
        index: "PM" if moment.hour > 11 else "AM" for index, t in enumerate(tokens) if t.lower() == "am/pm"
    }
    for place, (index, unit) in enumerate(units):
        # m is minutes after hours or before seconds, and otherwise months.
        minutes = (place > 0 and "h" in units[place - 1][1]) or any(
            "s" in u for _, u in units[place + 1 :][:1]
        )
        if unit in ("[h]", "[hh]") and isinstance(value, timedelta):
            shown[index] = str(value // timedelta(hours=1)).zfill(len(unit) - 2)
        elif unit[0] == "[" or (not isinstance(value, date) and unit[0] in "ymd" and not minutes):
            raise UnknownFormat
        elif unit[0] in "md" and len(unit) > 2:
            if _LOCALE.search(code) and not _ENGLISH.search(code):
                raise UnknownFormat
            name = _MONTHS.split()[moment.month - 1] if unit[0] == "m" else _DAYS.split()[moment.weekday()]
            shown[index] = name[: {3: 3, 5: 1}.get(len(unit))]
        elif unit[0] == "y":
            shown[index] = str(moment.year)[-2 if len(unit) < 3 else 0 :]
        else:
            hour = (moment.hour % 12 or 12) if twelve else moment.hour
            number = {
                "d": moment.day,
                "h": hour,
                "s": moment.second,
                "m": moment.minute if minutes else moment.month,
            }
            shown[index] = str(number[unit[0]]).zfill(len(unit))
    return "".join(shown.get(i) or (t if t in ".,/" else _literal(t)) for i, t in enumerate(tokens)).strip()


def _as_datetime(value: date | time | timedelta) -> datetime:
    if isinstance(value, timedelta):
        if value < timedelta():
            raise UnknownFormat
        return datetime.min + value % timedelta(days=1)
    if isinstance(value, time):
        return datetime.combine(date.min, value)
    return value if isinstance(value, datetime) else datetime.combine(value, time())


def _sections(code: str) -> list[list[str]]:
    """The tokens for positive numbers, then for negative ones and for zero."""
    if not code or len(code) > 255:
        raise UnknownFormat
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        elif token[0] == "[" and token[1:2] in "<>=":
            raise UnknownFormat
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    if token[0] in '"\\':
        return token[1:-1] if token[0] == '"' else token[1:]
    if token[0] in "_*" or _COLOUR.fullmatch(token):
        return ""  # padding, or a colour
    # F400 and F800 ask for the computer's own way to write times and dates.
    if (locale := _LOCALE.fullmatch(token)) and (locale[2] or "").upper() not in ("F400", "F800"):
        return locale[1]
    if len(token) > 1 or token in "?/.,#@" or (token.isascii() and token.isalnum()):
        raise UnknownFormat
    return token
