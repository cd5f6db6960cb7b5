"""Tells the code that a reply stands by from the variants and excerpts that follow it."""

import re
import textwrap

from unlost.tasks.asides import is_aside, replaces, with_leads
from unlost.text import fenced_blocks

_MAX_BLOCKS = 100

_PYTHON = ("", "python", "python3", "py", "py3", "text", "plaintext", "code")
_FUNCTION = re.compile(r"^(?:def|[ \t]++def(?= \w++\(self\b)) (\w++)", re.M)
_CALLED = re.compile(r"(?<!def )\b(\w++)[(,)]")  # or passed on, as to map()
_RETURNS = re.compile(r"^[ \t]++return\b", re.M)
_ELIDED = re.compile(r"^[ \t]++(?:\.\.\.[ \t\r]*+$|# ?\.\.\.)", re.M)


def meant_blocks(text: str) -> list[str]:
    """The Python blocks, without those that would displace a solution that was given before them."""
    blocks = [body for language, body in fenced_blocks(text) if language in _PYTHON and body.strip()]
    meant: list[str] = []
    defined: set[str] = set()
    called: set[str] = set()
    its_lead = ""
    for lead, body in with_leads(text, blocks[-_MAX_BLOCKS:]):
        defines, calls = set(_FUNCTION.findall(textwrap.dedent(body))), set(_CALLED.findall(body))
        if defines and defines <= defined:
            if not replaces(lead, its_lead) or _ELIDED.search(body):
                continue
        # A new function belongs to the solution if either calls the other.
        elif defines and defined and not (defines & called or calls & defined) and is_aside(lead):
            continue
        meant.append(body)
        if _RETURNS.search(body) and not _ELIDED.search(body):
            defined |= defines
            called |= calls
            its_lead = lead
    return meant
