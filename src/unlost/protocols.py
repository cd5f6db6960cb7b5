"""The two ways to run the experiment, as data that the one loop and the tasks read."""

from msgspec import Struct


class Protocol(Struct, frozen=True):
    name: str
    repeats: int
    max_tokens: int
    reasoning_max_tokens: int
    stops_when_correct: bool
    grades_every_single_turn: bool  # even a reply that the judge does not call an attempt
    same_hints_everywhere: bool  # or only single turns get the function signature and the SQL format rules
    asks_for_all_calls: bool  # the actions prompt says that an answer holds every call
    ignores_sql_values: bool  # and DISTINCT
    scores_chat_too: bool  # BLEU counts a lead-in or a sign-off as part of the text
    trims_citations: bool  # a summary that is too long loses citations like any other word
    expects_unseen_citations: bool  # of documents in the haystack that the assistant was never shown


FAIR = Protocol(
    name="fair",
    repeats=5,
    max_tokens=2_000,
    reasoning_max_tokens=16_000,
    stops_when_correct=False,
    grades_every_single_turn=False,
    same_hints_everywhere=True,
    asks_for_all_calls=True,
    ignores_sql_values=False,
    scores_chat_too=False,
    trims_citations=False,
    expects_unseen_citations=False,
)

PAPER = Protocol(
    name="paper",
    repeats=10,
    max_tokens=1_000,
    reasoning_max_tokens=10_000,
    stops_when_correct=True,
    grades_every_single_turn=True,
    same_hints_everywhere=False,
    asks_for_all_calls=False,
    ignores_sql_values=True,
    scores_chat_too=True,
    trims_citations=True,
    expects_unseen_citations=True,
)

IMPORTED = "imported"
"""Stands for the protocol of a run that was read from another harness's logs."""

PROTOCOLS = {protocol.name: protocol for protocol in (FAIR, PAPER)}
