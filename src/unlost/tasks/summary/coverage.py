"""How well a summary covers each insight, and with which bullet: by a judge model, or by shared words."""

import re
from collections import Counter
from collections.abc import Sequence
from math import fsum
from typing import Any

from msgspec import Struct

from unlost.chat import Model
from unlost.models.structured import BadAnswer, ask_json, object_schema

# The shares of an insight's words that a bullet needs. benchmarks/summary_coverage.py chose them.
PARTIAL_SHARE = 0.3
FULL_SHARE = 0.45

_LEVELS = {"full": 1.0, "partial": 0.5, "none": 0.0}
_SCHEMA = object_schema(bullet={"type": "integer"}, coverage={"type": "string", "enum": list(_LEVELS)})

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_ENDING = re.compile(r"(?:ing|ed|es|e|s)$")
_FUNCTION_WORD = re.compile(
    "a|about|after|all|also|an|and|any|are|as|at|be|been|being|but|by|can|could|did|do|does|for|from|had|has"
    "|have|he|her|his|how|i|if|in|into|is|it|its|may|might|more|most|of|on|or|other|our|s|she|should|so|some"
    "|such|than|that|the|their|them|there|these|they|this|those|to|up|was|we|were|what|when|which|while|who"
    "|will|with|would|you"
)


class Coverage(Struct, frozen=True):
    level: float  # 1, 0.5 or 0
    bullet: int | None = None  # an index into the bullets


async def judged_coverage(judge: Model, prompt: str, bullets: int) -> Coverage:
    def read(verdict: dict[str, Any]) -> Coverage:
        level = _LEVELS.get(str(verdict.get("coverage")).strip().lower().removesuffix("_coverage"))
        if level is None:
            raise BadAnswer('"coverage" must be "full", "partial" or "none"')
        named = verdict.get("bullet")
        if isinstance(named, list) and len(named) == 1:
            named = named[0]
        indexes = {str(index + 1): index for index in range(bullets)}
        return Coverage(level, indexes.get(str(named).strip().removesuffix(".0")) if level else None)

    return await ask_json(judge, prompt, _SCHEMA, read)


def lexical_coverage(insights: Sequence[str], bullets: Sequence[str]) -> list[Coverage]:
    return [coverage_at(share, bullet) for share, bullet in closest_bullets(insights, bullets)]


def coverage_at(
    share: float, bullet: int | None, partial: float = PARTIAL_SHARE, full: float = FULL_SHARE
) -> Coverage:
    return Coverage(0.0) if share < partial else Coverage(1.0 if share >= full else 0.5, bullet)


def closest_bullets(insights: Sequence[str], bullets: Sequence[str]) -> list[tuple[float, int | None]]:
    """For each insight, the largest share of its words that one bullet holds, and that bullet's index."""
    wanted = [_stems(insight) for insight in insights]
    offered = [_stems(bullet) for bullet in bullets]
    # A word that n insights have in common names the topic more than the insight, so it counts 1/n.
    spread = Counter(stem for stems in wanted for stem in stems)

    def weight(stems: set[str]) -> float:
        return fsum(1 / spread[stem] for stem in stems)  # fsum: the same whatever the order of the set

    def closest(stems: set[str]) -> tuple[float, int | None]:
        if not stems or not offered:
            return 0.0, None
        best = max(range(len(offered)), key=lambda i: (weight(stems & offered[i]), -len(offered[i])))
        return weight(stems & offered[best]) / weight(stems), best

    return [closest(stems) for stems in wanted]


def _stems(text: str) -> set[str]:
    words = (word for word in _WORD.findall(text.lower()) if not _FUNCTION_WORD.fullmatch(word))
    return {_ENDING.sub("", word) if len(word) > 3 else word for word in words}
