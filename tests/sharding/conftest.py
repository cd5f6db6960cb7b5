import json

import pytest
from support.sums import write_lines


@pytest.fixture
def crates(tmp_path):
    """Write single-turn items: so many that can be sharded, then any others."""

    def write(number, *others):
        items = [
            {
                "id": f"c{n}",
                "task": "math",
                "instruction": f"The red crate holds {100 + n}. The blue crate holds {200 + n}. "
                "How many pears?",
                "answer": 300 + 2 * n,
            }
            for n in range(number)
        ]
        return write_lines(tmp_path / "crates.jsonl", [*items, *others])

    return write


@pytest.fixture
def written(tmp_path):
    """The items in the output, by id."""

    def read():
        lines = (tmp_path / "crates.sharded.jsonl").read_text("utf-8").splitlines()
        return {item["id"]: item for item in map(json.loads, lines)}

    return read
