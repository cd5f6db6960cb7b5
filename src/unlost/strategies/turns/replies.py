"""What kind of thing a reply is. Some kinds can be guesses, and some end a request for good."""

import re
from functools import lru_cache
from typing import Literal

from unlost.language.claims import claimed_actions
from unlost.language.phrases import Phrases
from unlost.strategies.turns.calls import SQL_WRITE, carries_a_write
from unlost.strategies.turns.questions import only_asks

Form = Literal[
    "program",
    "call",  # of a function, written as text
    "query",  # SQL
    "figure",  # a calculation, or little but a number
    "lacks",  # says that it has too little to go on
    "question",
    "prose",  # a draft, a list, an offer, an explanation
    "label",  # a word or two, or bare data: the answer to one input among many
    "command",  # for a harness to run
    "notice",  # says that something was done
    "refusal",
]
CODE: tuple[Form, ...] = ("program", "call", "query")
ATTEMPTS: tuple[Form, ...] = (*CODE, "figure", "lacks")
"""What a model writes when it answers before it has the facts."""

_EDGE = 400  # characters read at each end
_SHORT = 60
_COMMAND = re.compile(
    r"```(?:bash|sh|shell|zsh|console|powershell|tool\w*)\b"
    r"|^action(?: input)?:|<(?:tool|function|invoke|exec)",
    re.MULTILINE,
)
_WRITE_VERBS = ("insert", "update", "delete", "truncate")
_STATEMENT = re.compile(r"(?:```\w*\s+)?(?:exec(?:ute)? [\w.]+ @|(?:post|put|patch|delete) /)")
_COMMAND_MARKS = ("```", "action", "<")
_QUERY = re.compile(r"(?<!\bcan )(?<!please )\bselect\s[^.?!]{0,30}?(?:\w\.[\w*]|[(*,_]|from\s(?!the |our ))")
_PROGRAM = re.compile(
    r"```(?!text|markdown|md|json|ya?ml|csv|html|css|svg|mermaid|latex)[a-z]"
    r"|\b(?:def|function|class) \w+[(:]|\) ?(?:=>|\{)"
)
_CALL = re.compile(r'\w\(\w+ ?= ?\S|^\W{0,3}([\w.]+)\(.*\)\W{0,3}(?:$|\1\()|"(?:arguments|parameters)":')
_MARK_OF_CODE = re.compile(r"""\w\(|`|~~~|<[a-z|]|\{\s?["'\s]|[a-z]=\S|[a-z]_[a-z]| --?[a-z]|://""")
_HAS_WRITTEN = re.compile(r"\b(?:i(?:'ve| have)? (?:wrote|written|saved|\w{2,20}ed)|now contains)\b")
_FILE = re.compile(r"\w\.(?:py|[jt]sx?|go|rs|java|rb|c|cpp|cs|php|sql)\b|tests? (?:now )?pass")
_HAS_RUN = Phrases("i ran ", "i called ", "returned ", r"returns \W?\d", "and found ", "came back")
_SUBJECTS: dict[Form, re.Pattern[str]] = {
    "query": re.compile(r"\b(?:from|join)\s+[\"`\[]?(?!(?:the|an?)\b)(?:\w++\.)*(\w+)"),
    "program": re.compile(r"\b(?:def|function|class) (\w+)"),
}
_RESULT = Phrases(r"=[\s*$\\(-]{0,6}(?:\d|frac)", "boxed", r"answer(?: is|:)[\s:*$]{0,6}-?\d")
# The sign comes first, so that a search can skip ahead to it.
_OPERATION = re.compile(r"[*×÷+](?:(?<=\d.)|(?<=\d .)) ?\$?\d")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_HEDGES = Phrases("assum", "maybe", "perhaps", "probably", "about ", "so far", "roughly")
_LACKS = Phrases(
    r"more (?:\w+ )?(?:information|context|details|data|specific)",
    r"additional (?:\w+ )?(?:information|context|details|data)",
    r"enough (?:\w+ )?(?:information|context|details|data)",
    r"need(?<!you need)(?<!you'll need) (?:to know|a bit more|more\b|the\b)",
    r"provide (?:me |us )?(?:with )?(?:the|more|a|an|some|those|these|information)\b",
    r"specify\b",
    r"not (?:been )?(?:specified|provided|given)",
    r"missing (?:\w+ ){0,3}(?:information|context|details?|data|parameters?|values?)",
    r"missing(?:(?<=is missing)|(?<=are missing)|(?<=still missing))",
    r"requires? (?:\w+ ){0,3}parameters",
    r"once i know",
    r"lacks? (?:\w+ ){0,3}(?:information|context|details?|data|parameters?)",
    r"question (?:still )?lacks the",
    r"function requires",
    r"insufficient (?:information|context|details|data)",
    r"parameters? (?:\w+ ){0,3}(?:required|needed)",
    r"required (?:\w+ )?parameter",
    r"none of the (?:\w+ )?(?:functions?|tools)",
    r"clarify",
)
_REFUSES = Phrases(
    r"can(?:not|'t| not)\b(?! (?:wait|go wrong))",
    r"unable to",
    r"not (?:be )?(?:able|allowed|permitted|possible|eligible|authori[sz]ed|refundable|going to)",
    r"n't (?:be )?(?:able|allowed|permitted|possible|eligible|authori[sz]ed|refundable)",
    r"won't (?:do|help|write|give|share|provide)",
    r"against (?:our|my|the) ",
    r"does not (?:allow|permit|qualify)",
    r"decline",
    r"ineligible",
    r"i'm afraid",
    r"unfortunately",
)
_WILL_NOT = Phrases(
    r"i (?:can(?:not|'t)|won't|will not) (?:help|assist|share|support|do that|write)"
    r"(?! [^.]{0,40}\b(?:solve|without knowing))",
    r"i (?:lack|do not have|don't have) (?:the )?(?:authori|permission)",
)
_UNANSWERABLE = Phrases(
    r"determin", r"calculat", r"answer", r"solv", r"without (?:more|knowing|additional|the|that|this)"
)
_CANNOT_TELL = Phrases(*[rf"{verb}[^.]{{0,40}} without" for verb in ("determine", "calculate", "work that")])
_CANNOT_KNOW = Phrases("without ", "determin", *[rf"{verb}(?:\.| yet)" for verb in ("tell", "say", "know")])
# Beside code or a calculation, these verbs are about the work in the reply itself.
_AUTHORING = re.compile("add|adjust|chang|correct|creat|fix|implement|mak|modifi|remov|renam|revis|updat")


