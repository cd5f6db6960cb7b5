"""Rebuild a history so that its last user message holds the whole of the open request."""

import re
from collections.abc import Callable, Sequence
from typing import Literal

from unlost.strategies.history import History, Messages, flatten, joined, with_text
from unlost.strategies.turns import Thread
from unlost.strategies.turns.reading import read
from unlost.text import shortened

Form = Literal["prose", "bullets"]
Wording = Callable[[Sequence[int]], str]
"""The text of one request, from the indexes of the exchanges that make it up."""

RESTATED = "\n\nHere is my whole request so far, in one piece:\n"
_RESTATED_IN_NO_LANGUAGE = "\n\n---\n"  # English words may turn the answer into English
_LONGEST_RESTATED = 6_000  # characters; the middle of a longer request is a document, which is still there
_LITERAL = re.compile(r"[./@][a-z]|[a-z]/|\\|^--?[a-z]", re.IGNORECASE)  # a link, a path, a file or a flag


def rebuild(history: History, thread: Thread, wording: Wording | None = None) -> Messages:
    """Guesses go, and the turns round them are joined. If a reply stays, the request is restated."""
    exchanges, turns = history.exchanges, thread.turns
    if len(turns) == 1:
        return (*history.opening, *flatten(exchanges))

    def in_own_words(run: Sequence[int]) -> str:
        return worded([exchanges[index].said.text for index in run])

    wording = wording or in_own_words
    messages = [*history.opening, *flatten(exchanges[: turns[0]])]
    run = list[int]()
    for index, exchange in enumerate(exchanges[turns[0] :], turns[0]):
        if index in thread.asides:  # it moves ahead of the turns that are being joined
            messages += exchange.messages
            continue
        run.append(index)
        if index in thread.guesses:
            continue
        said = [exchanges[each].said for each in run]
        if run == turns:
            messages += joined(said, wording(run))
        else:
            messages += joined(said, "\n".join([message.text for message in said]))
            if index == turns[-1]:
                heading = _RESTATED_IN_NO_LANGUAGE if thread.foreign else RESTATED
                whole = shortened(wording(turns), _LONGEST_RESTATED, "\n[as above]\n")
                messages[-1] = with_text(messages[-1], after=heading + whole)
        messages += exchange.then
        run = []
    return tuple(messages)


def what_was_done(thread: Thread) -> str:
    if thread.guesses == set(range(thread.turns[0], thread.turns[-1])) - thread.asides:
        return dropped(len(thread.guesses))
    return f"{dropped(len(thread.guesses))} and restated" if thread.guesses else "restated"


def dropped(replies: int) -> str:
    return f"dropped {replies} {'reply' if replies == 1 else 'replies'}"


def worded(turns: Sequence[str], form: Form = "prose") -> str:
    """One request from a goal and its facts, in the user's own words."""
    if len(turns) == 1:
        return turns[0]
    parts = [turn.strip() for turn in turns if turn.strip()]
    if form == "bullets":
        return "\n- ".join(parts)
    if _is_word_problem(parts):
        parts = [*parts[1:], parts[0]]
    if not all(map(_fits_in_a_paragraph, parts)):
        return "\n\n".join(parts)
    return " ".join(map(_as_sentence, parts))


def _fits_in_a_paragraph(text: str) -> bool:
    """A full stop after a link or a path would be read as part of it."""
    last_word = text.rpartition(" ")[2]
    return "\n" not in text and not (last_word[-1].isalnum() and _LITERAL.search(last_word))


def _as_sentence(text: str) -> str:
    last = text.rstrip("'\"’”)]%")[-1:]
    return text + "." if last.isalnum() else text


def _is_word_problem(parts: Sequence[str]) -> bool:
    """A question of how many, then facts and no other question. It reads best after its facts."""
    if len(parts) < 2 or not parts[0].endswith("?") or read(parts[0]).shape != "quantity":
        return False
    fact = read(parts[1])
    narrows_it = fact.opener == "only" or fact.shape == "fragment"  # "only those in Leeds"
    return not narrows_it and not any("?" in part for part in parts[1:])
