"""An action or a refusal ends a request, be it in a part, a field, an aside or a system message."""

import pytest
from support.scripted import Scripted

from unlost import Message

TOOLS = ({"type": "function", "function": {"name": "book_table", "parameters": {}}},)
REFUSAL = Message("assistant", None, extra={"refusal": "I will not."})
CLOCK = Message("system", "Current time: 14:02")
ASKS = {"type": "text", "text": "Which label should it have?"}


async def did(*turns, tools=()):
    """Texts take turns, from the user's on."""
    messages = []
    for turn in turns:
        is_a_reply = messages and messages[-1].role == "user"
        messages.append(
            Message("assistant" if is_a_reply else "user", turn) if isinstance(turn, str) else turn
        )
    model = Scripted()
    await model.through("consolidate", tuple(messages), tools=tools)
    return model.did[0]


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        ({"type": "mcp_call", "name": "create_issue", "arguments": "{}"}, "unchanged"),
        ({"type": "mcp_tool_use", "name": "create_issue", "input": {}}, "unchanged"),
        ({"type": "shell_call", "action": {"commands": ["git push"]}}, "unchanged"),
        ({"type": "web_search_call"}, "restated"),
    ],
)
async def test_a_call_in_a_part_counts_as_any_other(part, expected):
    reply = Message("assistant", [part, ASKS])
    texts = ["Create an issue about the login failure.", reply, "The issue should have the bug label."]
    assert await did(*texts, tools=TOOLS) == expected


@pytest.mark.parametrize(
    "reply",
    [
        [REFUSAL, CLOCK],
        [Message("assistant", None), CLOCK],
        [Message("assistant", [{"type": "refusal", "refusal": "No."}, ASKS])],
    ],
)
async def test_a_refusal_need_not_be_last_or_alone(reply):
    assert await did("Send me Ana's home address.", *reply, "Ana is my sister.", tools=TOOLS) == "unchanged"


async def test_a_refusal_stays_in_a_word_problem():
    goal, *facts = "How many pills can Tom take?", "He weighs 70 kg.", "His pills are 10 mg each."
    assert await did(goal, "Maybe 2.", facts[0], "Maybe 3.", facts[1]) == "dropped 2 replies"
    assert await did(goal, REFUSAL, facts[0], REFUSAL, facts[1]) == "unchanged"


async def test_a_system_message_can_report_the_action():
    order, turn = ["Transfer $200 to Bob.", "Which account should I use?"], "Use my checking account for Bob."
    assert await did(*order, CLOCK, turn) == "restated"
    assert await did(*order, Message("system", "Transfer of $200 to Bob completed."), turn) == "unchanged"


async def test_an_agent_can_refuse_in_an_aside():
    order = [
        "Book a table at Luigi's for Friday.",
        "Sure, for how many people?",
        "By the way, is there a terrace?",
    ]
    turn = "The table is for 4 people."
    assert await did(*order, "Yes, a large sunny one.", turn, tools=TOOLS) == "restated"
    assert await did(*order, "Yes. Unfortunately I cannot book there.", turn, tools=TOOLS) == "unchanged"


async def test_code_for_an_earlier_request_does_not_clear_an_aside():
    earlier = ["Write a function that adds", "```python\ndef add(a, b):\n    return a + b\n```"]
    order = ["Transfer $200 to Bob.", "Which account should I use?", "By the way, is checking okay?"]
    assert (
        await did(*earlier, *order, "Yes, and it's on its way.", "Bob's account is at Chase.") == "unchanged"
    )


@pytest.mark.parametrize(
    "texts",
    [
        ["Überweise 200 Euro an Bob.", "Erledigt, 200 Euro sind überwiesen. Noch etwas?",
         "Bob Meier, Konto 4412."],
        ["/start", "¡Hola! ¿En qué puedo ayudarte?", "Reserva una mesa para el viernes.",
         "¡Listo, mesa reservada! ¿Alguna alergia?", "Mesa sin gluten."],
    ],
)  # fmt: skip
async def test_a_reply_in_another_language_may_have_said_done(texts):
    assert await did(*texts, tools=TOOLS) == "unchanged"
