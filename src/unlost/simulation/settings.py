"""The ways to tell an item. Each is a function from the turns so far to the next turn, or None."""

from collections.abc import Awaitable, Callable, Sequence
from random import Random

from msgspec import Struct

from unlost.chat import Message, Model
from unlost.item import Item
from unlost.simulation import user
from unlost.simulation.conversation import Turn, told
from unlost.tasks.base import Form, Task
from unlost.tasks.prompts import Prompts, bullets

PROMPTS = {
    "recap": "Let me put all of it in one place. Please answer again.\n\n{everything}",
    "snowball": "What I have said so far:\n{earlier}\n\nAnd now:\n{new}",
    "tool_result": "Received.",
}


class Scene(Struct, frozen=True):
    """What the teller of an item knows, and the assistant never sees."""

    task: Task
    item: Item
    seed: int
    prompt: Prompts
    user_prompt: Prompts
    user: Model | None  # None is the scripted user


class Setting(Struct, frozen=True):
    form: Form
    next: Callable[[Scene, Sequence[Turn]], Awaitable[Turn | None]]
    extends: str | None = None  # it goes on from that setting's conversation, with the same seeds
    extra_turns: int = 0  # after the last shard


def _say(text: str, shards: Sequence[int] = ()) -> Turn:
    return Turn((Message("user", text),), tuple(shards))


async def _full(scene: Scene, turns: Sequence[Turn]) -> Turn | None:
    return None if turns else _say(scene.task.full(scene.item), range(len(scene.item.shards)))


async def _concat(scene: Scene, turns: Sequence[Turn]) -> Turn | None:
    order = range(len(scene.item.shards))
    return None if turns else _say(scene.task.concat(scene.item, order), order)


async def _shuffle_concat(scene: Scene, turns: Sequence[Turn]) -> Turn | None:
    facts = range(1, len(scene.item.shards))
    order = [0, *Random(scene.seed).sample(facts, len(facts))]
    return None if turns else _say(scene.task.concat(scene.item, order), order)


async def _sharded(scene: Scene, turns: Sequence[Turn]) -> Turn | None:
    done = len(told(turns))
    if done == len(scene.item.shards):
        return None
    if scene.user is None or scene.task.scripted or not turns:
        return user.verbatim(scene.task, scene.item, done)
    return await user.rephrased(scene.user, scene.user_prompt, scene.task, scene.item, turns)


async def _recap(scene: Scene, turns: Sequence[Turn]) -> Turn | None:
    if turn := await _sharded(scene, turns):
        return turn
    if not turns[-1].shards:  # only the recap comes after the last shard
        return None
    return _say(
        scene.prompt("recap", everything=scene.task.concat(scene.item, range(len(scene.item.shards))))
    )


async def _snowball(scene: Scene, turns: Sequence[Turn]) -> Turn | None:
    turn = await _sharded(scene, turns)
    if turn and turns:
        turn.said = turn.prompt[-1].text
        earlier = bullets(each.said or each.prompt[-1].text for each in turns)
        turn.prompt = (Message("user", scene.prompt("snowball", earlier=earlier, new=turn.said)),)
    return turn


SETTINGS = {
    "full": Setting("full", _full),
    "concat": Setting("concat", _concat),
    "shuffle-concat": Setting("concat", _shuffle_concat),
    "sharded": Setting("sharded", _sharded),
    "recap": Setting("sharded", _recap, extends="sharded", extra_turns=1),
    "snowball": Setting("sharded", _snowball),
}


def is_last(setting: Setting, item: Item, turns: Sequence[Turn]) -> bool:
    """Whether the newest of these turns is the one that ends the conversation."""
    complete = len(told(turns)) == len(item.shards)
    return complete and not (setting.extra_turns and turns[-1].shards)


def system_prompt(setting: Setting, task: Task, item: Item) -> str:
    return "\n\n".join(filter(None, (task.system(item, setting.form), item.system)))
