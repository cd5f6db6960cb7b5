"""The ways to tell an item. Each is a function from the turns so far to the next turn, or None."""

import re
from collections.abc import Awaitable, Callable, Sequence
from functools import lru_cache
from itertools import dropwhile, pairwise, takewhile
from random import Random

from msgspec import Struct
from msgspec.structs import replace

from unlost.chat import SYSTEM_ROLES, Message, Model
from unlost.errors import InputError
from unlost.item import MAX_SHARDS, Item
from unlost.simulation import harder, on_request, user
from unlost.simulation.conversation import Turn, told, turns_about
from unlost.tasks.base import Form, Task
from unlost.tasks.prompts import Prompts, bullets
from unlost.text import choices

PROMPTS = {
    "recap": "Let me put all of it in one place. Please answer again.\n\n{everything}",
    "snowball": "What I have said so far:\n{earlier}\n\nAnd now:\n{new}",
    "tool_result": "Received.",
    "confirm": "If you are waiting for my approval: yes, go ahead. I have nothing to add.",
    "switch": "Before I go on with that, I have a second request.\n\n{request}",
    "switch_back": "Back to my first request. {shard}",
    "second_system": "{first}\n\nThe user will also make a second request. For that one:\n\n{second}",
    **harder.PROMPTS,
}
_ASKS = re.compile(r"[?？]|\b(?:confirm(?:ation)?|approv(?:e|al)|let me know|say the word)\b", re.I)
_ASKS_PERMISSION = re.compile(
    r"\b(?:(?:shall|should|may) I|go ahead|proceed|you confirm)\b[^.!?\n]{0,200}\?"
    r"|\b(?:please confirm|(?:reply|say|type) (?:with )?\W{0,3}yes)\b",
    re.I,
)
_SIGN_OFF = re.compile(
    r"(?:let me know if [^.!?\n]{0,40})?"
    r"\b(?:anything else|any (?:\w+ )?questions|further (?:help|assistance))\b[^.!?,\n]{0,60}\??",
    re.I,
)
HISTORY = "history"
"""The one setting of an item that brings its own earlier messages."""

_PARAMETERS = {"shards": (2, MAX_SHARDS), "temperature": (0, 2), "user-temperature": (0, 2)}


class Scenario(Struct, frozen=True):
    """What the teller of an item knows, and the assistant never sees."""

    task: Task
    item: Item
    seed: int
    prompt: Prompts
    user_prompt: Prompts
    user: Model | None  # None is the scripted user
    second: Item | None = None  # what the user switches to


