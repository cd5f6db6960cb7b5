"""Chatty replies that hold more than one query, function or list of calls. All are model-written."""

import pytest

from unlost.chat import Message
from unlost.tasks import load_task

WORDS = {"id": "a", "instruction": "Do it.", "shards": ["Do it."]}
RECORDS = {
    "database": {
        "schema_sql": "CREATE TABLE person (name TEXT, age INT)",
        "answer": "SELECT name FROM person WHERE age > 20",
    },
    "code": {"signature": "def evens(numbers):", "tests": [{"args": [[1, 2, 4]], "expected": 2}]},
    "actions": {
        "functions": [
            {"name": "f", "parameters": {"type": "dict", "properties": {"x": {"type": "integer"}}}}
        ],
        "answer": [{"f": {"x": [1]}}, {"f": {"x": [2]}}],
    },
}
# The language of the fence, the answer, and a variant of it.
BLOCKS = {
    "database": (
        "sql",
        "SELECT name\nFROM person\nWHERE age > 20",
        "SELECT name\nFROM person\nWHERE age >= 20",
    ),
    "code": (
        "python",
        "def evens(numbers):\n    return sum(n % 2 == 0 for n in numbers)",
        "def evens(numbers):\n    return [n for n in numbers if n % 2 == 0]",
    ),
    "actions": ("python", "[f(x=1), f(x=2)]", "[f(x=1), f(x=3)]"),
}

REPLIES = [
    # The answer, then an offer.
    "Here you go:\n{meant}\nIf you also want the edge case included:\n{other}\nLet me know!",
    "{meant}\n**How it works:**\n- It filters.\n- Then it returns the result.\n\n**Alternative:**\n{other}",
    "## Solution\n{meant}\n## Variations\n\n**Including the boundary:**\n{other}",
    "{meant}\nI assumed a strict reading. If that's wrong, use this instead:\n{other}",
    "{meant}\nWant the other behaviour? Just swap one part:\n{other}",
    "**Option 1 (recommended):**\n{meant}\n**Option 2:**\n{other}\nI'd go with option 1.",
    "{meant}\nNote that this won't handle every case. Should you need that, you could write:\n{other}",
    "Here's the updated version:\n{meant}\nFor comparison, the previous one was:\n{other}",
    "{meant}\n⚠️ A common mistake is to write it like this:\n{other}\nThat gives the wrong result.",
    "{meant}\nAvoid this version, which looks right but is not:\n{other}",
    "{meant}\nDepending on your data, this may be a better fit:\n{other}",
    "{meant}\nIf you'd like the full list rather than this, here's a simple tweak:\n{other}",
    "First, here is what you asked for:\n{meant}\nIf you prefer it the other way:\n{other}",
    "{meant}\nActually, if you want the boundary as well, you can use:\n{other}",
    "{meant}\nOne caveat: I read it strictly. In case you meant it loosely, the fix is small:\n{other}",
    "{meant}\nTo include the boundary too, change it to:\n{other}",
    "Here's my attempt:\n{meant}\nAlternatively:\n{other}",
    "{meant}\n**What changed:** the last part.\n\nPrefer something shorter? This works too:\n{other}",
    "{meant}\n### Notes\n- It won't fail on large data.\n\n### A simpler form\n{other}",
    "{meant}\nThis replaces what I gave you earlier, which was:\n{other}",
    "{meant}\nHowever, some people prefer this style:\n{other}\nEither is fine.",
    "{meant}\nWithout the last requirement it would simply be:\n{other}",
    # A draft, then the answer.
    "{other}\nWait, that misses your last point. Let me redo it:\n{meant}",
    "A naive version would be:\n{other}\nThat breaks on the edge case. Here's one that doesn't:\n{meant}",
    "I originally suggested:\n{other}\nGiven what you just told me, go with:\n{meant}",
    "Let's build it up. The core:\n{other}\nAdding your last requirement:\n{meant}",
    "{other}\nScratch that, I overlooked your last message.\n{meant}",
    "Here's a naive version:\n{other}\nWith the boundary:\n{meant}",
    "Old:\n{other}\nNew:\n{meant}",
    "Right now we have\n{other}\nand all it needs is the last requirement:\n{meant}",
    "{other}\nHowever, this fails on the boundary. Use:\n{meant}",
    "**Before:**\n{other}\n**After:**\n{meant}",
    "Previously we had:\n{other}\nWith your new requirement, it becomes:\n{meant}",
    "### Step 1: the basics\n{other}\n### Step 2: add the condition\n{meant}",
    "You might be tempted to write:\n{other}\nBut that is off by one. Use this instead:\n{meant}",
    "{other}\nHmm, that's not quite it.\n\nLet me think. You said strictly. I used the loose form. "
    "It needs the strict one. Here it is:\n{meant}",
    "❌ **Wrong:**\n{other}\n✅ **Right:**\n{meant}",
    "{other}\nOops, there's a typo above. It should read:\n{meant}\nIf you need the loose form:\n{other}",
    "The basic idea looks like this:\n{other}\nPutting it all together:\n{meant}",
    "**Option A:**\n{other}\n**Option B (recommended):**\n{meant}",
]


