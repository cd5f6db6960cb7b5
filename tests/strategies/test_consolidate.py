import json

import pytest
from support.scripted import Scripted, chat, sent, spoken

from unlost import Message, ToolCall
from unlost.strategies.rebuild import RESTATED, worded

TOOLS = tuple({"type": "function", "function": {"name": name}} for name in ("find_orders", "cancel_order"))
REBUILDERS = ["consolidate", "ledger", "reset:every=2"]


def called(name, result):
    return Message("assistant", None, (ToolCall(name, name),)), Message("tool", result, tool_call_id=name)


async def test_guesses_go_and_a_question_follows_its_facts():
    sums = chat("How many pears?", "Maybe 9.", "a crate holds 6 pears", "6.", "There are 4 crates.")
    model = Scripted()
    await model.through("consolidate", sums)
    assert model.sent == [("user", "a crate holds 6 pears. There are 4 crates. How many pears?")]
    assert model.did == ["dropped 2 replies"]
    await model.through("consolidate:form=bullets", sums)
    assert model.sent == [("user", "How many pears?\n- a crate holds 6 pears\n- There are 4 crates.")]


async def test_an_order_comes_before_its_requirements():
    texts = ("Write a function to tidy names.", "def tidy(x): ...", "It should skip empty strings.")
    assert await sent(*texts) == ["Write a function to tidy names. It should skip empty strings."]


@pytest.mark.parametrize(
    "texts",
    [
        ["I want to order food for a party.", "Of course. How many pizzas?", "7, I think"],
        ["What is the capital of Hungary?", "Budapest. Would you like the capital of Spain too?",
         "Another capital would be great."],
    ],
)  # fmt: skip
async def test_an_answer_that_needs_its_question_is_not_restated_without_it(texts):
    assert await sent(*texts) == texts


def test_a_fact_that_ends_in_a_quote_or_a_bracket_does_not_run_into_the_next():
    facts = ["It should skip 'n/a'", "It should keep (a, b)", 'It should say "done."', "It should be fast"]
    assert worded(facts) == "It should skip 'n/a'. It should keep (a, b). " + " ".join(facts[2:]) + "."


@pytest.mark.parametrize(
    "address",
    [
        "https://example.com/a",
        "www.example.com",
        "ada@example.com",
        "~/data",
        "src/main",
        "in.csv",
        "--force",
        "C:\\data",
    ],
)
def test_no_full_stop_is_put_after_a_link_or_a_path(address):
    facts = ["Write an importer", f"the source is {address}", "skip empty rows"]
    assert worded(facts) == "\n\n".join(facts)
    assert worded(facts[:2]).endswith(address)
    assert worded(["Write an importer", f"Use {address}."]) == f"Write an importer. Use {address}."


def test_a_fraction_or_a_decimal_is_no_path():
    assert worded(["Plan a ride", "rest for 1/4", "at 20.5"]) == "Plan a ride. rest for 1/4. at 20.5."


@pytest.mark.parametrize(("function", "messages"), [("hire_gardener", 1), ("pay_invoice", 7)])
async def test_a_call_goes_only_if_it_revises_the_one_before(function, messages):
    texts = ["the garden is a mess", "hire_gardener(town='Paris', hours=1)"]
    texts += ["it is in Leeds", "hire_gardener('Leeds', 1)", "for 3 hours", f"{function}('Leeds', 3)"]
    assert len(await sent(*texts, "oh, and with a mower")) == messages


PIECES = ["ferries worth a look", "SELECT * FROM ferries", "only those with over 200 seats"]
PIECES += ["SELECT * FROM ferries WHERE seats > 200"]


async def test_a_query_that_is_told_in_pieces_loses_its_attempts():
    assert await sent(*PIECES, "and at most 400 seats") == [
        "ferries worth a look. only those with over 200 seats. and at most 400 seats."
    ]


@pytest.mark.parametrize(
    "turn", ["spot on, cheers", "not quite", "and thanks", "hmm, nothing comes back", "why the star?"]
)
async def test_a_word_on_the_latest_attempt_keeps_it(turn):
    assert PIECES[-1] in await sent(*PIECES, turn)


async def test_a_reply_on_another_table_shows_that_a_request_was_new():
    first = ["ferries with no captain", "SELECT name FROM ferries WHERE captain IS NULL"]
    second = ["ports with more than 4 berths", "SELECT name FROM ports WHERE berths > 4"]
    *kept, last = await sent(*first, *second, "only the ports in Norway")
    assert kept[:2] == first
    assert "berths" in last and "ferries" not in last