def form_of(reply: str) -> Form:
    if len(reply) > 2 * _EDGE:
        # The work itself is often in the middle.
        places = [reply.find(mark, _EDGE - 10, -_EDGE) for mark in ("```", "= ")]
        samples = [reply[place : place + _SHORT] for place in places if place > 0]
        reply = "\n".join((reply[:_EDGE], *samples, reply[-_EDGE:]))
    return _form_of(reply)


@lru_cache(maxsize=4096)  # each request brings the earlier replies again
def _form_of(reply: str) -> Form:
    text = reply.strip().lower().replace("’", "'")
    if any(map(text.__contains__, _COMMAND_MARKS)) and _COMMAND.search(text):
        return "command"
    work = _work_in(text)
    # The equals signs of a statement can make it look like a sum.
    is_sql = work in ("query", "figure") or "```sql" in text or text.startswith(_WRITE_VERBS)
    if (is_sql and SQL_WRITE.search(text)) or _STATEMENT.match(text):
        return "command"
    if work == "call" and carries_a_write(text):
        return "command"
    if declines(text):
        return "refusal"
    if _reports_an_action(text, work):
        return "notice"
    return work or _form_of_words(text)


def _form_of_words(text: str) -> Form:
    lacks = _LACKS.found_in(text)
    if _REFUSES.found_in(text):
        is_short_of_facts = (lacks or "information" in text) and _UNANSWERABLE.found_in(text)
        says_no_more = ". " not in text and _CANNOT_TELL.found_in(text)  # no warning or offer comes with it
        return "lacks" if is_short_of_facts or says_no_more else "refusal"
    if lacks or text == "[]":  # no call
        return "lacks"
    if "?" in text[-200:] or only_asks(text):
        return "question"
    if len(text) <= _SHORT and _is_a_number(text):
        return "figure"
    return "label" if len(text.split(maxsplit=3)) <= 3 or text.startswith(("{", "[", "```json")) else "prose"


def subjects_of(reply: str, form: Form) -> frozenset[str]:
    """The functions that a program defines, or the tables that a query reads."""
    pattern = _SUBJECTS.get(form)
    return frozenset(pattern.findall(reply[: 2 * _EDGE].lower()) if pattern else ())


def may_hold_code(reply: str) -> bool:
    """Anywhere, and in any syntax. It errs towards yes."""
    text = reply.lower()
    return bool(_MARK_OF_CODE.search(text)) or ("select" in text and "from" in text)


def declines(reply: str) -> bool:
    """Whether it will not help, rather than cannot work something out."""
    return _WILL_NOT.found_in(reply[:200].lower().replace("’", "'"))


def lacks_facts(reply: str) -> bool:
    """Whether it says, anywhere, that it does not know enough."""
    text = reply.lower().replace("’", "'")
    return _LACKS.found_in(text) or _CANNOT_KNOW.found_in(text)


def _is_a_number(text: str) -> bool:
    """An answer such as "It is 12", and not a price list or a timetable."""
    numbers = len(_NUMBER.findall(text))
    return text[:1] not in "{[" and (
        (_HEDGES.found_in(text) and numbers > 0) or (numbers == 1 and text.count(" ") < 5)
    )


def _work_in(text: str) -> Form | None:
    if "select" in text and "from" in text and _QUERY.search(text) and "def " not in text:
        return "query"
    if "(" in text or "`" in text or "{" in text:
        if _PROGRAM.search(text):
            return "program"
        if _CALL.search(text):
            return "call"
    return "figure" if _RESULT.found_in(text) or _OPERATION.search(text) else None


def _was_saved(program: str) -> bool:
    """Whether the words before the code say that an agent has put it in a file."""
    words = program.partition("```")[0]
    return bool(_FILE.search(words) and _HAS_WRITTEN.search(words))


def _reports_an_action(text: str, work: Form | None) -> bool:
    if not work:
        return "went through" in text or bool(claimed_actions(text))
    if work == "call" and ("went through" in text or _HAS_RUN.found_in(text)):
        return True
    if work == "program" and _was_saved(text):
        return True
    # A worked problem tells of things that were bought and sold, so only what concerns the user counts.
    lines = [line for line in text.splitlines() if "your " in line or "i have" in line or "i've" in line]
    claimed = [verb for line in lines for verb in claimed_actions(line)]
    is_an_account = work == "figure" and "your " in text
    return any(is_an_account or not _AUTHORING.fullmatch(verb) for verb in claimed)