class Setting(Struct, frozen=True):
    base: str  # its name without parameters
    form: Form
    next: Callable[[Scenario, Sequence[Turn]], Awaitable[Turn | None]]
    extends: str | None = None  # it goes on from that setting's conversation, with the same seeds
    extra_turns: int = 0  # after the last shard
    shards: int | None = None  # the item is merged into at most so many
    temperature: float | None = None  # in place of the run's
    user_temperature: float | None = None
    harder: bool = False  # it tests whether a strategy does harm
    needs_number: bool = False  # it tells a fact with a wrong number
    scripts_replies: bool = False  # its turns hold messages in the assistant's voice
    switches: bool = False  # it tells a second item too

    def fits(self, item: Item, task: type[Task]) -> bool:
        """Whether a harder setting can tell this item. If not, the item is not played in it."""
        facts = item.shards[1:]
        return bool(facts) and not task.scripted and (not self.needs_number or harder.has_number(facts))

    def as_told(self, item: Item) -> Item:
        """The goal stays alone, and the facts are shared out in order, as evenly as they can be."""
        if self.shards is None or len(item.shards) <= self.shards:
            return item
        goal, *facts = item.shards
        cuts = [len(facts) * part // (self.shards - 1) for part in range(self.shards)]
        return replace(item, shards=(goal, *("\n".join(facts[start:end]) for start, end in pairwise(cuts))))


def _say(text: str, shards: Sequence[int] = ()) -> Turn:
    return Turn((Message("user", text),), tuple(shards))


async def _full(scenario: Scenario, turns: Sequence[Turn]) -> Turn | None:
    return None if turns else _say(scenario.task.full(scenario.item), range(len(scenario.item.shards)))


async def _history(scenario: Scenario, turns: Sequence[Turn]) -> Turn | None:
    earlier = dropwhile(_is_system, scenario.item.history)  # those join the system prompt
    return None if turns else Turn((*earlier, Message("user", scenario.task.full(scenario.item))))


def _is_system(message: Message) -> bool:
    return message.role in SYSTEM_ROLES


async def _concat(scenario: Scenario, turns: Sequence[Turn]) -> Turn | None:
    order = range(len(scenario.item.shards))
    return None if turns else _say(scenario.task.concat(scenario.item, order), order)


async def _shuffle_concat(scenario: Scenario, turns: Sequence[Turn]) -> Turn | None:
    order = _shuffled_order(scenario)
    return None if turns else _say(scenario.task.concat(scenario.item, order), order)


def _shuffled_order(scenario: Scenario) -> list[int]:
    facts = range(1, len(scenario.item.shards))
    return [0, *Random(scenario.seed).sample(facts, len(facts))]


async def _tell(scenario: Scenario, turns: Sequence[Turn], allowed: Sequence[int]) -> Turn | None:
    """One of these shards: the first, unless a model plays the user."""
    if not allowed:
        return None
    if scenario.user is None or scenario.task.scripted or not turns:
        return user.verbatim(scenario.task, scenario.item, allowed[0])
    return await user.rephrased(
        scenario.user, scenario.user_prompt, scenario.task, scenario.item, turns, allowed
    )


async def _sharded(scenario: Scenario, turns: Sequence[Turn]) -> Turn | None:
    known = set(told(turns))
    return await _tell(scenario, turns, [n for n in range(len(scenario.item.shards)) if n not in known])


async def _shuffled(scenario: Scenario, turns: Sequence[Turn]) -> Turn | None:
    done = len(told(turns))
    return await _tell(scenario, turns, _shuffled_order(scenario)[done : done + 1])


async def _switched(scenario: Scenario, turns: Sequence[Turn]) -> Turn | None:
    """Between two shards the user makes a second request, whole, and then comes back."""
    assert scenario.second
    own = turns_about(turns)
    if len(own) == len(turns) and len(told(own)) == Random(scenario.seed).randrange(
        1, len(scenario.item.shards)
    ):
        text = scenario.prompt("switch", request=scenario.task.full(scenario.second))
        return replace(_say(text), item=scenario.second.id)
    turn = await _sharded(scenario, own)
    if turn and turns and turns[-1].item:
        turn.said = turn.prompt[-1].text
        turn.prompt = (Message("user", scenario.prompt("switch_back", shard=turn.said)),)
    return turn


async def _recap(scenario: Scenario, turns: Sequence[Turn]) -> Turn | None:
    if turn := await _sharded(scenario, turns):
        return turn
    if not _telling(turns)[-1].shards:  # only the recap comes after the last shard
        return None
    return _say(
        scenario.prompt(
            "recap", everything=scenario.task.concat(scenario.item, range(len(scenario.item.shards)))
        )
    )


async def _snowball(scenario: Scenario, turns: Sequence[Turn]) -> Turn | None:
    turn = await _sharded(scenario, turns)
    if turn and turns:
        turn.said = turn.prompt[-1].text
        earlier = bullets(each.said or each.prompt[-1].text for each in turns)
        turn.prompt = (Message("user", scenario.prompt("snowball", earlier=earlier, new=turn.said)),)
    return turn


def _telling(turns: Sequence[Turn]) -> list[Turn]:
    return [turn for turn in turns if not turn.follows_up]


def _harder(name: str, script: harder.Script, *, numbers: bool = False, replies: bool = False) -> Setting:
    async def next_(scenario: Scenario, turns: Sequence[Turn]) -> Turn | None:
        shards = [scenario.task.shard(scenario.item, index) for index in range(len(scenario.item.shards))]
        whole = script(shards, Random(scenario.seed), scenario.prompt)
        done = len(_telling(turns))
        return whole[done] if done < len(whole) else None

    return Setting(name, "sharded", next_, harder=True, needs_number=numbers, scripts_replies=replies)


SETTINGS = {
    setting.base: setting
    for setting in (
        Setting("full", "full", _full),
        Setting("concat", "concat", _concat),
        Setting("shuffle-concat", "concat", _shuffle_concat),
        Setting("sharded", "sharded", _sharded),
        Setting("recap", "sharded", _recap, extends="sharded", extra_turns=1),
        Setting("snowball", "sharded", _snowball),
        Setting("shuffled", "sharded", _shuffled),
        Setting("switched", "sharded", _switched, switches=True),
        _harder("revised", harder.revised, numbers=True),
        _harder("referring", harder.referring, numbers=True, replies=True),
        _harder("distracted", harder.distracted),
        _harder("tool-fed", harder.tool_fed, replies=True),
        _harder("long", harder.long),
        Setting(HISTORY, "full", _history, harder=True, scripts_replies=True),
    )
}


@lru_cache(maxsize=1024)
def setting_named(name: str) -> Setting:
    """A name may carry parameters, as in `sharded:shards=3:temperature=0.5`."""
    base, *parameters = name.split(":")
    if base not in SETTINGS:
        raise InputError(f"unknown setting {base!r}; {choices(base, SETTINGS)}")
    setting = SETTINGS[base]
    for key, _, text in (parameter.partition("=") for parameter in parameters):
        if key not in _PARAMETERS:
            raise InputError(f"the setting {name!r} has an unknown parameter; {choices(key, _PARAMETERS)}")
        (low, high), whole = _PARAMETERS[key], key == "shards"
        if (
            not re.fullmatch(r"[0-9]{1,3}" + ("" if whole else r"(\.[0-9]+)?"), text)
            or not low <= float(text) <= high
        ):
            raise InputError(f"the setting {name!r} is wrong; give {key} a number from {low} to {high}")
        if setting.form != "sharded" and key != "temperature":
            raise InputError(f"the setting {name!r} is wrong; {base} has one turn, so leave out {key}")
        setting = replace(setting, **{key.replace("-", "_"): int(text) if whole else float(text)})
    return replace(setting, extends=":".join([setting.extends, *parameters])) if setting.extends else setting


def setting_rank(setting: str) -> int:
    """Sorts settings as they are listed above, and another harness's last."""
    base = setting.partition(":")[0]
    return list(SETTINGS).index(base) if base in SETTINGS else len(SETTINGS)


async def next_turn(
    setting: Setting, scenario: Scenario, turns: Sequence[Turn], ends: Callable[[Turn], bool]
) -> Turn | None:
    """The answer to the assistant's question, if the user has one. Else what the setting tells next."""
    if not turns:
        return await setting.next(scenario, turns)
    last = turns[-1]
    item = scenario.second if scenario.second and last.item else scenario.item
    if item.on_request and not last.aside:
        facts = await on_request.answer(
            item, turns_about(turns, last.item), scenario.user, scenario.user_prompt
        )
        if facts:
            return replace(on_request.turn_for(item, facts), item=last.item)
    if ends(last):
        return None
    # Before a recap too, so that it is the same whether or not it goes on from a stored conversation.
    if item.confirmations and (last.item or len(told(turns)) == len(item.shards)):
        spent = sum(turn.confirms for turn in takewhile(lambda turn: turn.follows_up, reversed(turns)))
        if spent < item.confirmations and _waits(last, watched=scenario.task.watches(item)):
            return replace(_say(scenario.prompt("confirm")), confirms=True, item=last.item)
    return await setting.next(scenario, turns)


def _waits(turn: Turn, *, watched: bool) -> bool:
    """Whether the reply waits for a yes. Its grade is never looked at."""
    text = _SIGN_OFF.sub("", turn.reply.text if turn.reply else "")
    # An answer in words stands unless it asks permission, or "You're welcome" would take its place.
    unanswered = watched or turn.kind != "answer_attempt"
    return bool(_ASKS_PERMISSION.search(text) or (unanswered and _ASKS.search(text)))


def is_last(setting: Setting, item: Item, turns: Sequence[Turn]) -> bool:
    """Whether these turns have told all that the setting tells."""
    turns = _telling(turns)
    complete = len(told(turns)) == min(len(item.shards), setting.shards or MAX_SHARDS)
    return complete and not (setting.extra_turns and turns[-1].shards)


def system_prompt(setting: Setting, scenario: Scenario) -> str:
    first = system_of(scenario.task, scenario.item, setting.form)
    second = system_of(scenario.task, scenario.second, setting.form) if scenario.second else ""
    return (
        first
        if second in ("", first)
        else scenario.prompt("second_system", first=first, second=second).strip()
    )


def system_of(task: Task, item: Item, form: Form) -> str:
    own = (message.text for message in takewhile(_is_system, item.history))
    return "\n\n".join(filter(None, (task.system(item, form), item.system, *own)))
