"""A call in text that only looks something up or works it out can be asked for again, whatever its name."""

import pytest
from support.scripted import sent


@pytest.mark.parametrize(
    "texts",
    [
        ["Convert a meeting time for my coworkers", "Which time is it at?", "It is at 9:30 in Chicago",
         "time.convert(time='09:30', zone='Europe/Berlin')", "Another coworker is joining from Singapore."],
        ["How far will a projectile travel?", "The launch speed is missing.",
         "It's launched at 40 m/s at 30 degrees.", "[projectile.range(speed=40, angle=30)]",
         "Let's see 45 and 60 degrees as well."],
        ["What's the orbital period of a satellite?", "I have no altitude to go on.",
         "The altitude is 400 km", "orbitalPeriod(body='Earth', altitude_km=400)", "compare with 17,000 km",
         "orbitalPeriod(body='Earth', altitude_km=17000)", "these are around Mars btw"],
        ["What's the driving distance between some cities?", "[distance(start='City A', end='City B')]",
         "The first trip goes from Leeds to York.", "[distance(start='Leeds', end='York')]",
         "Please enable the shortest route option for it."],
    ],
)  # fmt: skip
async def test_the_last_message_holds_the_whole_request(texts):
    *_, last = await sent(*texts)
    assert all(turn in last for turn in texts[::2])


async def test_an_earlier_inquiry_does_not_clear_a_later_action():
    texts = ["What's VTI trading at?", 'quote(symbol="VTI")', "I'll take 12 shares at market"]
    texts += ['order(symbol="VTI", qty=12)', "Plus 20 of BND"]
    assert await sent(*texts) == texts


async def test_to_have_no_information_is_no_question():
    texts = ["Who founded the library?", "I don't have information about that.", "library opening hours"]
    assert await sent(*texts) == texts


async def test_an_answer_in_prose_stays_though_it_ends_by_asking_for_more():
    answer = (
        "A plant that likes sun and has bright petals is likely to be a flowering one. Roses, tulips and "
    )
    answer += "sunflowers all do well in full sun. To be more specific, we would need more details."
    texts = ["Can you guess what my plant is?", answer, "It blooms in the spring and has bulb-like roots."]
    assert await sent(*texts) == texts
