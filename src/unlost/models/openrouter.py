"""OpenRouter picks a host for each call, so the true cost is the one that it reports."""

import math
from typing import Any

from msgspec.structs import replace

from unlost.chat import Reply
from unlost.models.openai import OpenAI


class OpenRouter(OpenAI):
    def read(self, data: dict[str, Any]) -> Reply:
        reply = super().read(data)
        return replace(reply, usage=replace(reply.usage, dollars=_dollars(data.get("usage"))))


def _dollars(usage: Any) -> float | None:
    try:
        parts = [usage["cost"]]
        if usage.get("is_byok"):  # with the user's own key, `cost` is only OpenRouter's fee
            parts.append(usage["cost_details"]["upstream_inference_cost"])
        total = float(sum(parts))
    except (LookupError, TypeError, OverflowError):
        return None
    return total if 0 <= total < math.inf else None
