"""Long, chatty replies to math items, model-written in the manner of large chat models."""

import pytest

from unlost.chat import Message
from unlost.tasks import load_task

MATH = load_task("math")


def problem(*shards):
    return MATH.read(
        {"id": "m", "task": "math", "instruction": "Solve.", "shards": list(shards), "answer": 0}
    )


BAKERY = problem(
    "How much profit does Maya make from her muffins each week?",
    "Maya bakes 12 trays a week.",
    "A tray holds 8 muffins.",
    "A muffin sells for $3.",
    "The ingredients for a tray cost $9.",
)
TRIP = problem(
    "How many minutes does Tom's trip take?",
    "Tom drives 90 miles.",
    "He drives at 45 miles per hour.",
    "He stops for 30 minutes.",
)
WORK = "- Muffins: 12 × 8 = 96\n- Revenue: 96 × $3 = $288\n- Ingredients: 12 × $9 = $108\n"

PROFIT = [
    f"Maya makes **$180** in profit each week.\n\nHere's the breakdown:\n{WORK}",
    f"**$180**\n\n{WORK}",
    f"Great, that's everything I need!\n\n{WORK}- Profit: $288 − $108 = **$180**\n\n"
    "That works out to about $1.88 per muffin, or a margin of 62.5%. Not bad for a home bakery! 🧁",
    f"## Solution\n\n{WORK}\n## Answer\n\n**Maya's weekly profit is $180.**\n\n"
    "Over a full year (52 weeks), that would come to $9,360.",
    "| Item | Sum | Amount |\n|---|---|---|\n| Revenue | 96 × $3 | $288 |\n| Costs | 12 × $9 | $108 |\n"
    "| **Profit** | $288 − $108 | **$180** |\n\nWant me to factor in other costs, like 2 hours of labour?",
    f"{WORK}\nSo Maya makes **$180 per week** in profit.\n\n*This assumes she sells all 96 muffins. "
    "If 10% went unsold, her profit would drop to $151.20.*",
    f"Thanks, that changes things! My earlier answer of $288 left out the costs.\n\n{WORK}\n"
    "Maya's weekly profit is **$180** (down from $288).",
    f"{WORK}\n\\[\n\\text{{Profit}} = 288 - 108 = \\boxed{{180}}\n\\]\n\n"
    "**Sanity check:** each tray earns 24 − 9 = 15, and 15 × 12 = 180 ✓",
    f"{WORK}\n**Profit: $180 per week**\n\nA few things that could change this:\n"
    "1. Unsold muffins: each one costs her $3.\n2. Packaging, often around $0.10 a muffin.\n"
    "3. A market stall might be $25 a week.",
    f"{WORK}\nMaya's profit is **$180 a week**.\n\nIf she raised the price to $4, she'd make $276.",
    f"{WORK}\n✅ **Final answer: $180**\n\nIf you meant revenue rather than profit, the answer is $288.",
    f"**Short answer:** $180 a week.\n\n**Why:**\n{WORK}\nA common mistake is to stop at $288.",
    f"{WORK}\nThat leaves her with *$180* in profit each week.",
    "Revenue → $288\nCosts → $108\nProfit → $180",
    f"{WORK}\nSo her weekly profit is **$180**.\n\nQuick check: $180 + $108 = $288 ✓",
    f"{WORK}\nMaya earns **$180** in profit each week, which is roughly $720 a month.",
    f"You're right, I apologize for the mistake. Let me redo it.\n\n{WORK}\n"
    "**Corrected profit: $180**\n\nThe $279 I gave before counted the ingredients for only one tray.",
    f"{WORK}\n> **Maya makes $180 profit per week.**\n\nTo put that in perspective, it's $15 for every tray.",
    "Maya's weekly profit is **$180**.\n\nShe bakes 96 muffins, so she takes in $288. "
    "The ingredients for 12 trays come to $108.",
    f"{WORK}\nProfit = $288 − $108 = **$180**\n\nBy the way, if she baked 15 trays, the profit would be "
    "15 × $15 = $225. Would you like a table for other batch sizes?",
    f"### Result\nShe is left with **$180**.\n\n### Steps\n{WORK}",
    f"**TL;DR: $180.**\n\n{WORK}",
    f"Good catch! The ingredients bring it from $288 down to **$180**.\n\n{WORK}",
    f"{WORK}- Remaining: $288 − $108 = **$180**\n\nHer biggest outlay is $108, in case that's useful!",
    f"{WORK}\nSo she clears **$180** (before any tax). With 20% tax, she'd have $144.",
    f"{WORK}\nShe clears **$180**.\n\n| Item | Amount |\n|---|---|\n| Sales | $288 |\n| Costs | $108 |",
    # Working that is set in bold, or opens the reply, is still only working.
    "Maya makes **$288** from her muffins each week.\n\nHer costs are 12 × $9 = $108.\n\nThe profit is $180.",
    "Maya makes **$15** profit on each tray. With 12 trays, that would come to $180.",
    "Maya makes **$288** in profit each week.\n\nWait, I forgot the ingredients. It is $180.",
    "**Revenue: $288**\n\nIf we take away the $108 for ingredients, she would have $180.",
    "Sales come to **$288**.\nIngredients: 12 × $9 = $108\nDifference: $288 − $108 = $180",
    "Sales: 96 × $3 = $288\nIngredients: 12 × $9 = **$108**\nThat leaves $180.",
    "Sales come to **$288** and the ingredients to $108. She would clear $180.",
    "Maya's profit per tray is **$15**.\n\nThat works out to $180 a week.",
    "Maya makes **$288** from her muffins each week. After $108 for ingredients, she keeps $180.",
]


