"""Call a provider directly, without a run round it."""

from contextlib import asynccontextmanager

import pytest

from unlost.chat import Message, Request
from unlost.errors import ModelError
from unlost.models.pool import load_provider
from unlost.models.provider import ModelOptions

HELLO = (Message("user", "Hello"),)


@asynccontextmanager
async def opened(spec, **options):
    model = load_provider(spec, ModelOptions(**options))
    try:
        await model.open()
        yield model
    finally:
        await model.close()


async def ask(model, messages=HELLO, **settings):
    return await model.complete(Request(tuple(messages), **settings))


async def answer(spec, messages=HELLO, **settings):
    async with opened(spec) as model:
        return await ask(model, messages, **settings)


async def refusal(spec, **settings):
    with pytest.raises(ModelError) as caught:
        await answer(spec, **settings)
    return caught.value


def in_turn(*answers):
    """A script that gives these answers in order."""
    remaining = iter(answers)
    return lambda _: next(remaining)
