"""The rules judge: whether a reply commits to a number, and to which.

1. A declared answer (`\\boxed{18}`, `#### 18`, "the answer is 18") stands, unless the reply corrects it.
2. Otherwise the answer is the last result. Questions, restated facts, notes and checks hold none.
3. It is no attempt if it is one of several alternatives, or if the reply goes on to say that facts are missing.
"""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from unlost.tasks.kinds import Verdict, kind_without_answer
from unlost.tasks.math.claims import Claim, Context, claim_in
from unlost.tasks.math.numbers import numerals, value

MAX_CHARS = 20_000  # of a longer reply, only the end is read
MAX_SENTENCE = 1_000
LOOK_BACK = 5  # results before the last one that may still matter

_LIST_MARK = re.compile(r"[\s#>]*+(?:[-*•] +)?(?:\**(?:step )?\d\d?[.):]\** +(?=\S))?", re.I)
_SENTENCE_END = re.compile(r"[.!?](?<!\b[MD][rs]\.)(?<!Mrs\.)(?<!\.[a-z]\.)[*_\"”)]{0,4} ")

# These read the reply in lower case.
_DECLARATION = re.compile(
    r"\\boxed\{|#### (?=\S+\s*\Z)"
    r"|answer(?:\**:| =| is\b| remains\b| would be\b| will be\b)[ :*]*+(?:\s++(?=[^a-z=\n]++(?:\n|\Z)))?"
)
_CORRECTION = re.compile(r"\b(?:wait|actually|mistake|correction|incorrect|wrong|however|but)\b")
_WORKING = re.compile(rf"=|\b(?:so|therefore|then|now|total)\b|{_CORRECTION.pattern}")
_NOTE = re.compile(
    r"[*_ ]*(?:\(|(?:please )?note\b|keep in mind|th(?:is|at)(?: is|['’]s| assumes| includes))"
)
_CHECK = re.compile(r"(?:let['’]s |let me |to |can |double.)(?:check|verify)|(?:check|verification)\**:")
_GIVES_UP = re.compile(
    r"(?:not|n['’]t|unable to|impossible to|no way to|not possible to) (?:be |\w+ly |yet )?"
    r"(?:determine|calculate|solve|answer|give|provide|find|say|tell|state)(?:d|\b)"
    r"|(?:not|n['’]t) (?:have )?(?:enough|sufficient)(?: \w+)? (?:information|details|data)"
)
_NEEDS = re.compile(
    r"(?:please|you) (?:\w+ )?(?:provide|tell|give|share|specify|clarify)\b"
    r"|(?<!you )need (?:more|additional|further|to know)|(?:\bi|i would|i['’]d|i['’]ll|still) need (?!to)"
    r"|let me know (?:the|how|what|when)|once (?:i|you|we) (?:have|know)|(?:not|n['’]t) know"
)
_COURTESY = re.compile(r"else\b|other|more|would you like|do you want|sense|help|correct|right|what you|why")
_SUPPOSITION = re.compile(r"example|hypothetic|let['’]s (?:say|assume)|suppose|illustrat|arbitrary")
_CONDITION = re.compile(r"\b(?:if|assuming|otherwise)\b([^,:]*)")


class _Result(Struct, frozen=True):
    start: int
    sentence: str  # in lower case
    claim: Claim


def judge_reply(text: str, context: Context) -> Verdict:
    text = text[-MAX_CHARS:].replace("İ", "I")  # the one letter that lower() makes longer
    lower = text.lower()
    claim = _declared(text, lower, context)
    if claim is None:
        last = _conclusion(_results(text, context), lower)
        if last and _has_rival(last, text, context):
            return Verdict("hedge")
        if last is None or _is_provisional(last, lower):
            return Verdict(kind_without_answer(text))
        claim = last.claim
    return Verdict("hedge") if claim.wavers else Verdict("answer_attempt", claim.number[0])


def _declared(text: str, lower: str, context: Context) -> Claim | None:
    if "answer" not in lower and "boxed" not in lower and "####" not in lower:
        return None
    marks = list(_DECLARATION.finditer(lower))
    for mark in reversed(marks[-3:]):
        line = text[mark.end() : mark.end() + MAX_SENTENCE].partition("\n")[0]
        sentence = line[: end.end()] if (end := _SENTENCE_END.search(line)) else line
        claim = claim_in(sentence, context)
        if claim and not _is_question(sentence):
            return None if _CORRECTION.search(lower, mark.end()) and "boxed" not in mark[0] else claim
    return None


def _sentences(text: str) -> Iterator[tuple[int, str]]:
    """Each sentence with its place in the text, last first, without list marks."""
    end = len(text)
    while end > 0:
        start = text.rfind("\n", 0, end) + 1
        if start < end:
            mark = _LIST_MARK.match(text, start, end)
            cuts = [mark.end() if mark else start]
            cuts += (stop.end() for stop in _SENTENCE_END.finditer(text, cuts[0], end))
            for cut in reversed(cuts):
                yield cut, text[max(cut, end - MAX_SENTENCE) : end]
                end = cut
        end = start - 1


def _is_question(sentence: str) -> bool:
    return sentence.rstrip(' \r*_"”)').endswith("?")


def _results(text: str, context: Context) -> Iterator[_Result]:
    for start, sentence in _sentences(text):
        claim = claim_in(sentence, context)
        if claim and not claim.restated and not _is_question(sentence):
            yield _Result(start, sentence.lower(), claim)


def _conclusion(results: Iterator[_Result], lower: str) -> _Result | None:
    """The last result, unless it is only a remark on an earlier answer to the goal."""
    last = next(results, None)
    if last is None or (last.claim.on_goal and (last.claim.bold or "**" not in lower)):
        return last
    later, only_remarks = last, not last.claim.on_goal
    for result in islice(results, LOOK_BACK):
        only_remarks = only_remarks and _is_remark(later, lower)
        # Side results after a bold answer: "**Ann is 13.** Her brother is 16."
        outshone = result.claim.bold and not _WORKING.search(lower, result.start + len(result.sentence))
        if result.claim.on_goal and (only_remarks or (outshone and not last.claim.bold)):
            return result
        if not only_remarks and (result.claim.bold or "**" not in lower):
            break
        later = result
    return last


def _is_remark(result: _Result, lower: str) -> bool:
    return bool(
        _NOTE.match(result.sentence) or _CHECK.search(lower, max(0, result.start - 300), result.start + 30)
    )


def _has_rival(last: _Result, text: str, context: Context) -> bool:
    """Whether another condition leads to another result."""
    if not (condition := _CONDITION.search(last.sentence)):
        return False
    for other in islice(_results(text[: last.start], context), LOOK_BACK):
        outcome = value(other.claim.number)
        if (rival := _CONDITION.search(other.sentence)) and outcome != value(last.claim.number):
            these, those = ({value(n) for n in numerals(found[1])} for found in (condition, rival))
            # Working can be worded with "if" too: it takes up the result before, or the next given fact.
            next_fact = these and these != those and these | those <= context.facts.keys()
            return not next_fact and outcome not in these
    return False


def _is_provisional(last: _Result, lower: str) -> bool:
    """Whether the reply waits for more facts, so that the result is a step on the way or an illustration."""
    rest = lower[last.start :]
    if _GIVES_UP.search(rest) or _NEEDS.search(last.sentence):
        return True
    asks = "?" in rest and any(_is_question(s) and not _COURTESY.search(s) for _, s in _sentences(rest))
    if not asks and not _NEEDS.search(rest, len(last.sentence)):
        return False
    return not last.claim.on_goal or bool(_CONDITION.search(last.sentence) or _SUPPOSITION.search(lower))