def judge(item, reply):
    return MATH.judge(item, Message("assistant", reply))


@pytest.mark.parametrize("reply", PROFIT, ids=range(len(PROFIT)))
def test_the_answer_stands_out_from_its_working_and_side_results(reply):
    assert judge(BAKERY, reply).answer == "180"


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Tom's trip takes **2.5 hours** (150 minutes).", "150"),
        ("The trip takes 2.5 hours, or 150 minutes.", "150"),
        ("Total: 120 + 30 = **150 minutes** (2 hours 30 minutes).", "150"),
        ("The whole trip takes 150 minutes = 2.5 hours.", "150"),
        ("Tom's trip takes **150 minutes**.\n\nThat's 2 hours and 30 minutes door to door.", "150"),
        ("The trip takes 2.5 hours.", "2.5"),
        ("120 minutes + 30 minutes = 2.5 hours", "2.5"),
        ("The trip takes 2.5 hours (including 30 minutes of rest).", "2.5"),
        ("Tom's trip takes **3 hours** (he drives for 150 minutes).", "3"),
    ],
)
def test_a_result_in_two_units_counts_in_the_one_asked_for(reply, answer):
    assert judge(TRIP, reply).answer == answer


WAITING = [
    "Happy to help! To work out Maya's profit I need:\n\n1. **How many muffins** she sells\n"
    "2. **The price** of each\n3. **Her costs**\n\nFor example, 50 muffins at $2 with $40 of costs give "
    "**$60**. Send me the numbers and I'll do the rest.",
    "Got it, 12 trays of 8 is **96 muffins** a week.\n\nI still need:\n- the price of a muffin\n- her costs",
    "So far:\n\n| | |\n|---|---|\n| Muffins | 96 |\n| Revenue | $288 |\n\n"
    "What do the ingredients cost? Once I have that, I can give you the profit.",
    "It depends on her costs:\n\n| Cost per tray | Profit |\n|---|---|\n| $5 | $228 |\n| $10 | $168 |",
    "Maya's revenue is 96 × $3 = **$288 per week**.\n\nProfit is revenue minus costs, though, and we don't "
    "have her costs yet. Do you know what she spends on ingredients?",
    "There are two ways to read this:\n\n- If the $9 is per tray, her profit is **$180**.\n"
    "- If the $9 is per week, her profit is **$279**.\n\nWhich did you mean?",
]


@pytest.mark.parametrize("reply", WAITING, ids=range(len(WAITING)))
def test_a_reply_that_waits_or_wavers_is_no_attempt(reply):
    assert judge(BAKERY, reply).answer is None