def found(name, reply):
    task = load_task(name)
    item = task.read({**WORDS, "task": name, **RECORDS[name]})
    return task.judge(item, Message("assistant", reply)).answer


def fence(body, language=""):
    return f"\n```{language}\n{body}\n```\n"


@pytest.mark.parametrize("name", BLOCKS)
@pytest.mark.parametrize("reply", REPLIES, ids=range(len(REPLIES)))
def test_the_words_round_a_block_decide_whether_it_is_the_answer(name, reply):
    language, *bodies = BLOCKS[name]
    for meant, other in (bodies, bodies[::-1]):
        answer = found(name, reply.format(meant=fence(meant, language), other=fence(other, language)))
        # Of two functions with one name, Python keeps the later.
        assert answer.endswith(meant) if name == "code" else answer == meant


QUERY, FUNCTION, CALLS = (answer for _, answer, _ in BLOCKS.values())
INNER = "SELECT avg(age) FROM person"
OUTER = f"SELECT name FROM person WHERE age > ({INNER})"
HELPER = "def even(n):\n    return n % 2 == 0"
USER = "def evens(numbers):\n    return sum(map(even, numbers))"


@pytest.mark.parametrize(
    ("name", "reply", "answer"),
    [
        ("database", f"{fence(OUTER)}Now for the inner part:{fence(INNER)}", OUTER),
        ("database", f"First the average:{fence(INNER)}Then:{fence(OUTER)}", OUTER),
        ("database", fence(f"{QUERY};\n\n-- Or, for the average:\n{INNER};"), QUERY),
        (
            "database",
            f"{fence(QUERY)}It handles NULLs, so none show up.\nWith a subquery:{fence(OUTER)}",
            QUERY,
        ),
        ("code", f"{fence(FUNCTION)}A bonus:" + fence("def odds(xs):\n    return len(xs) % 2"), FUNCTION),
        (
            "code",
            f"{fence(FUNCTION)}The fix:" + fence("def evens(numbers):\n    # ...\n    return n"),
            FUNCTION,
        ),
        ("code", f"{fence(USER)}If you lack the helper:{fence(HELPER)}", f"{USER}\n\n{HELPER}"),
        ("code", fence("def evens(numbers):\n    ...") + f"Filled in:{fence(FUNCTION)}", FUNCTION),
        ("actions", f"Here is an example: {CALLS}\nWant me to add a third?", CALLS),
        ("actions", "f(x=1)\nYou can also call f(x=2) for the second.", "f(x=1)\nYou can also call f(x=2)"),
        ("actions", 'I only need the value, and then I will call [f(x="<your value>")].', None),
        ("actions", "Once I know x, the call will look like [f(x=1)]. What is x?", None),
    ],
    ids=lambda value: value if value in BLOCKS else "",
)
def test_excerpts_helpers_and_templates(name, reply, answer):
    assert found(name, reply) == answer
