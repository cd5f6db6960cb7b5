import json
import sqlite3
from contextlib import closing

import pytest
from support.sums import write_lines

import unlost

GSM8K = {"question": "4 times 300?", "answer": "4 * 300 = <<4*300=1200>>1,200\n#### 1,200"}
HUMANEVAL = {
    "task_id": "HumanEval/0",
    "prompt": 'def double(n):\n    """Twice n."""\n',
    "entry_point": "double",
    "canonical_solution": "    return 2 * n\n",
    "test": "def check(candidate):\n    assert candidate(2) == 4\n",
}
SPIDER = {"db_id": "zoo", "question": "How many pets?", "query": "SELECT count(*) FROM pet", "query_toks": []}
ZOO = {
    "db_id": "zoo",
    "table_names_original": ["keeper", "pet"],
    "column_names_original": [[-1, "*"], [0, "id"], [1, "name"], [1, "keeper id"]],
    "column_types": ["text", "number", "text", "number"],
    "primary_keys": [1],
    "foreign_keys": [[3, 1]],
}
BFCL = {
    "id": "parallel_0",
    "question": [[{"role": "user", "content": "Ring twice."}]],
    "function": [
        {
            "name": "bell.ring",
            "description": "Ring the bell.",
            "parameters": {
                "type": "dict",
                "properties": {"times": {"type": "integer"}},
                "required": ["times"],
            },
        }
    ],
}


def test_gsm8k_keeps_the_final_number(read):
    (item,) = read(json.dumps(GSM8K), "test.jsonl")
    assert (item.id, item.task, item.instruction, item.answer) == ("GSM8K/1", "math", "4 times 300?", "1,200")


def test_a_gsm8k_record_without_a_final_number_is_a_fault(faults):
    (fault,) = faults(f"{json.dumps(GSM8K)}\n{json.dumps(GSM8K | {'answer': '12'})}", "test.jsonl")
    assert "line 2: answer does not end with ####" in fault


def test_a_file_that_names_a_grader_is_the_users_own(read):
    (item,) = read(json.dumps(GSM8K | {"grader": "contains"}), "test.jsonl")
    assert (item.task, item.answer) == ("custom", GSM8K["answer"])


def test_humaneval_shows_the_prompt_but_not_the_solution(read):
    (item,) = read(json.dumps(HUMANEVAL), "HumanEval.jsonl")
    assert (item.id, item.task) == ("HumanEval/0", "code")
    assert "Twice n." in item.instruction
    assert "2 * n" not in item.instruction


def test_spider_takes_its_schema_from_a_database_or_else_from_tables_json(read, faults, tmp_path):
    questions = json.dumps([SPIDER])
    assert "put Spider's tables.json" in faults(questions, "dev.json")[0]

    write_lines(tmp_path / "tables.json", [[ZOO]])
    (item,) = read(questions, "dev.json")
    assert (item.id, item.task, item.answer) == ("Spider/1", "database", SPIDER["query"])
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(item.data["schema_sql"])
        assert database.execute("PRAGMA foreign_key_list(pet)").fetchone()[2:5] == (
            "keeper",
            "keeper id",
            "id",
        )

    (folder := tmp_path / "database" / "zoo").mkdir(parents=True)
    with closing(sqlite3.connect(folder / "zoo.sqlite")) as database:
        database.execute("CREATE TABLE pet (age INT)")
    assert read(questions, "dev.json")[0].data["schema_sql"] == "CREATE TABLE pet (age INT);"


def test_a_spider_query_that_cannot_be_graded_is_left_out_aloud(read, tmp_path, caplog):
    write_lines(tmp_path / "tables.json", [[ZOO]])
    items = read(json.dumps([SPIDER | {"query": "SELECT * FROM cage"}, SPIDER]), "dev.json")
    assert [item.id for item in items] == ["Spider/2"]
    assert "left out" in caplog.text
    assert "Spider/1" in caplog.text


def test_bfcl_takes_its_answers_from_the_folder_beside_it(read, faults, tmp_path):
    assert "BFCL's answers are missing" in faults(json.dumps(BFCL), "parallel.json")[0]
    (tmp_path / "possible_answer").mkdir()
    calls = [{"bell.ring": {"times": [2]}}]
    write_lines(tmp_path / "possible_answer" / "parallel.json", [{"id": "parallel_0", "ground_truth": calls}])
    (item,) = read(json.dumps(BFCL), "parallel.json")
    assert (item.id, item.task, item.instruction, item.answer) == (
        "parallel_0",
        "actions",
        "Ring twice.",
        calls,
    )
    assert "single-turn" in faults(json.dumps(BFCL | {"question": BFCL["question"] * 2}), "parallel.json")[0]


@pytest.mark.parametrize(
    ("name", "task", "size"),
    [
        ("gsm8k.jsonl", "math", 100),
        (
            "HumanEval.jsonl.gz",
            "code",
            159,
        ),  # five of the 164 have tests that the code task cannot take apart
        ("spider/dev.json", "database", 82),
        ("bfcl/BFCL_v3_parallel.json", "actions", 40),
    ],
)
def test_a_released_file_is_read_and_reads_back(shared, tmp_path, name, task, size):
    items = unlost.items(shared / "benchmarks" / name)
    assert [item.task for item in items] == [task] * size
    assert unlost.items(write_lines(tmp_path / "again.jsonl", (item.to_record() for item in items))) == items
