"""How often the rules judge and the graders agree with the labels in public logs of real replies.

    python benchmarks/rules_agreement.py [--task math] [--show]

The logs' kinds and answers are model-labelled (GPT-4o-mini) and their scores come from the paper's grader,
so a disagreement is not always our mistake. `--show` prints each one, to be read.
"""

import argparse
import asyncio
import json
import re
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from unlost.chat import Message
from unlost.item import Item
from unlost.tasks import Task, load_task
from unlost.tasks.kinds import Verdict
from unlost.text import one_line, split_reasoning

Record = dict[str, Any]
ATTEMPT = "answer_attempt"


@dataclass(frozen=True)
class Outcome:
    logged: Record
    verdict: Verdict
    passed: bool
    cause: str | None  # why our score differs from the logged one
    seconds: float


def lines(path: Path) -> list[Record]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def logged_replies(folder: Path) -> Iterator[Record]:
    """The replies of the conversation logs, in the form of the files in replies/."""
    for conversation in chain.from_iterable(map(lines, sorted(folder.glob("*.jsonl")))):
        replies: list[Record] = []
        for entry in conversation["trace"]:
            content = entry["content"]
            if entry["role"] == "assistant":
                labels = dict.fromkeys(("logged_kind", "logged_answer", "logged_score"))
                replies.append({"task_id": conversation["task_id"], "reply": content, **labels})
            elif entry["role"] == "log" and content["type"] == "system-verification":
                replies[-1]["logged_kind"] = content["response"]["response_type"]
            elif entry["role"] == "log" and content["type"] == "answer-evaluation":
                score = content.get("score")
                replies[-1]["logged_answer"] = content.get("exact_answer")
                replies[-1]["logged_score"] = content.get("is_correct") if score is None else score
        # A single turn is graded without being given a kind.
        yield from (reply for reply in replies if reply["logged_kind"] or reply["logged_answer"])


async def assess(task: Task, item: Item, logged: Record) -> Outcome:
    reply = Message("assistant", split_reasoning(logged["reply"] or "")[0])
    started = time.thread_time()
    verdict = task.judge(item, reply)
    passed = verdict.answer is not None and (await task.grade(item, verdict.answer, None)).score == 1
    seconds = time.thread_time() - started
    cause = None
    if logged["logged_answer"] and passed != bool(logged["logged_score"]):
        if ((await task.grade(item, logged["logged_answer"], None)).score == 1) == passed:
            cause = "the graders differ on the logged answer"
        else:
            cause = (
                "another answer was taken from the reply" if verdict.answer else "the rules see no attempt"
            )
        cause = f"logged {'fail' if passed else 'pass'}: {cause}"
    return Outcome(logged, verdict, passed, cause, seconds)


def share(agreements: list[bool]) -> str:
    return (
        f"{sum(agreements)}/{len(agreements)} ({statistics.mean(agreements):.1%})" if agreements else "none"
    )


def report(title: str, outcomes: list[Outcome], show: bool) -> None:
    answered = [o for o in outcomes if o.logged["logged_answer"]]
    labelled = [o for o in outcomes if o.logged["logged_kind"]]
    kinds = [(o.logged["logged_kind"] == ATTEMPT, o.verdict.kind == ATTEMPT) for o in labelled]
    micros = sorted(o.seconds * 1e6 for o in outcomes)
    print(f"\n{title}: {len(outcomes)} replies")
    print("  logged passes        ", share([o.passed for o in answered if o.logged["logged_score"]]))
    print("  logged fails         ", share([not o.passed for o in answered if not o.logged["logged_score"]]))
    print("  attempt or not       ", share([logged == ours for logged, ours in kinds]))
    print("    logged attempts    ", share([ours for logged, ours in kinds if logged]))
    print("    logged non-attempts", share([not ours for logged, ours in kinds if not logged]))
    print("      that we pass     ", sum(o.passed for o in labelled if o.logged["logged_kind"] != ATTEMPT))
    print(f"  judge and grade (CPU) median {statistics.median(micros):.0f} us,", end=" ")
    print(f"99th percentile {micros[len(micros) * 99 // 100]:.0f} us")
    for cause, count in Counter(o.cause for o in outcomes if o.cause).most_common():
        print(f"  {count:4} {cause}")
        for o in outcomes:
            if show and o.cause == cause:
                print(
                    f"    {o.logged['task_id']}: log {o.logged['logged_answer']!r}, ours {o.verdict.answer!r}"
                )
                print(f"      ...{one_line(o.logged['reply'] or '')[-400:]}")


async def measure(name: str, data: Path, show: bool) -> None:
    task = load_task(name)
    records = json.loads((data / "sharded/paper_sample.json").read_text(encoding="utf-8"))
    items = {record["task_id"]: task.read(record) for record in records if record["task"] == name}
    replies = lines(data / f"replies/{name}.jsonl")
    seen = {(reply["task_id"], reply["reply"]) for reply in replies}
    further = [
        reply
        for reply in logged_replies(data / "logs")
        if reply["task_id"] in items and (reply["task_id"], reply["reply"]) not in seen
    ]
    outcomes = [await assess(task, items[reply["task_id"]], reply) for reply in replies]
    report(f"{name}, replies/", outcomes, show)
    for half, ids in (("first", sorted(items)[::2]), ("second", sorted(items)[1::2])):
        report(
            f"{name}, {half} half of the items", [o for o in outcomes if o.logged["task_id"] in ids], False
        )
    if further:
        outcomes = [await assess(task, items[reply["task_id"]], reply) for reply in further]
        report(f"{name}, other replies in logs/", outcomes, show)


async def worked_solutions(data: Path, show: bool) -> None:
    """People's own GSM8K solutions, without the line that marks the answer: terse, and by no model."""
    task, found = load_task("math"), []
    for number, record in enumerate(lines(data / "benchmarks/gsm8k.jsonl")):
        *facts, goal = re.split(r"(?<=[.?])\s+", record["question"].strip())
        item = task.read({**record, "id": number, "task": "math", "shards": [goal, *facts]})
        solution = re.sub(r"<<.*?>>", "", record["answer"].partition("####")[0])
        answer = task.find_answer(item, solution)
        found.append(answer is not None and (await task.grade(item, answer, None)).score == 1)
        if show and not found[-1]:
            print(f"  wanted {item.answer}, ours {answer}: ...{one_line(solution)[-200:]}")
    print("\nmath, worked GSM8K solutions:", share(found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--task", action="append", choices=("math", "actions"))
    parser.add_argument("--show", action="store_true", help="print every disagreement on a score")
    options = parser.parse_args()
    if not (options.data / "replies").is_dir():
        parser.error(f"{options.data} has no replies/ folder; name the public data with --data")
    for name in options.task or ("math", "actions"):
        asyncio.run(measure(name, options.data, options.show))
        if name == "math":
            asyncio.run(worked_solutions(options.data, options.show))


if __name__ == "__main__":
    main()
