"""OpenRouter picks a host for each call, so the true cost is the one that it reports."""

import math
from typing import Any

from msgspec.structs import astuple, replace

from unlost.chat import Call, Reply, Request, Usage
from unlost.models.openai import OpenAI
from unlost.models.prices import Price


class _Billed(Usage, frozen=True):
    dollars: float = 0.0


class OpenRouter(OpenAI):
    def usual_price(self) -> Price | None:
        """The list price still bounds a call before it is made."""
        if (listed := super().usual_price()) is None:
            return None
        return lambda usage: usage.dollars if isinstance(usage, _Billed) else listed(usage)

    def read(self, data: dict[str, Any]) -> Reply:
        reply, dollars = super().read(data), _dollars(data.get("usage"))
        if dollars is None:
            return reply
        return replace(reply, usage=replace(_Billed(*astuple(reply.usage)), dollars=dollars))

    async def complete(self, request: Request) -> Reply:
        """Record the reported cost of a model with no list price too."""
        if (recorder := request.context.recorder) is None:
            return await super().complete(request)

        def record(call: Call) -> None:
            if isinstance(call.usage, _Billed):
                *counts, dollars = astuple(call.usage)
                call = replace(call, usage=Usage(*counts), cost=dollars if call.cost is None else call.cost)
            recorder(call)

        return await super().complete(replace(request, context=replace(request.context, recorder=record)))


def _dollars(usage: Any) -> float | None:
    try:
        parts = [usage["cost"]]
        if usage.get("is_byok"):  # with the user's own key, `cost` is only OpenRouter's fee
            parts.append(usage["cost_details"]["upstream_inference_cost"])
        total = float(sum(parts))
    except (LookupError, TypeError, OverflowError):
        return None
    return total if 0 <= total < math.inf else None
