"""No result shows that these actions ran, and still none may be asked for twice."""

import json

import pytest
from support.scripted import Scripted, sent

from unlost import Message, ToolCall


def as_json(name, **arguments):
    return json.dumps({"name": name, "arguments": json.dumps(arguments)})


@pytest.mark.parametrize(
    "texts",
    [
        ["Wake me at 6:00", 'set_alarm(time="06:00")', "And at 7:00", 'set_alarm(time="07:00")',
         "Also at 8:00"],
        ["I need a seat to London", 'book(to="LHR")', "And a seat to Paris", 'book(to="CDG")',
         "Also to Rome"],
        ["Timer for 5 minutes", "set_timer(seconds=300)", "And a timer for 10 minutes",
         "set_timer(seconds=600)", "Also a timer for 20 minutes"],
        ["Send Ana two hundred dollars", 'pay(to="Ana", amount=200)', "And send Ana 50 for the taxi",
         'pay(to="Ana", amount=50)', "Also ten for the coffee"],
        ["Put milk on the list", as_json("add_item", item="milk"), "Eggs from Aldi",
         as_json("add_item", item="eggs", store="Aldi"), "And bread too"],
    ],
)  # fmt: skip
async def test_a_value_that_the_call_respells_was_not_made_up(texts):
    assert await sent(*texts) == texts


@pytest.mark.parametrize(
    "texts",
    [
        ["Feed the cat", "feed_pet()", "The dog too", 'feed_pet(pet="dog")', "Also the rabbit"],
        ["Order a pizza", 'order(item="margherita")', "Also a cola", 'order(item="cola")',
         "And garlic bread too"],
        ["Order a latte", 'order(item="latte")', "Another latte, and also a muffin",
         '[order(item="latte"), order(item="muffin")]', "Add a water too"],
        ["Pay for an hour of parking", "park(minutes=60)", "30 more", "extend(minutes=30)", "30 more",
         "extend(minutes=30)", "sigh, again"],
    ],
)  # fmt: skip
async def test_one_more_call_is_no_redraft(texts):
    assert await sent(*texts) == texts


@pytest.mark.parametrize(
    "texts",
    [
        ["Mia mowed the lawn", 'reward(child="k1", amount=10)', "Theo also did the dishes"],
        ["I want to get rid of the old sofa", 'bulky_pickup(item="sofa")', "Also a mattress"],
        ["Water plants in the kitchen", 'water_plants(room="kitchen")', "Also the ones in the hall"],
    ],
)
async def test_a_call_that_answers_no_inquiry_is_an_action_whatever_its_name(texts):
    assert await sent(*texts) == texts


@pytest.mark.parametrize(
    "reply",
    [
        "```python\ncrm.leads.create(name='Dana Wu')\n```",
        "EXEC dbo.AddLead @Name = 'Dana Wu', @Score = 5",
        "<sql>UPDATE people SET lead = 1 WHERE name = 'Dana Wu'</sql>",
        "```sql\nCALL add_lead('Dana Wu');\n```",
        "```\nINSERT INTO leads SELECT * FROM people WHERE name = 'Dana Wu';\n```",
    ],
)
async def test_code_for_a_user_who_asked_for_none_has_run(reply):
    texts = ["Add Dana Wu as a new lead", reply, "Also add Tom Reyes as a lead"]
    assert await sent(*texts) == texts


async def test_code_that_was_asked_for_has_not():
    texts = ["Write a script that adds leads", "```python\ncrm.leads.create(name='x')\n```"]
    assert len(await sent(*texts, "It should skip leads with no email.")) == 1


@pytest.mark.parametrize(
    ("words", "is_open"),
    [
        ("Of course!", True),
        ("Sure, I can do that.", True),
        ("You're in!", False),
        ("Lovely, it's yours.", False),
    ],
)
async def test_only_courtesy_before_a_question_leaves_an_order_open(words, is_open):
    texts = ["I'd like a table on Friday", f"{words} Does anyone have an allergy?", "One of us is coeliac"]
    assert (await sent(*texts) != texts) == is_open


