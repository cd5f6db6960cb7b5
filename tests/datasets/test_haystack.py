import json

import pytest

from unlost.datasets.haystack import is_topic, records
from unlost.errors import InputError
from unlost.tasks.summary import Summary

TASK = Summary()
INSIGHTS = {"a": "Owls nest in the barn.", "b": "Foxes dug under a fence.", "c": "Deer ate every tulip."}


def topic(size=60):
    """Every third document holds one insight."""
    held = [["abc"[number // 3 % 3]] if number % 3 == 0 else [] for number in range(size)]
    insights = [{"insight_id": name, "insight": text} for name, text in INSIGHTS.items()]
    return {
        "topic": "A farm",
        "subtopics": [{"subtopic_id": "wild", "query": "Which animals visit?", "insights": insights}],
        "documents": [
            {"document_id": f"d{number}", "document_text": f"Text {number}", "insights_included": names}
            for number, names in enumerate(held)
        ],
    }


async def assert_well_formed(record):
    documents = {document["document_index"]: document for document in record["documents"]}
    assert sorted(number for shard in record["shards"] for number in shard["doc_idxs"]) == list(documents)
    assert len(record["shards"]) <= 10
    relevant = set()
    for insight in record["insights"]:
        name = insight["insight_id"]
        holders = {number for number, document in documents.items() if name in document["insights_included"]}
        assert len(holders) >= 2
        assert holders == documents.keys() & record["insightid2ref_citations"][name]
        relevant |= holders
    assert len(relevant) * 2 == len(documents)
    item = TASK.read(record)
    assert TASK.read(json.loads(json.dumps(item.to_record()))) == item
    assert (await TASK.grade(item, item.answer, None)).score == 1


def test_only_a_topic_is_a_topic():
    assert is_topic(topic())
    assert not any(map(is_topic, [records(topic(), 0)[0], [topic()], "subtopics documents", None]))


@pytest.mark.parametrize(("size", "documents"), [(60, 20), (18, 12)])
async def test_records_have_the_papers_form(size, documents):
    for seed in range(10):
        [record] = records(topic(size), seed)
        assert len(record["documents"]) == documents
        await assert_well_formed(record)


def test_the_seed_decides_the_documents():
    assert records(topic(), 1) == records(topic(), 1) != records(topic(), 2)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (topic() | {"subtopics": []}, "no subtopics"),
        (topic() | {"subtopics": [{"subtopic_id": "x", "query": "?", "insights": []}]}, "no insights"),
        (topic() | {"documents": [{"document_id": "d"}]}, "document_text"),
        (topic() | {"topic": None}, "topic"),
        (topic(12), "'b' is in fewer than 2 documents"),
    ],
)
def test_a_bad_topic_is_refused(bad, cause):
    with pytest.raises(InputError, match=cause):
        records(bad, 0)


async def test_a_released_topic(shared):
    made = records(json.loads((shared / "benchmarks/summhay/topic_news4.json").read_bytes()), 0)
    assert len({record["task_id"] for record in made}) == 8
    for record in made:
        assert record["domain"] == "news"
        assert 18 <= len(record["documents"]) <= 30
        await assert_well_formed(record)