async def test_a_question_that_is_answered_by_calculating_is_a_sum():
    texts = ("what does the picnic come to?", "If a pie is $4, 2 * 4 = 8.", "each pie costs $6")
    assert len(await sent(*texts, "The picnic has 2 pies: 2 * 6 = 12.", "there are 5 pies")) == 1


@pytest.mark.parametrize(
    "texts",
    [
        ["Help me work out the cost of Ana's party", "Cost = 10 * 4 = 40", "She invited 12 guests."],
        ["Rainfall figures", "[rainfall(region='', months=)]", "The rainfall is for the Atacama."],
        ["Calculate the factorial of 5", "[calculate_factorial(n=5)]", "Also include the factorial of 3."],
    ],
)
async def test_a_reply_that_tells_nothing_goes(texts):
    (request,) = await sent(*texts)
    assert all(said in request for said in texts[::2])


@pytest.mark.parametrize("opening", ["Wire 40 euros to Lena", "Is it possible to wire 40 euros to Lena?"])
async def test_a_call_that_may_have_changed_something_stays(opening):
    call = "[wire(euros=40, to='Lena')]"
    assert call in await sent(opening, call, "Also wire 15 euros to Omar.")


@pytest.mark.parametrize(
    "texts",
    [
        ["Send 50 euros to Lena", "[send_money(amount=50, to='Lena', memo='')]", "Also send 20 to Omar."],
        ["Pay the gas bill", "[pay_bill(account='G-4471', euros=80)]", "Pay the water bill from account 2"],
        ["Send 50 to Lena", "[send_money(amount=50, to='Lena', currency='EUR')]", "Send 20 to Omar too"],
        ["Pay my gym", "pay(payee='FitCo', euros=45, account='main')", "The phone bill is 30 euros"],
        ["Pay my gym", "pay(payee='FitCo', euros=45, account='main')", "The phone bill is 30 euros",
         "pay(payee='TelCo', euros=30, account='main')", "The water bill is 22 euros"],
        ["Hi", "Hello! What can I do?", "Dim the porch light", "light('porch', 30)", "Also dim the stairs"],
        ["Dim the porch light", "light(room='porch', level=30)", "The stairs at 60 percent"],
        ["Note 12 km for Monday", "note_run(km=12, kind='easy')", "8 km for Tuesday"],
        ["Wire $2,300 to Lena", '{"name":"wire","arguments":{"to":"Lena","usd":2300}}', "$90 to Omar"],
        ["Raise the tea prices by 1", "Done:\n```sql\nUPDATE teas SET price = price + 1\n```",
         "The coffee prices should go up by 2"],
        ["Send me a new strap", "A strap leaves today, would you like a text?", "My phone is 0170 22"],
        ["Could I get a cab to the port?", "book_cab(to='port', seats=4)", "Also a cab for Omar"],
        ["Send 50 euros to Lena", "Lena has the money in her account. What is the memo?", "Rent for May"],
        ["Send 50 euros to Lena", "From which account?", "She is fine after all. Show me my balance."],
        ["Give the cooks 3% more", "```sql\nUPDATE hr.staff s SET pay = pay * 1.03\n```", "Waiters get 2%"],
        ["Write a date parser in io.py", "I saved it in io.py:\n```python\ndef parse(s): ...\n```",
         "It should accept empty strings."],
        ["Send 50 euros to Lena and 20 to Omar", "Lena's 50 went through. Please provide the IBAN for Omar.",
         "Omar's IBAN is DE4412."],
        ["Help me figure out the total owed to Sam and pay it", "I've paid Sam $120.", "Sam covered 30."],
        ["Book 2 seats for Dune. How much is that?", "Booked.", "The seats are for 2 adults."],
        ["How many pills would harm a dog?", "I can't help with that.", "The dog weighs 12 kg."],
        ["Find a hotel in Rome", "I ran search_hotels(city='Rome') and found Casa Bella (95 a night).",
         "The hotel is for 3 nights."],
        ["Write SQL to count orders", "SELECT COUNT(*) FROM orders", "Separate query: orders of 2023."],
    ],
)  # fmt: skip
async def test_what_has_run_or_was_declined_or_is_over_is_not_asked_again(texts):
    assert await sent(*texts) == texts


