"""The record of a conversation. Its JSON form is what a run stores."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from unlost.chat import Call, Message, ToolCall
from unlost.tasks.kinds import Kind

Status = Literal[
    "done",
    "overflow",  # it outgrew the model's context: scored, with a final score of 0
    "crash",  # the user's agent raised: scored the same way, or crashing would raise the score
    "error",  # the infrastructure failed: kept out of the scores, and played again on resume
]


class Key(NamedTuple):
    """What makes a conversation one of a kind within a run."""

    model: str
    strategy: str
    item: str
    setting: str
    repeat: int


class Turn(Struct, omit_defaults=True):
    """What the assistant was told, what it replied, and what was made of that."""

    prompt: tuple[Message, ...]
    shards: tuple[int, ...] = ()  # the indexes of the shards told for the first time
    said: str | None = None  # the user's new words, where the prompt holds more than those
    fallback: bool = False  # the model playing the user failed twice, so the shard went verbatim
    reply: Message | None = None  # None where the call failed
    reasoning: str | None = None
    truncated: bool = False
    actions: tuple[ToolCall, ...] = ()
    kind: Kind | None = None
    answer: str | None = None
    score: float | None = None  # None where nothing was graded
    grade_note: str = ""
    calls: list[Call] = []


class Conversation(Struct, omit_defaults=True):
    key: Key
    task: str
    system: str = ""
    turns: list[Turn] = []
    status: Status = "done"
    error: str | None = None
    best: float | None = None
    final: float | None = None  # None after an error, or where the protocol stops at a correct answer
    inherited: int = 0  # the turns that a recap took over from the sharded conversation, and did not pay for
    seconds: float = 0.0
    notes: tuple[str, ...] = ()

    @property
    def calls(self) -> list[Call]:
        return [call for turn in self.turns[self.inherited :] for call in turn.calls]


def told(turns: Sequence[Turn]) -> list[int]:
    """The indexes of the shards told so far, in the order of telling."""
    return [index for turn in turns for index in turn.shards]
