"""Chatty replies to the tasks that BLEU grades. All are model-written."""

import pytest

from unlost.tasks import load_task

TEXT = "The council met on Monday and voted to rebuild the old bridge."
CHATTY = [
    "Sure! Here's the translation so far:\n\n{}",
    "Here is the description:\n\n> {}\n\nThis covers the highlighted cells and nothing else.",
    "Thanks, that helps.\n\nHere's the updated sentence:\n\n**{}**",
    "## English translation\n\n{}",
    "**Translation:**\n\n{}\n\n**Notes:**\n- *Rat* can mean council or advice.\n- I kept the tense.",
    "{}\n\n*Note: I rendered the name as it stands.*",
    "{}\n\n---\n\n### Translator's notes\n\n1. The second clause is ambiguous.",
    "{}\n\nWant me to make it more formal?",
    "{}\n\nI hope this helps! Send me the next part when you're ready.",
    "Here you go:\n\n---\n\n{}\n\n---\n\nLet me know if you'd like changes.\nI can also shorten it.",
    "Certainly! Here is the sentence:\n\n*{}*",
    'Revised sentence:\n"{}"\n\nExplanation: it now names the day.',
    "```text\n{}\n```\n\nI chose “rebuild” over “restore”, since the bridge is gone.",
    "[Part 1]\n{}\n\nA few notes on word choice:\n- “Council” is the town's.",
    "{}\n\n**Alternatives:**\n- On Monday the council chose to rebuild.\n- The bridge will be rebuilt.",
    "> **{}**\n\nJust let me know if you want it shorter.",
]


async def score(name, reply, reference=TEXT):
    task = load_task(name)
    item = task.read({"id": "b", "task": name, "instruction": "Do.", "shards": ["Do."], "answer": reference})
    return (await task.grade(item, reply, None)).score


@pytest.mark.parametrize("name", ["data2text", "translation"])
@pytest.mark.parametrize("reply", CHATTY, ids=range(len(CHATTY)))
async def test_chat_costs_nothing_and_earns_nothing(name, reply):
    assert await score(name, reply.format(TEXT)) == 1
    assert await score(name, reply.format("It rained.")) < 0.1


async def test_more_candidates_buy_no_more_tries():
    assert await score("data2text", f"It rained.\n\nAlternatives:\n{TEXT}") < 0.7


async def test_a_text_that_looks_like_chat_is_still_scored_whole():
    text = "Here is what the mayor said:\nThe bridge will be rebuilt.\nNote: it is closed until May."
    assert await score("translation", text, text.replace("\n", " ")) == 1