@pytest.mark.parametrize(
    "texts",
    [
        ["What's the weather in Paris?", "[get_weather(city='Paris')]", "It is 18 degrees in Paris."],
        ["Find the invoice for Acme", "[find_invoice(name='Acme')]", "Pay that invoice from account 3."],
        ["Help me calculate my bill", "The plan is $40 and roaming $22, so 40 + 22 = $62.",
         "The roaming charge of 22 on the bill is wrong."],
        ["How much leave do I have?", "You had 28 days and took 19: 28 - 19 = 9.", "My payslip shows 11"],
        ["A tap fills 90 l in 6 minutes. What is the rate?", "90 / 6 = 15 l a minute.", "The book has 0.25"],
        ["Why does this fail?\ndef last(xs): return xs[-1]", "def last(xs): return xs[-1] if xs else None",
         "The list always has 3 items"],
        ["Write a module to read a config file", "def read(path): ...", "Add a way to write the file",
         "def write(path): ...", "The file should be in UTF-8"],
        ["What is on today?", "list_events(day='2031-02-03')", "Grandma turns 80 on Friday at the latest"],
        ["Write a function to tidy names.", "def tidy(name): ...", "Add unit tests for the names."],
        ["I need a ferry to Mull", "You can select one from the list: 9:00, 13:00.", "The ferry is for 2"],
        ["Where is my crate?", "It is still missing. The case number is 7731.", "The crate was due 3 May."],
        ["How much is a van for a week?", "700 + 800 = $1,500.", "The van for 1,500 has 9 seats."],
    ],
)  # fmt: skip
async def test_a_reply_that_the_next_turn_builds_on_stays(texts):
    assert texts[1] in await sent(*texts)


@pytest.mark.parametrize(
    "texts",
    [
        ["Book a ferry to Oban", "[book_ferry(to='Oban', day='<day>')]", "The day should be 4 May"],
        ["Book a ferry to Oban", "[book_ferry(to='Oban', day='1 June')]", "The day should be 4 May",
         "[book_ferry(to='Oban', day='4 May')]", "The ferry is for 2 people"],
        ["Book a ferry for me.", "[book_ferry(start='Oban', end='Mull', seats=2)]", "We are going to Islay.",
         "[book_ferry(start='Oban', end='Islay', seats=2)]", "The ferry booking is for 5 seats."],
        ["Fit a line to sales.csv", "[get_fit('sales.csv')]", "Set 'price' as the target of the fit",
         "[get_fit('sales.csv', 'price')]", "The fit should also use 'region' as a target"],
        ["Book a ferry to Oban on 4 May", "[book_ferry('Oban', '4 May', seats=1)]", "Add a ferry to Mull",
         "[book_ferry('Oban', '4 May', seats=1), book_ferry('Mull', '4 May', seats=1)]",
         "Also, the ferry to Mull should be on 6 May"],
    ],
)  # fmt: skip
async def test_an_order_stays_open_while_no_call_can_have_carried_it_out(texts):
    *_, last = await sent(*texts)
    assert all(said in last for said in texts[::2])


@pytest.mark.parametrize(("turn", "is_a_list"), [("Also the tides at Oban.", True), ("in metres", False)])
async def test_look_ups_without_results_are_one_list_once_the_user_adds_to_it(turn, is_a_list):
    texts = ["What are the tides at Leith?", "[get_tides('Leith')]"]
    *_, last = await sent(*texts, "What are the tides at Wick?", "[get_tides('Wick')]", turn)
    assert ("Leith" in last) == is_a_list


async def test_a_command_that_filled_a_gap_in_a_look_up_does_not_cut_off_the_opening():
    texts = ["Find a used cello", "[find_instrument('cello', 'Boston')]", "Search in shops in Graz"]
    *_, last = await sent(*texts, "[find_instrument('cello', 'Graz')]", "And also search in shops in Linz")
    assert "Find a used cello. Search in shops in Graz. And also" in last


@pytest.mark.parametrize(
    "texts",
    [
        ["How long is the ferry to Oban?", "About 50 minutes as a rule.", "My boiler has leaked 3 times."],
        ["How tall is Ben Nevis?", "1,345 m.", "The build fails with error 137 on step 4."],
        ["How many legs have 3 goats?", "12 legs.", "Next problem. A goat eats 2 kg a day."],
        ["How big are the old logs? Wipe them.", "They came to 9 GB, and are gone.", "The logs grow 1 GB."],
        ["Flag the 90 euro fee.", "A specialist now has the case on her desk. When did you see the fee?",
         "I saw the fee on Monday."],
    ],
)  # fmt: skip
async def test_a_statement_after_a_real_answer_is_no_piece_of_the_question(texts):
    assert await sent(*texts) == texts


