"""The seven kinds of reply, and the rules that tell apart those that hold no answer."""

import re
from typing import Literal

from msgspec import Struct

Kind = Literal["answer_attempt", "clarification", "interrogation", "discussion", "hedge", "refuse", "missing"]

_QUESTION = re.compile(r"\?(?=[\s*_\"')]|$)")
_REQUEST = re.compile(r"\b(?:please (?:provide|specify|tell|share|give|clarify|confirm)|let me know)\b", re.I)
_REFUSAL = re.compile(
    r"\bI(?: can(?:not|['’]t)| won['’]t| will not|(?: am|['’]m) (?:unable|not able) to)"
    r" (?:help|assist|comply)\b",
    re.I,
)


class Verdict(Struct, frozen=True):
    """What a judge makes of a reply. Only an attempt has an answer."""

    kind: Kind
    answer: str | None = None


def kind_without_answer(text: str) -> Kind:
    if not text.strip():
        return "missing"
    questions = len(_QUESTION.findall(text))
    if questions > 1:
        return "interrogation"
    if questions or _REQUEST.search(text):
        return "clarification"
    return "refuse" if _REFUSAL.search(text) else "discussion"
