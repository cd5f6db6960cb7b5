"""A tiny math dataset, and scripted models that answer it."""

import json
import re

from support.server import said_by


def sum_item(number, **changes):
    first, second = 100 + number, 1000 + 7 * number
    return {
        "id": f"sum-{number}",
        "task": "math",
        "instruction": f"Two crates hold {first} and {second} pears. How many pears are there?",
        "shards": [
            "how many pears are there?",
            f"the red crate holds {first}",
            f"the blue crate holds {second}",
        ],
        "answer": first + second,
        **changes,
    }


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def numbers_told(body):
    return sorted({int(number) for text in said_by("user", body) for number in re.findall(r"\d{3,}", text)})


def adder(body):
    """Asks while it knows no number, then answers with the sum so far: right only once it has both."""
    numbers = numbers_told(body)
    return f"The answer is {sum(numbers)}." if numbers else "How many are in each crate?"


def forgetful(body):
    """Right in one message, and lost over several."""
    return adder({"messages": body["messages"][-1:]})


def erratic(body):
    """Right or wrong by the request's seed, so that two runs agree only if their requests do."""
    return adder(body) if body["seed"] % 3 else "The answer is 1."
