"""A draft stays if the next turn means nothing without it, however sure it is that the draft was a guess."""

import pytest
from support.scripted import sent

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
