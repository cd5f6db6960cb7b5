"""The conversations that the turn model learns from. Each turn has the set of moves that it may be.

The public sets and their authors are listed in docs/strategies.md. Five more are never read here, so that
`benchmarks/rewrites.py` can test on them.
"""

import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from unlost.chat import Message
from unlost.strategies.history import Exchange, History
from unlost.strategies.turns.questions import sentences_of
from unlost.strategies.turns.replies import form_of

REPLACES, ADDS, REACTS, NEW = ({move} for move in ("replaces", "adds", "reacts", "new"))
NO_GUESS = ADDS | REACTS | NEW

# The paper's items come without replies, and the model reads little of a reply but its form.
ATTEMPTS = {
    "code": ["```python\ndef solution(values):\n    return values\n```"] * 3 + ["I need more details."],
    "database": ["```sql\nSELECT * FROM t\n```"] * 5 + ["I need more details."],
}


class Conversation(NamedTuple):
    source: str
    group: str  # conversations of one group are never split between training and testing
    exchanges: list[Exchange]
    moves: list[set[str] | None]  # one for each exchange


def is_for_training(item: str) -> bool:
    """The paper's items are split in two by their ids."""
    return zlib.crc32(item.encode()) % 2 == 0


def conversations(data: Path) -> Iterator[Conversation]:
    yield from own_examples()
    yield from _paper_items(data / "sharded/paper_sample.json")
    for name, label in LABELLERS.items():
        for record in _records(data / f"dialogues/{name}.jsonl"):
            group = record["id"]
            if name.startswith("rephrased") and not is_for_training(group := _item_of(record)):
                continue
            exchanges = History.of(tuple(map(Message.from_dict, record["messages"]))).exchanges
            given = record.get("turns") or [None] * len(exchanges)
            moves = [label(record, index, each) if index else None for index, each in enumerate(given)]
            yield Conversation(name, group, exchanges, moves)


def sentences(data: Path) -> Iterator[tuple[str, str]]:
    """Sentences of replies by others, each after its label."""
    for record in _records(data / "dialogues/sgd-text.jsonl"):
        for reply, acts in zip(_replies(record), record["reply_acts"], strict=False):
            if len(sentences_of(reply)) == 1:
                yield "needs" if acts == ["REQUEST"] else "says", reply
    for record in _records(data / "dialogues/rephrased-gpt4omini.jsonl"):
        if "BFCL" in record["id"] and is_for_training(_item_of(record)):
            pleas = [reply for reply in _replies(record) if form_of(reply) == "lacks"]
            yield from (("needs", each) for reply in pleas for each in sentences_of(reply))


def _replies(record: dict) -> list[str]:
    return [message["content"] for message in record["messages"] if message["role"] == "assistant"]


def _item_of(record: dict) -> str:
    return "/".join(record["id"].split("/")[1:3])


def own_examples() -> Iterator[Conversation]:
    for path in sorted(Path(__file__).with_name("examples").glob("*.jsonl")):
        yield from _own(path)


def held_out() -> Iterator[Conversation]:
    """Never trained on. Do not read them to fix a fault, or they stop being a test."""
    return _own(Path(__file__).with_name("held_out.jsonl"))


def _own(path: Path) -> Iterator[Conversation]:
    """Model-written and model-labelled."""
    for number, record in enumerate(_records(path)):
        (first,), *later = record["turns"]
        exchanges = exchanges_of([first, *(turn[1] for turn in later)], [turn[0] for turn in later])
        moves = [None, *({turn[2]} for turn in later)]
        yield Conversation(f"own-{path.stem}", f"{path.stem}/{number}", exchanges, moves)


def _paper_items(path: Path) -> Iterator[Conversation]:
    for item in json.loads(path.read_text("utf-8")):
        if item["task"] in ATTEMPTS:
            said = [shard["shard"] for shard in item["shards"]]
            replies = Random(item["task_id"]).choices(ATTEMPTS[item["task"]], k=len(said) - 1)
            moves = [None, *[REPLACES] * len(replies)]
            yield Conversation(f"paper-{item['task']}", item["task_id"], exchanges_of(said, replies), moves)


def exchanges_of(said: list[str], replies: list[str]) -> list[Exchange]:
    answers = [*((Message("assistant", reply),) for reply in replies), ()]
    return [Exchange(Message("user", text), then) for text, then in zip(said, answers, strict=True)]


def _records(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def _booking(record: dict, index: int, label: str | None) -> set[str]:
    if label:
        return {"needs": REACTS, "separate": NEW}[label]
    answers = record["user_acts"][index] == ["INFORM"] and record["reply_acts"][index - 1] == ["REQUEST"]
    return ADDS if answers else NO_GUESS if "INFORM" in record["user_acts"][index] else REACTS | NEW


def _chat(record: dict, index: int, label: str | None) -> set[str]:
    if label:
        return {"needs": REACTS, "separate": NEW}[label]
    return ADDS | REACTS if record["task"] in ("IC", "PI") else REACTS | NEW


LABELLERS = {
    "rephrased-gpt4omini": lambda *_: REPLACES,
    "sgd-text": _booking,
    "mtbench101": _chat,
    "mtbench": lambda *_: REACTS | NEW,
    "sparc": lambda record, index, label: REACTS | NEW if label else None,
    "in3": lambda *_: ADDS,
    "taskmaster4": lambda *_: NO_GUESS,
}
