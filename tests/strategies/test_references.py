"""A draft stays if the next turn means nothing without it, however sure it is that the draft was a guess."""

import pytest
from support.scripted import sent

from unlost import Message
from unlost.strategies.history import Exchange
from unlost.strategies.turns.choices import made_no_choice
from unlost.strategies.turns.reading import Reading

TRAINS = [
    "Find me a train",
    'search_trains(origin="Paris", destination="Lyon", hour=9, seats=1)',
    "The train goes from Ghent to Bruges",
    'search_trains(origin="Ghent", destination="Bruges", hour=9, seats=1)',
]
ORDERS = [
    "List some orders",
    "SELECT id FROM orders LIMIT 20",
    "Only orders from 2021",
    "SELECT id, buyer, total FROM orders WHERE year = 2021 LIMIT 20",
]


@pytest.mark.parametrize(
    "texts",
    [
        [*TRAINS, "the train should leave 2 hours later"],
        [*TRAINS, "the train should leave twenty minutes sooner than planned, and cost less than 30 euros"],
        [*TRAINS, "the train should leave later"],
        [*TRAINS, "that time is good, the train needs 3 seats"],
        [*ORDERS, "it should show 10 more orders"],
    ],
)
async def test_a_turn_that_leans_on_the_draft_keeps_it(texts):
    assert texts[-2] in await sent(*texts)


@pytest.mark.parametrize(
    "texts",
    [
        [*TRAINS, "the train should leave at 11"],
        [*ORDERS, "only orders above 300 euros"],
        [*TRAINS, "the train should leave at 11 or later"],
    ],
)
async def test_a_turn_that_stands_alone_does_not(texts):
    (only,) = await sent(*texts)
    assert all(turn in only for turn in texts[::2])


async def test_the_draft_still_stays_once_the_request_has_gone_on():
    later = ["the train should leave 2 hours later", TRAINS[-1].replace("9", "11"), "the train needs 3 seats"]
    assert TRAINS[-1] in await sent(*TRAINS, *later)


async def test_a_column_that_the_system_prompt_lists_is_not_the_drafts_own():
    texts = [*ORDERS, "the total should be above 300"]
    assert ORDERS[-1] in await sent(*texts, system="You write SQL. Be totally accurate.")
    assert ORDERS[-1] not in await sent(*texts, system="CREATE TABLE orders (id, buyer, total, year)")


async def test_nor_is_a_function_that_it_lists():
    draft = "solve_quadratic(a=5, b=6, c=1)"
    texts = ["Find the roots of an equation", "solve_quadratic(a=1, b=2, c=3)"]
    texts += ["The equation has the coefficients 5, 6 and 1", draft, "Use solve_quadratic for the equation"]
    assert draft in await sent(*texts)
    assert draft not in await sent(*texts, system="Functions: solve_quadratic(a, b, c)")
    assert draft in await sent(*texts, system="Functions: solve_quadratics(a, b, c)")


FORECAST = ["What will the weather be?", 'get_forecast(city="Paris", days=3)', "A forecast for Quito, 4 days"]


async def test_a_turn_can_point_back_past_a_draft_that_made_nothing_up():
    again = "make it twice as long"
    (only,) = await sent(*FORECAST, 'get_forecast(city="Quito", days=4)', again)
    assert again in only
    draft = 'get_forecast(city="Quito", days=4, unit="kelvin")'
    assert draft in await sent(*FORECAST, draft, again)


@pytest.mark.parametrize(
    ("said", "call", "is_all_theirs"),
    [
        ("4 days in Quito", 'forecast(city="Quito", days=4)', True),
        ("Quito, then Lima, 4 days", '[forecast("Quito", 4), forecast("Lima", 4)]', True),
        ("Quito", 'forecast(city="Quito", days=4)', False),
        ("Quito, 40 days", 'forecast(city="Quito", days=4)', False),
        ("Quito", 'forecast(city="Quito", hourly=True)', False),
        ("Quito", 'forecast(city="Quito", day=tomorrow())', False),
        ("Quito", 'forecast("Quito", HOURLY)', False),
        ("5 km and 2 stops", "route(km=2.5)", False),
        ("4 degrees", "chill(to=-4)", False),
        ("Between Ghent and Bruges", 'trains(origin="Bruges", to="Ghent")', False),
        ("Quito or Lima", 'forecast(city="Quito")', False),
        ("Via Ghent, Lille and Bruges", 'route(stops=["Lille", "Ghent", "Bruges"])', False),
        ("Ana and Tom, at 10 and 14", '[meet("Ana", 14), meet("Tom", 10)]', False),
        ("Quito", 'Pack a coat: forecast(city="Quito")', False),
    ],
)
def test_a_value_a_flag_a_pick_or_an_order_is_the_models_own(said, call, is_all_theirs):
    exchange = Exchange(Message("user", said), (Message("assistant", call),))
    assert made_no_choice([Reading(exchange)]) == is_all_theirs
