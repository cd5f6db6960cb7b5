from random import Random

import pytest

from unlost.starter import STEPS, generate_step
from unlost.starter.database.standard import draft
from unlost.starter.database.standard.questions import QUESTIONS
from unlost.tasks.database import Database

SHARDS = {1: (4, 6), 2: (5, 7), 3: (4, 7), 4: (5, 8), 5: (7, 9), 6: (9, 11)}


@pytest.fixture
async def task():
    task = Database()
    yield task
    await task.close()


@pytest.mark.parametrize("step", STEPS)
async def test_every_shape_can_be_graded(task, step):
    items = generate_step(task, step, 0, 200)
    assert len({item.data["shape"] for item in items}) >= 20
    low, high = SHARDS[step]
    assert {len(item.shards) for item in items} == set(range(low, high + 1))
    assert not set("<|>«{") & set("".join(item.instruction + "".join(item.shards) for item in items))
    await task.prepare(items[: len(QUESTIONS)])


@pytest.mark.parametrize(("step", "ask"), list(zip(STEPS, QUESTIONS[11:5:-1], strict=True)))
async def test_the_reference_passes_and_missing_any_shard_fails(task, step, ask):
    """benchmarks/starter_facts.py does this for every shape at every step."""
    problem, slips = draft(ask, Random(0), step)
    told = {"instruction": problem.instruction, "shards": problem.shards, "answer": problem.answer}
    item = task.read({"id": "q", "task": "database", **told, **problem.data})
    assert len(slips) >= len(item.shards) - 1
    scores = [(await task.grade(item, query, None)).score for query in (item.answer, *slips)]
    assert scores == [1] + [0] * len(slips)
