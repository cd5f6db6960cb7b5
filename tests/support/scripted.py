"""A scripted Model in process, and short ways to write conversations, for the tests of strategies."""

import json
import re

from unlost import Context, Message, Reply, Request, with_strategy


def chat(*texts, system=None):
    """The user and the assistant in turn."""
    said = [Message(("user", "assistant")[n % 2], text) for n, text in enumerate(texts)]
    return (*([Message("system", system)] if system else []), *said)


def spoken(messages):
    return [(message.role, message.text) for message in messages]


def dutiful(request):
    """A helper's answer that keeps to its instructions."""
    [key, *_], prompt = request.schema["properties"], request.messages[-1].text
    if key == "entries":
        said = re.search(r"<message>\n(.*)\n</message>", request.messages[0].text, re.S)[1]
        return {"entries": [{"kind": "requirement", "text": said, "replaces": None}]}
    if key == "summary":  # it repeats what the tools said, as a real one would
        tools = [m.text[:20] for m in request.messages if m.role == "tool" and m.text.startswith("TOOL")]
        return {"summary": " ".join(["We talked.", *tools[:1]])}
    assert "JSON" in prompt
    return {"unmet": []} if key == "unmet" else {"ready": True, "question": ""}


class Scripted:
    """`answer` and `helper` take a request and return text, a JSON value or a Reply, or raise."""

    def __init__(self, answer=lambda request: "Done.", helper=dutiful):
        self.answer, self.helper = answer, helper
        self.asked, self.helped, self.events = [], [], []

    async def complete(self, request):
        own = request.context.role == "strategy"
        (self.helped if own else self.asked).append(request)
        result = (self.helper if own else self.answer)(request)
        if isinstance(result, Reply):
            return result
        return Reply(Message("assistant", result if isinstance(result, str) else json.dumps(result)), "stop")

    async def through(self, strategy, messages, *, cache=None, caller="", sink=None, **fields):
        context = Context(caller=caller, sink=sink, observer=self.events.append, cache=cache)
        return await with_strategy(self, strategy).complete(Request(messages, context=context, **fields))

    @property
    def sent(self):
        return spoken(self.asked[-1].messages)

    @property
    def did(self):
        return [event.did for event in self.events]


async def sent(*texts, strategy="consolidate", system=None):
    """What reaches the model, less the system prompt."""
    model = Scripted()
    await model.through(strategy, chat(*texts, system=system))
    return [text for role, text in model.sent if role != "system"]
