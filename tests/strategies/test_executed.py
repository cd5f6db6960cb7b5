"""An operator who says whether the code in replies gets run overrules what the chat seems to show."""

import pytest
from support.scripted import Scripted, chat, sent

from unlost import InputError, Message, ToolCall, with_strategy

RUNS, NEVER_RUNS = "consolidate:executed=true", "consolidate:executed=false"
CAKE = [
    "I need a cake",
    'order_cake(flavor="vanilla", slices=4)',
    "The cake should be in lemon flavor",
    'order_cake(flavor="vanilla", slices=4)',
    "The cake should have 12 slices",
]
DRAFTS = [
    ["Find me a train", 'search_trains(origin="Paris", destination="Lyon")',
     "The train goes from Ghent to Bruges"],
    ["List some orders", "SELECT id FROM orders LIMIT 20", "Only orders from 2021"],
    ["Write a function that sums a list", "```python\ndef total(xs):\n    return sum(xs)\n```",
     "It should skip negative numbers"],
]  # fmt: skip


async def test_a_call_that_may_have_run_is_a_draft_if_nothing_runs():
    assert await sent(*CAKE) == CAKE
    (only,) = await sent(*CAKE, strategy=NEVER_RUNS)
    assert all(turn in only for turn in CAKE[::2])


@pytest.mark.parametrize("texts", DRAFTS)
async def test_what_seems_a_draft_is_left_alone_if_code_runs(texts):
    assert await sent(*texts) != texts
    assert await sent(*texts, strategy=RUNS) == texts


@pytest.mark.parametrize("strategy", ["ledger", "reset:every=2", "verify"])
async def test_the_other_strategies_that_rebuild_a_history_can_be_told_too(strategy):
    async def last_sent(name):
        # Every draft fails, so `verify` starts afresh.
        model = Scripted(helper=lambda request: {"unmet": [1]})
        await model.through(name, chat(*DRAFTS[1]))
        return [text for _, text in model.sent]

    assert DRAFTS[1][1] not in await last_sent(strategy)
    assert await last_sent(f"{strategy}:executed=true") == DRAFTS[1]


@pytest.mark.parametrize(
    "reply",
    [
        'r = book_ride("airport", 1)',
        '<book_ride seats="1"/>',
        'book_ride("airport", 1)\nPlease specify the size.',
        '{"tool": "ride", "args": {"seats": 1}} Please specify the size.',
        'What size would you like?\nride("airport")',
        "curl -X POST rides -d seats=1",
    ],
)
async def test_so_is_code_in_any_syntax_among_other_words(reply):
    texts = ["How much is a ride to the airport?", reply, "The ride is for 3 people"]
    assert await sent(*texts, strategy=RUNS) == texts


async def test_a_result_is_not_restated_as_the_users_words():
    texts = ["Book a table", "book(table=4)", "Booking completed for table 4"]
    texts += ["What name should the booking be under?", "The booking is for Ann Lee"]
    assert await sent(*texts, strategy=RUNS) == texts


async def test_a_guessed_sum_still_goes_if_code_runs():
    assert await sent("How many eggs?", "12", "I have 3 eggs.", strategy=RUNS) == [
        "I have 3 eggs. How many eggs?"
    ]


@pytest.mark.parametrize(
    "reply", ["Done. I have ordered your cake.", "INSERT INTO cakes (flavor) VALUES ('vanilla')"]
)
async def test_a_notice_or_a_write_in_sql_still_ends_the_request(reply):
    texts = [*CAKE[:3], reply, CAKE[-1]]
    assert await sent(*texts, strategy=NEVER_RUNS) == texts


async def test_so_does_a_native_write():
    messages = [
        Message("user", CAKE[0]),
        Message("assistant", None, tool_calls=(ToolCall("1", "order_cake", "{}"),)),
        Message("tool", "ok", tool_call_id="1"),
        Message("assistant", CAKE[1]),
        Message("user", CAKE[-1]),
    ]
    model = Scripted()
    await model.through(NEVER_RUNS, messages)
    assert model.did == ["unchanged"]


def test_any_other_value_is_refused():
    with pytest.raises(InputError, match=r"executed=maybe is wrong .* true or false"):
        with_strategy(Scripted(), "consolidate:executed=maybe")
