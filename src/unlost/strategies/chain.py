"""Read a strategy's name, such as `ledger+verify:tries=3`, and build what it names."""

import inspect
from collections.abc import Callable, Mapping
from typing import Protocol, cast, get_args

from unlost import plugins
from unlost.chat import Model, Reply, Request
from unlost.errors import InputError
from unlost.strategies.cache import Cached, MemoryCache
from unlost.text import choices, digest
from unlost.usercode import loading
from unlost.usercode.fingerprint import fingerprint
from unlost.usercode.parameters import by_name, converted, parameters_of, split_parameters, type_of

MAX_LINKS = 8

Factory = Callable[..., Model]
"""Makes a strategy of the Model that it is given first."""


class Models(Protocol):
    """Finds a model by its spec. A factory that has a parameter `models` is handed one."""

    def __call__(self, spec: str, /) -> Model: ...


def _no_models(spec: str) -> Model:
    raise InputError(f"the strategy names the model {spec!r}, and no other model is available here")


def links_of(name: str) -> list[str]:
    """The strategies in a chain, without their parameters. None is loaded."""
    return [link.partition(":")[0].strip() for link in name.split("+")]


def is_a_baseline(name: str) -> bool:
    """Whether it is unsafe to serve whatever it scores: sharded items never need the replies it drops."""
    return "omit" in links_of(name)


class Chain:
    """The strategies of `a+b`, outermost first. `none` is the empty chain."""

    def __init__(self, name: str, factory: Factory | None = None) -> None:
        """With a `factory`, that is the only link, and the name is just a label."""
        links = [link for link in map(str.strip, name.split("+")) if link != "none"]
        if len(links) > MAX_LINKS:
            raise InputError(f"the strategy has {len(links)} links; chain at most {MAX_LINKS}")
        self.name = name
        self.factory = factory
        self._links = [_Link(name, factory)] if factory else [_Link(link) for link in links]

    def __bool__(self) -> bool:
        return bool(self._links)

    @property
    def rewrites_history(self) -> bool:
        """A factory is taken to, unless it has the attribute `rewrites_history = False`."""
        return any(getattr(link.factory, "rewrites_history", True) for link in self._links)

    @property
    def version(self) -> str:
        """Changes when the same name would act differently. It is whole once the chain has been applied."""
        return digest([link.version for link in self._links])

    def apply(self, model: Model, models: Models = _no_models) -> Model:
        """Wrap a model. The result keeps no state of its own, so it can serve any number of conversations."""
        for link in reversed(self._links):
            model = link.build(model, models)
        return model


class WithStrategy:
    """A model inside a strategy, with a cache of its own. A run takes it apart to count the model's calls."""

    def __init__(self, model: Model, chain: Chain) -> None:
        self.model, self.chain = model, chain
        self._whole = Cached(chain.apply(model), MemoryCache())

    async def complete(self, request: Request) -> Reply:
        return await self._whole.complete(request)


class _Link:
    def __init__(self, text: str, factory: Factory | None = None) -> None:
        self._name, self._given = (text, {}) if factory else split_parameters(text)
        self.factory = factory or _factory(self._name)
        self.version: object = None

    def build(self, model: Model, models: Models) -> Model:
        taken = by_name(parameters_of(self.factory)[1:])  # those that come after the model
        values = {key: self._value(key, text, taken, models) for key, text in self._given.items()}
        if "models" in taken:
            values["models"] = models
        for key, parameter in taken.items():
            if parameter.default is parameter.empty and key not in values:
                raise InputError(f"the strategy {self._name} needs a parameter; write {self._name}:{key}=...")
        built = self.factory(model, **values)
        if not callable(getattr(built, "complete", None)):
            raise InputError(f"{self._name} does not make a Model; return an object with `async complete`")
        self.version = getattr(built, "version", None) or fingerprint(self.factory, self.factory.__module__)
        return built

    def _value(self, key: str, text: str, taken: Mapping[str, inspect.Parameter], models: Models) -> object:
        known = [name for name in taken if name != "models"]
        if key not in known:
            fix = choices(key, known) if known else "it takes none"
            raise InputError(f"the strategy {self._name} has no parameter {key!r}; {fix}")
        if Model in (kind := type_of(taken[key]), *get_args(kind)):
            return models(text)
        return converted(text, taken[key], f"the strategy {self._name}")


def _factory(name: str) -> Factory:
    known = plugins.names("strategies")
    factory: object
    if name.startswith("python:"):
        factory = loading.import_object(name.removeprefix("python:"))
    elif name.startswith("object:"):
        raise InputError(f"{name} is the name of a Python object; write it as python:module:factory")
    elif name in known:
        factory = plugins.load("strategies", name)
    elif name.partition(":")[0] in known:
        raise InputError(f"the strategy {name!r} is wrong; write a parameter as NAME:key=value")
    else:
        fix = choices(name, ["none", "python:module:factory", *known])
        raise InputError(f"unknown strategy {name!r}; {fix}")
    if not callable(factory):
        raise InputError(f"{name} is not a function or a class; name one that takes a Model")
    return cast(Factory, factory)
