"""Send the reference answer of every item through `unlost grade`, and count those that score in full.

python benchmarks/references.py [--data ../shared/data] [--size 100]
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import unlost
from unlost.tasks.actions import Actions

# The paper's code items hold no solutions, and HumanEval's file has none for this one.
MATRIX_SUM = """\
class Solution:
    def matrixSum(self, nums: List[List[int]]) -> int:
        return sum(map(max, zip(*map(sorted, nums))))
"""


def code_solutions(data):
    with gzip.open(data / "benchmarks/HumanEval.jsonl.gz") as file:
        problems = list(map(json.loads, file))
    solutions = {
        f"sharded-{each['task_id']}": each["prompt"] + each["canonical_solution"] for each in problems
    }
    return solutions | {"sharded-livecodebench/2728": MATRIX_SUM}


def reference_replies(item, solutions):
    if item.task == "actions":
        return [Actions().reference_reply(item)]
    if item.task in ("code", "database"):
        return [f"```\n{solutions.get(item.id, item.answer)}\n```"]
    return item.answer if isinstance(item.answer, list) else [str(item.answer)]


def failures(dataset, size, solutions):
    """Print the count for each task, and return the ids of the items that fail."""
    items = unlost.items(dataset, limit=size)
    with tempfile.TemporaryDirectory() as scratch:
        replies = Path(scratch, "replies.jsonl")
        lines = [
            {"task_id": item.id, "reply": reply}
            for item in items
            for reply in reference_replies(item, solutions)
        ]
        replies.write_text("\n".join(map(json.dumps, lines)))
        command = [sys.executable, "-m", "unlost", "grade", dataset, replies, "--limit", str(size)]
        grades = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    scores = [json.loads(grade)["score"] for grade in grades]
    failed = {line["task_id"] for line, score in zip(lines, scores, strict=True) if score != 1}
    passed = Counter(item.task for item in items if item.id not in failed)
    for task, number in Counter(item.task for item in items).items():
        print(f"{Path(dataset).name:24}{task:12}{passed[task]:4} of {number}")
    return sorted(failed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--size", type=int, default=100, help="the most items of each task")
    options = parser.parse_args()
    papers = [options.data / "sharded" / name for name in ("paper_sample.json", "paper_translation.json")]
    solutions = code_solutions(options.data)
    failed = [
        name
        for each in (*papers, "starter", "starter:hard")
        for name in failures(each, options.size, solutions)
    ]
    sys.exit(f"these fail: {', '.join(failed)}" if failed else 0)
