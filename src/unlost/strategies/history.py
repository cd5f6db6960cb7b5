"""A conversation as units that move whole: what comes before the user speaks, then exchanges."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from unlost.chat import SYSTEM_ROLES, Message

Messages = tuple[Message, ...]

# Thoughts belong to the words that they led to, and go where those go.
_WORDS = frozenset(("text", "refusal", "thinking", "redacted_thinking", "reasoning"))


class Exchange(Struct, frozen=True):
    """A user's message and all that follows it. A tool call and its results are always in the same one."""

    said: Message
    then: Messages = ()

    @property
    def messages(self) -> Messages:
        return (self.said, *self.then)

    @property
    def answer(self) -> str:
        """The assistant's words."""
        return "\n".join([message.text for message in self.then if message.role == "assistant"])

    @property
    def is_refused(self) -> bool:
        """In a field or a part of its own, which `answer` does not hold."""
        return any(message.extra.get("refusal") or "refusal" in _part_types(message) for message in self.then)

    @property
    def pinned(self) -> Messages:
        """What follows, less the assistant's mere words: tool calls, results, images, system messages."""
        return tuple([message for message in self.then if not is_mere_words(message)])


class History(NamedTuple):
    opening: Messages  # the system prompt, a greeting
    exchanges: list[Exchange]

    @classmethod
    def of(cls, messages: Messages) -> "History":
        starts = [index for index, message in enumerate(messages) if message.role == "user"]
        ends = [*starts[1:], len(messages)]
        exchanges = [Exchange(messages[a], messages[a + 1 : b]) for a, b in zip(starts, ends, strict=False)]
        return cls(messages[: starts[0]] if starts else messages, exchanges)

    @property
    def rules(self) -> str:
        """The words of the opening, in lower case."""
        return "\n".join([message.text for message in self.opening]).lower()

    @property
    def is_first_turn(self) -> bool:
        """Whether the user has yet to speak after a reply."""
        return not any(message.role == "assistant" for each in self.exchanges[:-1] for message in each.then)


def flatten(exchanges: Iterable[Exchange]) -> Messages:
    return tuple([message for exchange in exchanges for message in exchange.messages])


def listed_parts(message: Message) -> Sequence[dict[str, Any]]:
    """There are none if its content is a string."""
    return message.content if isinstance(message.content, list) else ()


def is_mere_words(message: Message) -> bool:
    """Whether this is a reply that did nothing and shows nothing."""
    if message.role != "assistant" or message.tool_calls or "function_call" in message.extra:
        return False
    return all(kind in _WORDS for kind in _part_types(message))


def is_plain(message: Message) -> bool:
    """Whether `text` is all of its content."""
    return all(part.get("type") == "text" and len(part) == 2 for part in listed_parts(message))


def has_media(message: Message) -> bool:
    return any(kind != "text" for kind in _part_types(message))


def with_text(message: Message, *, before: str = "", after: str = "") -> Message:
    """The message with more words around it. Its images and other fields stay."""
    if isinstance(message.content, list):
        return replace(message, content=[*_text_parts(before), *message.content, *_text_parts(after)])
    return replace(message, content=before + message.text + after)


def reminded(said: Message, earlier: Sequence[str]) -> Message:
    """The user's message, after a list of the user's own earlier words."""
    if not earlier:
        return said
    return with_text(said, before="\n- ".join(("What I have said so far:", *earlier)) + "\n\nAnd now:\n")


def with_instructions(messages: Messages, text: str) -> Messages:
    """Add to the system prompt. Only words of the operator's own may go there."""
    if messages and messages[0].role in SYSTEM_ROLES:
        return (with_text(messages[0], after=f"\n\n{text}"), *messages[1:])
    return (Message("system", text), *messages)


def joined(said: Sequence[Message], text: str | None = None) -> Messages:
    """The user's messages as one, which says `text` in their place if they are plain.

    They stay apart if their other fields disagree, as two speakers' names do.
    """
    extra = {key: value for message in said for key, value in message.extra.items()}
    if any(extra[key] != value for message in said for key, value in message.extra.items()):
        return tuple(said)
    if len(said) == 1 and text in (None, said[0].text):
        return tuple(said)
    if all(map(is_plain, said)):
        return (Message("user", text or "\n\n".join([message.text for message in said]), extra=extra),)
    parts: list[dict[str, Any]] = []
    # A prompt cache matches whole blocks, and the client moves its mark on each turn, so none may change.
    cached = any(map(_has_cache_mark, said))
    for message in said:
        own = message.content if isinstance(message.content, list) else _text_parts(message.text)
        if (
            parts and own and not cached and own[0].get("type") == "text"
        ):  # some servers run text parts together
            own = [{**own[0], "text": f"\n\n{own[0].get('text') or ''}"}, *own[1:]]
        parts += own
    return (Message("user", parts, extra=extra),)


def followed_by(messages: Messages, question: str) -> Messages:
    """The conversation, then a question about it. Many templates refuse two user messages in a row."""
    if messages and messages[-1].role == "user":
        return (*messages[:-1], with_text(messages[-1], after=f"\n\n{question}"))
    return (*messages, Message("user", question))


def _part_types(message: Message) -> list[object]:
    return [part.get("type") for part in listed_parts(message)]


def _has_cache_mark(message: Message) -> bool:
    parts = listed_parts(message)
    return any(part.get("cache_control") or part.get("prompt_cache_breakpoint") for part in parts)


def _text_parts(text: str) -> list[dict[str, Any]]:
    return [{"type": "text", "text": text}] if text.strip() else []