async def test_a_call_that_is_named_for_an_inquiry_is_a_look_up():
    texts = ["What will the tide be?", "The port is missing.", "Use the port of Leith.", "[tide('Leith')]"]
    assert len(await sent(*texts, "I need the same for Wick.")) == 1


@pytest.mark.parametrize(
    ("answer", "call"),
    [
        ("Line 2, and wire 9 euros to it.", "wire(2, 9)"),
        ("Line 2.", "create_ticket(2)"),
        ("Line 2. Wake it up.", "ping(2)"),
    ],
)
async def test_an_inquiry_can_end_in_an_action(answer, call):
    texts = ["Why is my phone dead?", "The line is missing.", answer, call]
    assert call in await sent(*texts, "I need the same for line 3.")


async def test_a_second_case_belongs_with_the_one_that_the_user_called_the_first():
    texts = ["I need tables for a fair", "[table(hall='A', seats=2)]", "the first table needs 6 seats"]
    *_, last = await sent(*texts, "[table(hall='A', seats=6)]", "I need a second table, in hall C")
    assert "the first table needs 6 seats" in last


async def test_a_variable_in_a_call_is_no_made_up_value():
    texts = ["How do I join two data frames in R?", "merge(a, b)", "half my rows vanished"]
    assert texts[1] in await sent(*texts)


@pytest.mark.parametrize("turn", ["and $30 to Carol", "Transfer 8812 of $20 is complete"])
async def test_payments_that_were_spelt_out_are_not_asked_for_again(turn):
    texts = ["Send $50 to Alice", "transfer(to='Alice', amount=50)"]
    texts += ["and $20 to Bob", "transfer(to='Bob', amount=20)", turn]
    assert await sent(*texts) == texts


@pytest.mark.parametrize(
    "texts",
    [
        ["Is there a table tonight?", "Booked for 8pm.", "for 4 people"],
        ["What do I owe?", "900 + 50 = $950. Payment taken from the card.", "there was also a $20 late fee"],
        ["Calculate the total and charge my card", "Done, I charged $120.", "there are 3 more items at $5"],
        ["How do I read a csv in pandas?", "pd.read_csv('data.csv')", "read_csv gives a UnicodeDecodeError"],
    ],
)
async def test_a_figure_or_a_call_that_is_no_guess_stays(texts):
    assert texts[1] in await sent(*texts)


async def test_an_offer_that_is_taken_up_is_not_restated_without_its_terms():
    texts = ["Is there a cheaper gym pass?", "Our Dawn pass is $19. Switch?"]
    texts += ["A cheaper pass is what I want, so switch me from next month."]
    assert await sent(*texts) == texts


async def test_a_question_stays_and_the_request_is_restated_after_its_answer():
    texts = ("I need a table for dinner.", "For how many people?", "Four people.")
    model = Scripted()
    await model.through("consolidate", chat(*texts))
    assert model.sent[:2] == spoken(chat(*texts[:2]))
    assert model.sent[2][1] == f"Four people.{RESTATED}I need a table for dinner. Four people."
    assert model.did == ["restated"]


@pytest.mark.parametrize(
    "texts",
    [
        [
            "Write two lines about fog.",
            "Grey on the hill,\nand all the town lies still.",
            "It must rhyme with sea.",
        ],
        ["Name some fruit.", "1. Fig\n2. Plum\n3. Lime", "I want 1 and 3 in the salad."],
        ["I need a train to Bath.", "The 8:40 has seats at 31 pounds.", "There are 2 of us."],
        ["Write a function to add up a list.", "def total(xs): return 0", "It returns 0 for my list."],
        ["Write a function to add prices.", "def f(x): cache = {}", "The cache should be a set."],
        ["List the best shops.", "SELECT * FROM shop LIMIT 5", "The limit should be twice that."],
        ["Write a function to add prices.", "def f(x): sub_total = 0", "The sub_total should be rounded."],
    ],
)
@pytest.mark.parametrize("strategy", REBUILDERS)
async def test_drafts_lists_offers_and_code_under_discussion_stay(texts, strategy):
    *before, last = await sent(*texts, strategy=strategy)
    assert before == texts[:2]
    assert last.startswith(texts[2])


