"""Runs to look at, and a way to read a page without a browser."""

import re
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from html import unescape

from unlost.chat import Message, ToolCall
from unlost.item import Item
from unlost.runs.writer import Writer
from unlost.simulation.conversation import Conversation, Key, Signs, Turn

HOSTILE = (
    """"'></style></title></svg><script>document.title='run'</script><img src=x onerror=alert(1)>"""
    "{{ 7*7 }} &lt;b&gt; %s ```<i>``` [1, 2]"
)
FAIR = {"protocol": "fair", "user": "scripted", "judge": "rules"}


def played(item="a", setting="sharded", score=0.0, *, repeat=0, model="m", task="math", flags=(), **changes):
    """A conversation with this score: of three turns if it is sharded, and else of one."""
    scores = [None, 0.0, score] if setting.startswith("sharded") else [score]
    turns = [
        Turn((Message("user", f"fact {n}"),), (n,), reply=Message("assistant", f"reply {n}"), score=each)
        for n, each in enumerate(scores)
    ]
    signs = Signs(turns=len(turns), flags=flags, wrong_turn=2 if len(turns) > 1 else None)
    fields = {"turns": turns, "best": score, "final": score, "signs": signs} | changes
    return Conversation(Key(model, "none", item, setting, repeat), task, **fields)


def hostile_conversations(text=HOSTILE):
    """This text wherever a user or a model can put some."""
    call = ToolCall("1", text, text)
    turn = Turn(
        (Message("tool", text), Message(text, text), Message("user", text)),
        (0,),
        reply=Message("assistant", text, (call,)),
        reasoning=text,
        actions=(call,),
        answer=text,
        score=0.0,
        grade_note=text,
    )
    signs = Signs(9, [50, 90], 2, 1, [1], [2], [], 1, True, [text], [text], ("premature",))
    shared = {"task": HOSTILE, "system": text, "notes": (text,), "turns": [turn, turn], "signs": signs}
    return [
        played(HOSTILE, setting, score, model=model, **shared)
        for model in (HOSTILE, "plain")
        for setting, score in (("sharded", 0.0), ("full", 1.0), (HOSTILE, 0.0))
    ]


def write_run(folder, conversations, method=FAIR, answer="42"):
    items = {
        each.key.item: Item(each.key.item, each.task, "all", ("x", "y", "z"), answer)
        for each in conversations
    }
    planned = Counter((*each.key[:2], each.task, each.key.setting) for each in conversations)
    with Writer.open(folder) as writer:
        writer.save_plan({"config": {}, "method": method}, items.values(), planned)
        for conversation in conversations:
            writer.save(conversation, ())
    return folder


def hostile_run(folder):
    method = {"protocol": "imported", "user": HOSTILE, "judge": HOSTILE}
    return write_run(folder, hostile_conversations(), method, answer=HOSTILE)


def text_of(html):
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]*>", "", html, flags=re.S)).split())


@contextmanager
def viewing(folder, *options):
    """Run the real `unlost view`, and give its address."""
    command = [sys.executable, "-m", "unlost", "view", str(folder), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()
    assert process.returncode == 0
