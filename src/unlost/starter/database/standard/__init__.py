"""A shape is a question about some rows. The step decides how hard it is to say which rows."""

from collections.abc import Callable, Sequence
from functools import wraps
from random import Random

from unlost.starter.database.standard.conditions import STEPS
from unlost.starter.database.standard.questions import QUESTIONS, Question
from unlost.starter.database.standard.scene import Scene
from unlost.starter.drawing import SteppedShape
from unlost.starter.script import worded
from unlost.tasks.base import Problem


def draft(ask: Callable[[Scene], Question], rng: Random, step: int) -> tuple[Problem, list[str]]:
    """A problem, and queries that each miss one of its shards."""
    tables, conditions = rng.choice(STEPS[step])
    scene = Scene(rng, tables)
    for condition in conditions:
        condition(scene)
        scene.change_topic()
    question = ask(scene)
    query = f"SELECT {question.select} FROM {scene.source} WHERE {' AND '.join(scene.where)} {question.tail}"
    query = query.rstrip()
    instruction = worded(rng, " ".join([*scene.provisos, question.instruction]))
    shards, data = scene.shards(question.opening), {"schema_sql": scene.schema}
    return Problem(instruction, shards, scene.reference(query), data), scene.slips(query)


def _as_shape(ask: Callable[[Scene], Question]) -> SteppedShape:
    @wraps(ask)
    def shape(rng: Random, step: int) -> Problem:
        return draft(ask, rng, step)[0]

    return shape


SHAPES: Sequence[SteppedShape] = [_as_shape(ask) for ask in QUESTIONS]
