"""The standard suite's requests: an errand, told by one of its step's recipes."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from unlost.starter.actions.standard.errands import ERRANDS, Argument, Errand
from unlost.starter.actions.standard.request import Request
from unlost.starter.drawing import SteppedShape
from unlost.tasks.base import Problem


class _Recipe(NamedTuple):
    size: int
    subjects: Callable[[Request], None]
    amount: Callable[[Request, Argument], None]
    detail: Callable[[Request, Argument], None] | None = None
    late: tuple[Callable[[Request], None], ...] = ()


_R = Request
# A total goes with nothing that adds or removes calls, since it could then be read two ways.
_RECIPES = {
    1: (
        _Recipe(1, _R.mentioned, _R.plain, _R.plain),
        _Recipe(1, _R.mentioned, _R.plain, _R.plain, (_R.option_for_all,)),
        _Recipe(1, _R.mentioned, _R.plain, None, (_R.option_for_all,)),
        _Recipe(2, _R.mentioned, _R.own),
    ),
    2: (
        _Recipe(2, _R.copied, _R.plain),
        _Recipe(2, _R.copied, _R.plain, _R.plain),
        _Recipe(2, _R.mentioned, _R.own),
        _Recipe(2, _R.numbered, _R.own),
        _Recipe(3, _R.copied, _R.plain),
    ),
    3: (
        _Recipe(2, _R.mentioned, _R.own, _R.shared, (_R.option_for_all,)),
        _Recipe(2, _R.numbered, _R.own, _R.own),
        _Recipe(2, _R.mentioned, _R.shared, _R.own, (_R.option_for_one,)),
        _Recipe(3, _R.mentioned, _R.exception),
        _Recipe(3, _R.mentioned, _R.shared, _R.exception),
    ),
    4: (
        _Recipe(3, _R.mentioned, _R.exception, _R.shared, (_R.option_for_one,)),
        _Recipe(2, _R.mentioned, _R.relative, _R.own, (_R.option_for_one,)),
        _Recipe(2, _R.numbered, _R.own, _R.shared, (_R.rider,)),
        _Recipe(2, _R.mentioned, _R.own, None, (_R.doubled,)),
        _Recipe(3, _R.numbered, _R.own, _R.exception),
    ),
    5: (
        _Recipe(3, _R.numbered, _R.relative, _R.exception, (_R.option_for_one,)),
        _Recipe(3, _R.mentioned, _R.remainder, _R.exception, (_R.option_for_the_rest,)),
        _Recipe(3, _R.mentioned, _R.exception, _R.exception, (_R.rider, _R.option_for_one)),
        _Recipe(3, _R.mentioned, _R.own, _R.shared, (_R.rider, _R.followed_up)),
    ),
    6: (
        _Recipe(4, _R.mentioned, _R.remainder, _R.exception, (_R.option_for_the_rest, _R.followed_up)),
        _Recipe(4, _R.mentioned, _R.relative, _R.exception, (_R.option_for_the_rest, _R.dropped)),
        _Recipe(4, _R.mentioned, _R.relative, None, (_R.dropped, _R.followed_up, _R.doubled)),
        _Recipe(3, _R.numbered, _R.relative, None, (_R.option_for_one, _R.followed_up, _R.doubled)),
    ),
}


def _shape(errand: Errand) -> SteppedShape:
    def draw(rng: Random, step: int) -> Problem:
        recipe = rng.choice(_RECIPES[step])
        request = Request(rng, errand, recipe.size)
        recipe.subjects(request)
        recipe.amount(request, errand.amount)
        if recipe.detail:
            recipe.detail(request, errand.detail)
        for fact in recipe.late:
            fact(request)
        return request.problem()

    draw.__name__ = errand.function
    return draw


SHAPES = [_shape(errand) for errand in ERRANDS]
