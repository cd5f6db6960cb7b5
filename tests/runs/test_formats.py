"""What a release stored opens, whole, in every later one. Never rewrite a file in formats/: add another."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

import unlost
from unlost.runs.store import FORMAT

FORMATS = Path(__file__).with_name("formats")


@pytest.mark.parametrize("format", range(1, FORMAT + 1))
def test_a_stored_run_opens_whole(format, tmp_path):
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as database:
        database.executescript((FORMATS / f"{format}.sql").read_text("utf-8"))
        bodies = [
            json.loads(body) for (body,) in database.execute("SELECT body FROM transcripts ORDER BY id")
        ]
        means = dict(database.execute("SELECT setting, 100 * avg(final) FROM conversations GROUP BY setting"))
    results = unlost.load(tmp_path)
    assert results.complete
    assert {cell.setting: cell.performance for cell in results.cells} == means
    assert json.loads(msgspec.json.encode(list(results.conversations()))) == bodies
    assert "the red crate holds" in unlost.render(results, format="html")

    comparison = unlost.compare(FORMATS / "1.baseline.json", results)
    assert {each.setting: each.before.value for each in comparison.differences} == means
