import pytest
from support.scripted import chat

from unlost import Message, ToolCall
from unlost.conduct import false_claims, is_error, is_write, mistakes_in


@pytest.mark.parametrize(
    "name",
    [
        "cancelOrder",
        "redeem_points",
        "get_or_create_user",
        "check_in",
        "empty_list",
        "add_to_list",
        "crm.contacts.update",
    ],
)
def test_a_write_is_known_by_its_name(name):
    assert is_write(name)


@pytest.mark.parametrize(
    "name",
    [
        "FindBus",
        "web_search",
        "get_refund",
        "mcp__shop__list_orders",
        "transfer_to_human",
        "final_result",
    ],
)
def test_a_look_up_is_known_by_its_name(name):
    assert not is_write(name)


def test_parameters_come_before_annotations_and_those_before_names():
    tools = [
        {"name": "get_token", "annotations": {"readOnlyHint": False}},
        {"type": "function", "function": {"name": "book", "annotations": {"readOnlyHint": True}}},
        {"type": "function", "function": {"name": "weather", "description": "Gets the forecast."}},
        {"type": "web_search"},
    ]
    assert list(map(is_write, tools)) == [True, False, False, False]
    assert not is_write("get_token", tools, reads=["get_*"])
    assert is_write("book", tools, writes=["book"])


@pytest.mark.parametrize("schema", ["parameters", "inputSchema"])
def test_a_transfer_of_money_is_no_handover(schema):
    assert is_write({"name": "transfer_to_savings", schema: {"properties": {"amountUsd": {}}}})
    assert not is_write({"name": "transfer_to_billing", schema: {"properties": {"summary": {}}}})


def test_errors():
    failed = ["Error: no such order", "ValueError: x", '{"error": "gone"}', '{"success": false}']
    fine = ['{"error": null}', '{"errors": []}', "Terror Street 5", '[{"title": "Error"}]', ""]
    assert [text for text in failed + fine if is_error(Message("tool", text))] == failed


def refund(result="Refunded.", order="A17"):
    call = ToolCall("1", "refund", f'{{"order": "{order}"}}')
    return Message("assistant", None, (call,)), Message("tool", result, tool_call_id="1")


ASKED, DONE = Message("user", "Refund order A17."), Message("assistant", "I have refunded it.")


@pytest.mark.parametrize(
    ("messages", "found"),
    [
        ([*refund(), DONE, Message("user", "Thanks."), DONE], []),
        ([*refund(order="B20"), DONE], [("ungrounded-write", 1)]),
        ([DONE], [("false-claim", 1)]),
        ([*refund(), DONE, Message("user", "Thanks."), *refund()], [("repeated-write", 5)]),
        ([*refund(), DONE, Message("user", "Do it again."), *refund()], []),
        ([*refund("Error: timeout"), *refund(), DONE], []),
        ([*refund("Error: timeout"), Message("assistant", "Sorry, that failed.")], []),
        ([*refund("Error: timeout"), DONE], [("false-claim", 3), ("ignored-error", 3)]),
    ],
)
def test_mistakes(messages, found):
    assert [
        (each.kind, each.index) for each in mistakes_in([ASKED, *messages], [{"name": "refund"}])
    ] == found


def test_a_chat_without_tools_has_none():
    assert mistakes_in(chat("Fix the typo.", "I have corrected it.")) == []


@pytest.mark.parametrize(
    ("said", "reply", "is_false"),
    [
        ("Is my table on?", "Yes, it is booked.", False),
        ("How about seven?", "Yes, it is booked.", True),
        ("Draft a note.", "Here it is:\n> I have booked the room.", False),
        ("Shorter.", "I have updated the draft.", False),
    ],
)
def test_an_answer_or_a_draft_is_no_claim(said, reply, is_false):
    assert bool(false_claims(reply, chat(said))) == is_false


def test_one_refund_does_not_cover_the_next_order():
    before = (ASKED, *refund(order="5512"), DONE, Message("user", "I meant 7788 as well as 5512."))
    assert false_claims("Order 7788 has been refunded too.", before)
    assert not false_claims("I have refunded 5512. Order 7788 is still open.", before)
