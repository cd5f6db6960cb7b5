"""Summary records in the paper's form, from a topic file of Summary of a Haystack."""

from collections import Counter
from collections.abc import Mapping
from math import ceil
from random import Random
from typing import Any

import msgspec
from msgspec import Struct

from unlost.errors import InputError
from unlost.text import digest, one_line, seed_of

RELEVANT = 10  # documents that hold an insight, unless it takes more; as many again only distract
SOURCES = 2  # the fewest documents that each insight stands in
SHARDS = 10


class _Insight(Struct):
    insight_id: str
    insight: str


class _Subtopic(Struct):
    subtopic_id: str
    query: str
    insights: list[_Insight]


class _Document(Struct):
    document_id: str
    document_text: str
    insights_included: list[str]


class _Topic(Struct):
    topic: str
    subtopics: list[_Subtopic]
    documents: list[_Document]
    topic_metadata: Any = None


def is_topic(value: object) -> bool:
    return isinstance(value, Mapping) and "subtopics" in value and "documents" in value


def records(topic: Mapping[str, Any], seed: int) -> list[dict[str, Any]]:
    """One record for each subtopic. The seed picks its documents and their order."""
    try:
        haystack = msgspec.convert(topic, _Topic)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{one_line(str(error), 120)}; give a topic file as Summary of a Haystack released it"
        ) from None
    if not haystack.subtopics:
        raise InputError("the topic has no subtopics; give at least one")
    return [
        _record(haystack, subtopic, Random(seed_of(seed, subtopic.subtopic_id)))
        for subtopic in haystack.subtopics
    ]


def _record(topic: _Topic, subtopic: _Subtopic, rng: Random) -> dict[str, Any]:
    ids = [insight.insight_id for insight in subtopic.insights]
    documents = dict(enumerate(topic.documents, 1))
    held = {number: set(ids).intersection(d.insights_included) for number, d in documents.items()}
    _check(subtopic, held)
    relevant = _relevant(ids, held, rng)
    unrelated = [number for number in documents if not held[number]]
    chosen = relevant + rng.sample(unrelated, min(len(relevant), len(unrelated)))
    rng.shuffle(chosen)
    size = ceil(len(chosen) / SHARDS)
    turns = [chosen[start : start + size] for start in range(0, len(chosen), size)]
    is_news = isinstance(topic.topic_metadata, dict) and "articles" in topic.topic_metadata
    return {
        "task_id": f"haystack-{digest(topic.topic, subtopic.subtopic_id)}",
        "task": "summary",
        "topic": topic.topic,
        "query": subtopic.query,
        "domain": "news" if is_news else "conv",
        "documents": [{"document_index": n, **msgspec.to_builtins(documents[n])} for n in sorted(chosen)],
        "insights": msgspec.to_builtins(subtopic.insights),
        # Of the whole haystack, as in the paper's records. The task knows which of them were shown.
        "insightid2ref_citations": {name: [n for n in documents if name in held[n]] for name in ids},
        "shards": [{"shard_id": index, "shard": "", "doc_idxs": turn} for index, turn in enumerate(turns)],
    }


def _check(subtopic: _Subtopic, held: Mapping[int, set[str]]) -> None:
    if not subtopic.insights:
        raise InputError(
            f"subtopic {one_line(subtopic.subtopic_id, 40)!r} has no insights; add some or drop it"
        )
    sources = Counter(name for names in held.values() for name in names)
    for insight in subtopic.insights:
        if sources[insight.insight_id] < SOURCES:
            raise InputError(
                f"insight {one_line(insight.insight_id, 40)!r} is in fewer than {SOURCES} documents; "
                "add it to their insights_included or drop it"
            )


def _relevant(ids: list[str], held: Mapping[int, set[str]], rng: Random) -> list[int]:
    """Take the document that holds most of the insights still short of sources, until none is."""
    left = [number for number, names in held.items() if names]
    rng.shuffle(left)
    short = Counter(dict.fromkeys(ids, SOURCES))
    chosen: list[int] = []
    while left and (short or len(chosen) < RELEVANT):
        best = max(left, key=lambda number: len(short.keys() & held[number]))
        left.remove(best)
        chosen.append(best)
        short -= Counter(held[best])
    return chosen
