"""What `consolidate` does to conversations that other people wrote. Only a `helper` needs a model."""

import argparse
import asyncio
import json
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from unlost import Message, Model, Reply, Request
from unlost.models.pool import Pool
from unlost.models.provider import ModelOptions
from unlost.strategies.cache import Cached, MemoryCache
from unlost.strategies.chain import Chain

HELD_OUT = ["mteval-classify", "mtrag", "sgd-tools", "oasst", "tau-airline", "rephrased-gpt4omini"]
TRAINED_ON = ["sgd-text", "mtbench101", "sparc"]
# Model-written and model-labelled. Do not read them to fix a fault, or they stop being a test.
OWN = Path(__file__).with_name("chats")
ROLES = ("user", "assistant")


class Recorder:
    sent: tuple[Message, ...] = ()

    async def complete(self, request: Request) -> Reply:
        self.sent = request.messages
        return Reply(Message("assistant", ""))


def requests_in(record: dict) -> Iterator[tuple[tuple[Message, ...], str | None]]:
    """The conversation up to each of the user's later turns, with that turn's label."""
    messages = tuple(map(Message.from_dict, record["messages"]))
    ends = [index + 1 for index, message in enumerate(messages) if message.role == "user"]
    labelled = list(zip(ends, record.get("turns") or [None] * len(ends), strict=True))[1:]
    for end, label in labelled[-1:] if record.get("last_only") or "shard_ids" in record else labelled:
        yield messages[:end], label


def chats_in(record: dict) -> list[dict]:
    """A record may be a chat that ends on a draft, with several next turns to try."""
    if "chat" not in record:
        return [record]
    earlier = [{"role": role, "content": text} for role, text in zip(cycle(ROLES), record["chat"])]
    unlabelled = [None] * (len(earlier) // 2)
    return [
        {
            "messages": [*earlier, {"role": "user", "content": text}],
            "turns": [*unlabelled, label],
            "last_only": True,
        }
        for kind, label in (("leans", "needs"), ("alone", "adds"))
        for text in record[kind]
    ]


def is_held_out(record: dict) -> bool:
    """Half of the paper's items are for training (scripts/turns/sources.py), and a quarter for rules."""
    return "shard_ids" not in record or zlib.crc32("/".join(record["id"].split("/")[1:3]).encode()) % 4 == 3


async def measure(path: Path, model: Model, recorder: Recorder) -> str:
    hits, totals = Counter[str](), Counter[str]()
    with path.open(encoding="utf-8") as lines:
        records = [chat for line in lines for chat in chats_in(json.loads(line)) if is_held_out(chat)]
    for messages, label in (each for record in records for each in requests_in(record)):
        await model.complete(Request(messages))
        sent, said = recorder.sent, [m.text.strip() for m in messages if m.role == "user"]
        lost_reply = messages[-2].role == "assistant" and sent[-2:-1] != messages[-2:-1]
        if label == "adds":
            figures = {
                "whole request last": all(text in sent[-1].text for text in said),
                "free of early replies": not any(m.role == "assistant" for m in sent),
            }
        elif label == "separate":  # restating counts too, though it deletes nothing
            figures = {"separate requests merged": sent[-1] != messages[-1]}
        elif label == "acted":
            figures = {"changed after an action or a refusal": sent != messages}
        elif label == "needs":
            figures = {"needed replies dropped": lost_reply}
        else:
            figures = {"unlabelled: reply dropped": lost_reply, "unlabelled: changed": sent != messages}
        hits.update(name for name, happened in figures.items() if happened)
        totals.update(list(figures))
    return "; ".join(f"{name} {hits[name]}/{n} = {hits[name] / n:.1%}" for name, n in sorted(totals.items()))


async def play(sets: list[tuple[str, Path]], strategy: str) -> None:
    recorder, helpers = Recorder(), Pool([], ModelOptions())
    model = Cached(Chain(strategy).apply(recorder, helpers.add), MemoryCache())
    await helpers.open()
    try:
        for side, path in sets:
            print(f"{side} {path.stem}:", await measure(path, model, recorder), flush=True)
    finally:
        await helpers.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dialogues", type=Path, help="The folder of dialogues.")
    parser.add_argument("--strategy", default="consolidate")
    parser.add_argument("--only", nargs="+", metavar="SET", help="The names of some sets, such as oasst.")
    args = parser.parse_args()
    sets = [
        *[("held out,", args.dialogues / f"{name}.jsonl") for name in HELD_OUT],
        *[("trained on,", args.dialogues / f"{name}.jsonl") for name in TRAINED_ON],
        *[("held out, model-written", path) for path in sorted(OWN.glob("*.jsonl"))],
    ]
    if unknown := set(args.only or ()) - {path.stem for _, path in sets}:
        parser.error(f"there is no set named {min(unknown)}")
    asyncio.run(play([each for each in sets if not args.only or each[1].stem in args.only], args.strategy))


if __name__ == "__main__":
    main()
