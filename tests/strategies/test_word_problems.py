import pytest
from support.scripted import Scripted, chat, sent

from unlost import Message, ToolCall
from unlost.strategies.rebuild import RESTATED
from unlost.strategies.turns.threads import MOST_TURNS

GOAL, *FACTS = "How much did Ida get for the eggs?", "She had 40 eggs.", "Each egg sold for 2 cents."
WHOLE = " ".join([*FACTS, GOAL])


@pytest.mark.parametrize(
    "reply",
    [
        "Ida got a good 5 dollars for the eggs.",
        "Understood.",
        "Got it. What else?",
        "Sorry, I can't tell.",
        "Let me see.\nThe eggs have been sold.\n" + "Each one adds its price to the total. " * 6,
        "Income is the price times the number sold.",
    ],
)
async def test_between_the_facts_a_reply_of_any_form_was_a_guess(reply):
    assert await sent(GOAL, reply, FACTS[0], reply, FACTS[1]) == [WHOLE]


async def test_one_fact_does_not_make_a_problem():
    reply = "Ida got a good 5 dollars for the eggs."
    assert reply in await sent(GOAL, reply, FACTS[0])


@pytest.mark.parametrize(
    "fact", ["Half of the eggs broke.", "I forgot to mention that 4 eggs broke.", "The eggs were all sold."]
)
async def test_a_problem_under_way_takes_a_fact_with_a_lead_in_or_without_digits(fact):
    texts = [GOAL, "No idea.", FACTS[0], "Noted.", FACTS[1], "Ida got a good 80 cents for them."]
    assert await sent(*texts, fact) == [" ".join([*FACTS, fact, GOAL])]


@pytest.mark.parametrize(
    ("reply", "turn"),
    [
        ("Ida got a good 80 cents for them.", "That is too little for 40 eggs."),
        ("Ida got a good 80 cents for them.", "The answer for the eggs is 60."),
        ("Ida got a good 80 cents for them.", "My son got 20 for the eggs."),
        ("With tax, Ida got 115 cents in the end.", "The eggs cannot bring 115."),
        ("How many eggs broke?", "6 eggs"),
        ("I have issued a credit note for the lot. " + "It covers every egg. " * 9, "3 of the eggs broke."),
    ],
)
async def test_a_reply_stays_if_the_next_turn_speaks_of_it_or_it_did_something(reply, turn):
    assert reply in await sent(GOAL, "No idea.", FACTS[0], "Noted.", FACTS[1], reply, turn)


@pytest.mark.parametrize(
    "texts",
    [
        [GOAL, "No idea.", FACTS[0], "Her refund has been sent to your card.", FACTS[1]],
        [GOAL, "No idea.", FACTS[0], "I won't help with that.", FACTS[1]],
        [GOAL, "No idea.", FACTS[0], "I can't provide that information. Please call a vet.", FACTS[1]],
        [GOAL, "No idea.", FACTS[0], "Unfortunately eggs are not eligible for a refund.", FACTS[1]],
        [GOAL, "No idea.", FACTS[0], "The refund has been issued. " + "It covers every egg. " * 9, FACTS[1]],
        [
            GOAL,
            "No idea.",
            FACTS[0],
            "Noted.",
            FACTS[1],
            "Ida got a good 80 cents.",
            "The lift has 2 faults.",
        ],
        ["Total Ida's eggs and invoice them.", "Sure.", FACTS[0], "Invoice 7 went out today.", FACTS[1]],
        [
            "The Okafors, 4, yes",
            "Entered as row 1.",
            "Mr Lim, 2, yes",
            "Entered as row 2.",
            "Bo and Al, 2, yes",
        ],
        [
            "Was kosten Kisten?",
            "3 * 4 = 12",
            "Ich will 5 Kisten haben.",
            "Gebucht!",
            "Die Kisten wiegen 6 Kilo.",
        ],
    ],
)
async def test_what_only_looks_like_a_problem_is_left_alone(texts):
    assert await sent(*texts) == texts


@pytest.mark.parametrize(
    "texts",
    [
        ["How many seats are left?", "There are 14 left, at 30 euros each.", "Two seats are for Bo Lind.",
         "Two seats have been booked for Bo Lind.", "Three seats are for Al Roth."],
        ["Total steps for today", "Nothing is logged yet today.", "The morning walk was 900 steps.",
         "Logged the walk. The total is now 900.", "The evening walk was 400 steps."],
        ["How much is the big plan?", "How many desks are there?", "The office has 12 desks on the plan.",
         "For those it is 105 a month, or 84 with the code MAY.", "3 of the desks are shared."],
        ["How much syrup should I take?",
         "I can't say without knowing the brand. Too much can harm the liver, so ask a chemist.",
         "The syrup is from Lidl."],
    ],
)  # fmt: skip
async def test_outside_a_story_a_real_answer_stays(texts):
    assert texts[-2] in await sent(*texts)


async def test_a_look_up_between_the_facts_stays():
    call = Message("assistant", None, (ToolCall("1", "find_price"),))
    looked_up = (
        *chat(GOAL, "I need more details.", FACTS[0]),
        call,
        Message("tool", "3 cents", tool_call_id="1"),
    )
    model = Scripted()
    await model.through("consolidate", (*looked_up, Message("assistant", "40 * 3 = 120"), *chat(FACTS[1])))
    assert call in model.asked[-1].messages
    assert model.sent[-1][1].endswith(RESTATED + WHOLE)


async def test_a_problem_does_not_carry_the_walk_past_the_most_turns():
    texts = ["What does order 999 cost in all?"]
    for crate in range(MOST_TURNS + 15):
        texts += [
            f"We add the boxes in all the crates, one by one, less the discount. The answer is {crate}1."
        ]
        texts += [f"Crate {crate} holds 999 boxes at {crate + 2} dollars each."]
    assert len(await sent(*texts)) == len(texts) - 2 * MOST_TURNS
