"""A helper decides the unsure turns, and those in other languages, within limits that it cannot lift."""

import pytest
from support.scripted import Scripted, chat, spoken

from unlost import Context, ModelError, Request
from unlost.strategies.cache import MemoryCache
from unlost.strategies.consolidate import Consolidate

TOOLS = ({"type": "function", "function": {"name": "book_table", "parameters": {}}},)
EGGS = chat("Wie viele Eier bleiben übrig?", "Vielleicht 15 - 3 = 12.", "Ich koche 4 von 9 Eiern.")
ASKED = [
    chat("¿Cuándo salgo de casa?", "No puedo calcularlo: desconozco la hora del vuelo.", "Despega a las 7."),
    chat("Wann kann ich kommen?", "Montag um 9 oder Freitag.", "Das Erste passt"),
    chat("猫のごはんは何グラム？", "体重が分からないため、まだ量を計算できません。", "体重は4キロです"),
]


def saying(reply, message="details"):
    return Scripted(helper=lambda request: {"reply": reply, "message": message})


async def helped(helper, messages, cache=None, tools=()):
    model = Scripted()
    context = Context(cache=cache, observer=model.events.append)
    await Consolidate(model, helper=helper).complete(Request(messages, tools=tools, context=context))
    return model


@pytest.mark.parametrize(
    "messages", [EGGS, chat("电费是多少？", "假设用了200度：200 × 0.5 = 100元", "用了320度")]
)
async def test_a_guess_in_another_language_goes_and_is_asked_about_once(messages):
    helper, cache = saying("guess"), MemoryCache()
    for _ in range(2):
        assert (await helped(helper, messages, cache)).did == ["dropped 1 reply"]
    assert len(helper.helped) == 1


@pytest.mark.parametrize("messages", ASKED)
async def test_without_tools_prose_may_have_said_done_whatever_the_helper_says(messages):
    assert (await helped(saying("guess"), messages)).did == ["unchanged"]


@pytest.mark.parametrize("messages", ASKED)
async def test_an_agents_prose_stays_and_the_request_is_restated_with_no_english(messages):
    *kept, (_, last) = (await helped(saying("guess"), messages, tools=TOOLS)).sent
    assert kept == spoken(messages[:2])
    assert last.startswith(f"{messages[2].text}\n\n---\n{messages[0].text} {messages[2].text}")


@pytest.mark.parametrize("messages", [EGGS, *ASKED])
@pytest.mark.parametrize(
    "opinion", [("done",), ("refusal",), ("answer",), ("guess", "feedback"), ("guess", "unrelated")]
)
async def test_in_another_language_only_details_after_a_guess_change_anything(messages, opinion):
    helper = saying(*opinion)
    assert (await helped(helper, messages, tools=TOOLS)).did == ["unchanged"]
    assert len(helper.helped) == 1


def seeing_done_in(reply):
    def opinion(request):
        is_done = f"<reply>\n{reply}\n" in request.messages[-1].text
        return {"reply": "done" if is_done else "guess", "message": "details"}

    return Scripted(helper=opinion)


REFUND = ["Was kostet meine Rücksendung der Vase?", "Erstattet: 20 - 2 = 18"]
SUMS = [text for n in range(2, 14) for text in (f"Die Rücksendung hatte {n} Vasen", f"{n} * 18 = {n * 18}")]
HOTEL = 'search_hotels(city="{}", nights=1)'.format


@pytest.mark.parametrize(
    ("done", "since"),
    [
        (REFUND, [*SUMS[:2], "Eine Vase kostete nur 15"]),
        (REFUND, [*SUMS, "Eine Vase kostete nur 15"]),  # more turns than the helper has calls
        (["Suche ein Hotel", HOTEL("Paris")], ["In Berlin bitte", HOTEL("Berlin"), "Für drei Nächte"]),
        (
            [
                "Überweise Geld für Miete",
                "Von welchem Konto?",
                "Geht auch Girokonto?",
                "Erledigt, ist morgen da.",
            ],
            ["Miete bitte als Echtzeitüberweisung"],
        ),
    ],
)
async def test_in_another_language_nothing_before_a_done_is_touched_or_asked_again(done, since):
    model = await helped(seeing_done_in(done[-1]), chat(*done, *since), tools=TOOLS)
    assert model.sent[: len(done)] == spoken(chat(*done))
    assert done[0] not in model.sent[-1][1]


async def test_in_english_hindsight_does_not_overrule_a_done():
    berlin, hamburg = 'get_weather(city="Berlin")', 'get_weather(city="Hamburg")'
    texts = ["What is the weather in Berlin?", berlin, "What about Hamburg?", f"{berlin}\n{hamburg}"]
    texts.append("In Celsius please")
    assert texts[0] in (await helped(saying("guess"), chat(*texts))).sent[-1][1]
    assert (await helped(seeing_done_in(berlin), chat(*texts))).did == ["unchanged"]


@pytest.mark.parametrize(
    "messages",
    [
        chat("Refund the vase.", "Done. I have refunded $18.", "It should go to my Visa."),
        chat("这家店太好吃了", "正面", "上菜等了一个小时"),
    ],
)
async def test_a_notice_or_a_label_is_not_for_the_helper_to_decide(messages):
    helper = saying("guess")
    assert (await helped(helper, messages, tools=TOOLS)).did == ["unchanged"]
    assert not helper.helped


def fail(request):
    raise ModelError("no", "transient")


@pytest.mark.parametrize("script", [fail, lambda request: {"reply": "guess", "message": "other"}])
async def test_when_the_helper_fails_the_original_goes_out(script):
    model = await helped(Scripted(helper=script), EGGS)
    assert (model.sent, model.did) == (spoken(EGGS), ["fell back"])
