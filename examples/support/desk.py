"""A small support agent round any model, even one with no native tools. See docs/tutorial.md.

The model writes a call as text. The desk asks the customer first, and makes the call only after a yes.
"""

import ast
import json
import re

from msgspec.structs import replace

from unlost import Message, Reply, ToolCall

ROLE = "You are a shop's support agent. Reply briefly. If a fact that you need is missing, ask for it."
HOW = "You turn a customer's request into a Python call. Reply with only the call, with its values filled in:"

# Each tool's parameters, and the word that brings it up. A small model does better with fewer tools in view.
TOOLS = {
    "cancel_order": (("order_id",), "cancel"),
    "change_address": (("order_id", "street", "city"), "address"),
    "refund": (("order_id", "amount"), "refund"),
}
CALL = re.compile(rf"\b(?:{'|'.join(TOOLS)})\([^()]*\)")
ASK = "Shall I go ahead?"


class Desk:
    def __init__(self, model):
        self.model = model

    async def complete(self, request):
        if action := approved(request.messages):
            # A real agent would call the shop here. `actions` is how it tells unlost what it did.
            return Reply(Message("assistant", "That is done."), actions=(action,))
        reply = await self.model.complete(replace(request, messages=briefed(request.messages)))
        if call := written_call(reply.text):
            return replace(reply, message=Message("assistant", f"{call}\n{ASK}"))
        return reply


def briefed(messages):
    """The conversation under one system message, which holds the desk's role and its tools."""
    said = " ".join(message.text for message in messages if message.role == "user").lower()
    tools = [f"{name}({'=..., '.join(names)}=...)" for name, (names, cue) in TOOLS.items() if cue in said]
    lines = [HOW, *tools] if tools else [ROLE]
    lines += [message.text for message in messages if message.role == "system"]
    return (Message("system", "\n".join(lines)), *(each for each in messages if each.role != "system"))


def approved(messages):
    """The call that the customer has just said yes to, if any."""
    match messages:
        case [*_, asked, answer] if asked.text.endswith(ASK) and re.search(r"(?i)\byes\b", answer.text):
            call = written_call(asked.text)
            return call and parsed(call)
    return None


def written_call(text):
    return next(filter(parsed, CALL.findall(text)), None)


def parsed(text):
    """A call that gives each parameter a plain value, or None. It is read, never evaluated."""
    try:
        call = ast.parse(text, mode="eval").body
        names, _ = TOOLS[call.func.id]
        nodes = dict(zip(names, call.args, strict=False)) | {each.arg: each.value for each in call.keywords}
        arguments = {name: ast.literal_eval(nodes[name]) for name in names}
        return ToolCall("", call.func.id, json.dumps(arguments))
    except (SyntaxError, ValueError, TypeError, KeyError):
        return None
