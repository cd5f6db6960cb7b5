"""BLEU for the tasks that are graded against reference texts."""

import asyncio
import re
from collections.abc import Sequence
from itertools import takewhile

from unlost.chat import Model
from unlost.errors import InputError
from unlost.item import Item
from unlost.tasks.base import Grade, Task
from unlost.text import fenced_blocks

_LEAD_IN_LINES = 2
_LEAD_IN = re.compile(r"\b(?:here|sure|certainly|translat\w+|descri\w+|sentence|updated|revised)\b", re.I)
_AFTERWORD = re.compile(
    r"\W*+(?:(?:please |just )?(?:let me know|feel free)|would you like me|want me to|i hope th|send me)"
    r"|\W*+(?:\w+['’]?s? ){0,2}(?:notes?(?: on [^:]{1,40})?|explanation|alternatives?)(?::|$)",
    re.I,
)
# A rule, a heading that only names the job, or the label that a translation's part came with.
_LAYOUT = re.compile(r"[-_=*]{3,}|#+ .{0,30}(?:[Tt]ranslation|[Dd]escription).{0,30}|\[?Part \d+\]?:?")
_QUOTED = re.compile(r'[*"“]+([^*"“”]+)[*"”]+')


class BleuTask(Task):
    """A scripted task whose `answer` is a reference text, or a list of them."""

    scripted = True

    def check(self, item: Item) -> None:
        _references(item)

    async def grade(self, item: Item, answer: str, judge: Model | None) -> Grade:
        readings = {answer}
        if not self.options.protocol.scores_chat_too:
            # The reply as it stands is scored too, so a rule that misfires costs nothing.
            readings.add(unwrap(answer))
        references = _references(item)
        return Grade(await asyncio.to_thread(lambda: max(bleu(text, references) for text in readings)))


def bleu(text: str, references: Sequence[str]) -> float:
    """sacrebleu's default corpus BLEU of one text, from 0 to 1."""
    from sacrebleu.metrics.bleu import BLEU

    text, references = text.strip(), [reference.strip() for reference in references]
    if text in references:  # BLEU gives nothing to a text of under four tokens, even a perfect one
        return 1.0
    score: float = BLEU().corpus_score([text], [[reference] for reference in references]).score
    return round(score / 100, 12)  # a perfect match comes back as 100.00000000000004


def unwrap(reply: str) -> str:
    """A reply without the chat around it: fence, lead-in, afterword, layout, emphasis and quotes."""
    text = max((body for _, body in fenced_blocks(reply)), key=len, default=reply).replace("**", "")
    lines = [line.strip() for line in text.splitlines()]
    lines = [line for line in lines if line and not _LAYOUT.fullmatch(line)]
    for at, line in enumerate(lines[:-1][:_LEAD_IN_LINES]):
        if line.endswith(":") and _LEAD_IN.search(line):
            del lines[: at + 1]
            break
    if lines and lines[0].startswith(">"):
        lines = [line.lstrip("> ") for line in takewhile(lambda line: line.startswith(">"), lines)]
    text = "\n".join([*lines[:1], *takewhile(lambda line: not _AFTERWORD.match(line), lines[1:])])
    quoted = _QUOTED.fullmatch(text)
    return quoted[1] if quoted else text


def _references(item: Item) -> Sequence[str]:
    texts = item.answer if isinstance(item.answer, list | tuple) else [item.answer]
    if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
        raise InputError("the reference is missing or not text; give answer as a string or a list of strings")
    return texts
