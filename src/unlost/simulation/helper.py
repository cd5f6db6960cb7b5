"""A model in the role of user or judge."""

from msgspec import Struct
from msgspec.structs import replace

from unlost.chat import Context, Model, Reply, Request
from unlost.errors import HarnessError, ModelError


class Helper(Struct, frozen=True):
    """Puts its role's settings on every request, and keeps its failures off the assistant's score."""

    model: Model
    temperature: float
    max_tokens: int
    seed: int | None = None
    context: Context = Context()

    def within(self, context: Context, seed: int) -> "Helper":
        return replace(self, context=replace(self.context, recorder=context.recorder), seed=seed)

    async def complete(self, request: Request) -> Reply:
        settings = {"temperature": self.temperature, "max_tokens": self.max_tokens, "seed": self.seed}
        try:
            return await self.model.complete(replace(request, context=self.context, **settings))
        except ModelError as error:
            if error.fault == "fatal":
                raise
            raise HarnessError(f"the {self.context.role} model failed: {error}") from error
