import gzip
import json
from collections import Counter

import pytest
from support.sums import sum_item, write_lines

import unlost
from unlost import plugins
from unlost.datasets import files

RECORDS = [sum_item(0, instruction="Café: 100 € and 1000 €?"), sum_item(1)]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.mark.parametrize(
    "content",
    [
        *(
            LINES.encode(encoding)
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
        ),
        *(LINES.replace("\n", ending).encode() for ending in ("\r\n", "\r", " \n\n")),
        LINES.strip().encode(),
        gzip.compress(LINES.encode()),
        json.dumps(RECORDS, indent=2).encode(),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS).encode(),
    ],
    ids=len,
)
def test_a_file_is_read_however_it_was_saved(tmp_path, content):
    (tmp_path / "items").write_bytes(content)
    items = unlost.items(tmp_path / "items")
    assert [(item.id, item.instruction) for item in items] == [(r["id"], r["instruction"]) for r in RECORDS]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no items"),
        (LINES.encode()[:-20], "line 2: this is not JSON"),
        (LINES.encode().replace(b"pears", b"pe\xffrs"), "line 1: this is not readable text"),
        (gzip.compress(LINES.encode())[:-9], "damaged gzip"),
        (b"[" * 100_000, "nested"),
        (b'{"a":' * 100 + b"1" + b"}" * 100, "nested"),
        (b"[1]", "item 1: this is not a JSON object"),
        (b"id,task\n1,math\n", "line 1: this is not JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_names_its_cause(tmp_path, content, cause):
    (tmp_path / "items").write_bytes(content)
    with pytest.raises(unlost.InputError, match=cause):
        unlost.items(tmp_path / "items")


def test_the_size_limit_holds_after_unzipping(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    (tmp_path / "items").write_bytes(gzip.compress(b" " * 2**21))
    with pytest.raises(unlost.InputError, match="more than 1 MB"):
        unlost.items(tmp_path / "items")


def test_all_bad_items_are_named_at_once(tmp_path):
    bad = [
        sum_item(0),
        sum_item(0),
        sum_item(2, shards=["a", ""]),
        sum_item(3, task="maths"),
        sum_item(4, answer="many"),
    ]
    with pytest.raises(unlost.InputError) as refusal:
        unlost.items(write_lines(tmp_path / "items.jsonl", bad))
    causes = [
        "line 2 (sum-0): an earlier item",
        "line 3 (sum-2): shard 2 is empty",
        "did you mean 'math'",
        "line 5 (sum-4)",
    ]
    assert all(cause in line for cause, line in zip(causes, str(refusal.value).splitlines(), strict=True))


def test_both_of_the_papers_names_for_a_shard_are_read(tmp_path):
    shards = [{"shard_id": 1, "shard_text": "sum?"}, {"shard_id": 2, "shard": "1 and 2"}]
    record = {
        "task_id": "p/1",
        "task": "math",
        "question": "1 + 2?",
        "answer": "so\n#### 3",
        "shards": shards,
    }
    (item,) = unlost.items(write_lines(tmp_path / "paper.json", [[record]]))
    assert (item.id, item.instruction, item.shards) == ("p/1", "1 + 2?", ("sum?", "1 and 2"))


def test_the_papers_items_are_read_and_what_items_prints_reads_back_the_same(shared, cli, tmp_path):
    paths = [shared / "sharded" / name for name in ("paper_sample.json", "paper_translation.json")]
    items = unlost.items(*paths)
    sizes = {"code": 44, "math": 24, "database": 24, "actions": 24, "data2text": 24, "translation": 30}
    assert Counter(item.task for item in items) == sizes
    (tmp_path / "again.jsonl").write_text(cli("items", *paths).stdout, encoding="utf-8")
    assert unlost.items(tmp_path / "again.jsonl") == items


@pytest.mark.parametrize("level", ["starter", "starter:hard"])
def test_the_starter_suite_is_the_same_in_every_process_and_reads_back(level, cli, tmp_path):
    first, second = (cli("items", level, "--seed", 7, PYTHONHASHSEED=salt).stdout for salt in "12")
    assert first == second
    (tmp_path / "again.jsonl").write_text(first, encoding="utf-8")
    items = unlost.items(tmp_path / "again.jsonl")
    assert items == unlost.items(level, seed=7)
    assert Counter(item.task for item in items) == dict.fromkeys(plugins.names("tasks"), 20)


def test_another_seed_gives_other_items_and_a_larger_limit_keeps_the_first():
    few, more, other = (
        unlost.items(task="math", limit=limit, seed=seed) for limit, seed in ((5, 0), (30, 0), (5, 1))
    )
    assert few == more[:5]
    assert not {item.instruction for item in few} & {item.instruction for item in other}