@pytest.mark.parametrize(
    ("arguments", "writes"),
    [
        ({"sql": "SELECT *\nFROM orders"}, False),
        ({"sql": "UPDATE orders\nSET state = 'refunded'"}, True),
        ({"sql": "CALL refund_order(1042)"}, True),
        ({"query": "mutation { refund(order: 1042) }"}, True),
        ({"url": "https://example.com/refunds", "method": "POST"}, True),
    ],
)
async def test_a_tool_that_is_named_for_reading_can_be_given_a_write(arguments, writes):
    call = Message("assistant", None, (ToolCall("1", "query", json.dumps(arguments)),))
    history = (
        Message("user", "Something is wrong with order 1042"),
        call,
        Message("tool", "ok", tool_call_id="1"),
    )
    history += (Message("assistant", "Which item is it?"), Message("user", "It is the blue kettle"))
    model = Scripted()
    await model.through("consolidate", history, tools=({"type": "function", "function": {"name": "query"}},))
    assert model.did == ["unchanged" if writes else "restated"]


@pytest.mark.parametrize(
    ("name", "annotations", "event"),
    [
        ("track_meal", {}, "unchanged"),
        ("track_meal", {"readOnlyHint": True}, "restated"),
        ("search_meals", {}, "restated"),
    ],
)
async def test_a_native_write_can_be_named_like_a_look_up(name, annotations, event):
    history = (
        Message("user", "Log my lunch, I had a bowl of ramen"),
        Message("assistant", None, (ToolCall("1", name, '{"food": "ramen"}'),)),
        Message("tool", "ok", tool_call_id="1"),
        Message("assistant", "Which size was the bowl?"),
        Message("user", "It was a large bowl"),
    )
    tool = {"type": "function", "function": {"name": name, "annotations": annotations}}
    model = Scripted()
    await model.through("consolidate", history, tools=(tool,))
    assert model.did == [event]


@pytest.mark.parametrize(
    "texts",
    [
        ["Tell Omar when the train leaves", 'tell(who="Omar", text="9:05")', "also tell Ines"],
        ["Give every user 100 points", 'run_sql("UPDATE users SET points = points + 100")',
         "Premium users get 50 more"],
        ["Convert all the PNGs in ~/pics to JPG", "```python\nfor p in pics:\n    to_jpg(p)\n```",
         "also the PNGs in ~/scans"],
        ["Buy 10 shares of Acme", "Congratulations! Which portfolio is it for?", "My pension portfolio"],
        ["Book a table for 4", "Any allergies? You're in for 7 pm either way.", "I have a nut allergy"],
        ["Sign me up for the spin class", "You're in! Which shoe size?", "My shoe size for the class is 41"],
        ["What is the weather?", 'get_weather(place="Upper Slaughter"), ' * 25 + 'send_email(to="ana")',
         "Also the weather in Leeds"],
    ],
)  # fmt: skip
async def test_an_action_that_reads_like_an_inquiry_or_a_question_is_left_alone(texts):
    assert await sent(*texts) == texts


async def test_a_revised_order_stays_when_the_user_wants_another_like_it():
    texts = ["Book a table for Ann", 'book_table(name="Ann", seats=2)', "The table is for 4"]
    texts += ['book_table(name="Ann", seats=4)', "Bob too, same details"]
    assert texts[-2] in await sent(*texts)


@pytest.mark.parametrize(
    "texts",
    [
        ["Transfer 50 euros to Anna", "Which account should the money come from?", "Is checking okay?",
         "Yep, on its way, there by tomorrow.", "Anna needs the transfer to be instant"],
        ["Send the report to Dana", "Which report do you mean?", "Do we have a quarterly one?",
         "Yes, and she has a copy now.", "Dana wants the report as a PDF"],
        ["Überweise 50 Euro an Anna", "Von welchem Konto soll das Geld kommen?", "Geht das vom Girokonto?",
         "Erledigt, ist unterwegs und morgen da.", "Anna braucht es als Echtzeitüberweisung"],
    ],
)  # fmt: skip
async def test_an_order_is_not_asked_again_past_what_seems_an_aside(texts):
    assert await sent(*texts) == texts