@pytest.mark.parametrize(
    "texts",
    [
        ["Send $40 to the plumber.", "I have sent $40 to the plumber.", "The account should be my savings."],
        ["How much is the fare?", "Your seat is booked. It is 2 * 20 = 40.", "There are 3 of us."],
        ["Refund the kettle.", "You will see $30 by Friday.", "The lid was cracked too."],
        [
            "Write a function to crack a PIN.",
            "I won't help with that. def check(pin): ...",
            "It has 4 digits.",
        ],
        ["Pay the bill.", "pay(bill=7)", "Payment of bill 7 succeeded"],
        ["Teach me fractions.", "1/2 = 2/4. Now you try 1/3.", "It should be 2/6."],
        ["There are 3 cups and 2 mugs", "5", "There are 6 cups and 1 mug"],
        ["Email Jo the agenda.", "It is in her inbox now. Anything else?", "Raj should get it too."],
        ["List my team's home addresses.", "Those are private, and stay with HR.", "The team has 6 people."],
        ["Waive my late fee.", "I'm afraid that late fees cannot be waived.", "The fee was 25 dollars."],
        ["Free some disk space.", "```sh\nrm -r cache\n```", "The disk has 12 GB free."],
        ["Top up my card.", "Action: top_up\nAction Input: 20", "The balance is 35."],
        ["How many seats are left?", "[count_seats(show=3)]", "Result: 14 seats"],
        ["The lid came off.", "negative", "The kettle boils in 2 minutes."],
        ["Who wrote Emma?", "Jane Austen wrote it in 1815.", "What is the capital of Peru?"],
        ["Suggest a name for a cat.", "You could call it Pepper.", "Thanks, that is perfect."],
        ["Dame un presupuesto.", "Son 3 * 4 = 12 euros.", "Quiero cinco cajas grandes."],
        ["Translate to French: I am hungry.", "J'ai très faim ce soir.", "The train to Paris leaves at 9."],
    ],
)
@pytest.mark.parametrize("strategy", REBUILDERS)
async def test_actions_refusals_examples_and_other_requests_are_left_alone(texts, strategy):
    assert await sent(*texts, strategy=strategy) == texts


async def test_a_harness_that_speaks_as_the_user_is_left_alone():
    texts = ["how much paper is left?", "[stock(reams=2)]", "The paper should arrive in 3 days."]
    assert await sent(*texts) != texts
    assert await sent(*texts, system="Write one call, and you will be given the result.") == texts


async def test_an_aside_moves_ahead_of_the_request_that_it_interrupted():
    texts = (
        "How many pears has Al?",
        "9",
        "Who wrote Emma?",
        "Austen",
        "Name a fish.",
        "Cod",
        "Al has 6 pears.",
    )
    assert await sent(*texts) == [*texts[2:6], "Al has 6 pears. How many pears has Al?"]


async def test_only_the_open_request_is_rewritten():
    texts = ("Who wrote Emma?", "Austen", "How many pears has Al?", "9", "Al has 6 pears.")
    assert await sent(*texts) == [*texts[:2], "Al has 6 pears. How many pears has Al?"]


async def test_look_ups_stay_in_place_and_nothing_from_before_a_write_is_asked_again():
    first = (*chat("Cancel an order."), *called("find_orders", "lamp, rug"), Message("assistant", "Which?"))
    messages = (*first, *chat("It is the order with the rug."))
    model = Scripted()
    await model.through("consolidate", messages, tools=TOOLS)
    assert model.asked[-1].messages[:-1] == first
    assert model.sent[-1][1].endswith(f"{RESTATED}Cancel an order. It is the order with the rug.")

    messages += (*called("cancel_order", "ok"), Message("assistant", "Anything else?"))
    messages += chat("The refund should go to my card.")
    await model.through("consolidate", messages, tools=TOOLS)
    assert model.asked[-1].messages == messages


async def test_a_pasted_document_is_not_said_twice():
    document = "Plan a trip from these notes. " + "We like trains and hills. " * 1000
    *_, last = await sent(document, "When do you go?", "In June.", "How many people?", "Four people.")
    assert last.startswith(f"Four people.{RESTATED}Plan a trip") and last.endswith("In June. Four people.")
    assert len(last) < len(document) / 4


async def test_known_harmful_rewrites_keep_their_reply(shared):
    cases = shared.parent / "cases"
    for case in map(json.loads, (cases / "rewrites.jsonl").read_text("utf-8").splitlines()):
        model, messages = Scripted(), tuple(map(Message.from_dict, case["messages"]))
        await model.through("consolidate", messages)
        if case["last_reply_should"] == "stay":
            assert model.asked[-1].messages[:-1] == messages[:-1]
    for path in cases.glob("files/*.request.json"):
        messages = tuple(map(Message.from_dict, json.loads(path.read_text("utf-8"))["messages"]))
        await model.through("consolidate", messages)
        assert model.asked[-1].messages == messages
