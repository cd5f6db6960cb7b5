"""What a call costs, in US dollars."""

from collections.abc import Callable

from unlost.chat import Usage

Price = Callable[[Usage], float | None]
"""None where the usage is not known."""


def free(usage: Usage) -> float:
    return 0.0


def flat_price(per_million_in: float, per_million_out: float) -> Price:
    def price(usage: Usage) -> float | None:
        if usage.input_tokens is None or usage.output_tokens is None:
            return None
        return (usage.input_tokens * per_million_in + usage.output_tokens * per_million_out) / 1e6

    return price if per_million_in or per_million_out else free


def listed_price(provider: str, name: str) -> Price | None:
    """The list price that ships with genai-prices, or None for a model that it does not know."""
    import genai_prices

    try:
        listed = genai_prices.calc_price(genai_prices.Usage(input_tokens=1), name, provider_id=provider)
    except LookupError:
        return None

    def price(usage: Usage) -> float | None:
        if usage.input_tokens is None or usage.output_tokens is None:
            return None
        cached = min(usage.cache_read_tokens or 0, usage.input_tokens)
        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=cached,
            cache_write_tokens=min(usage.cache_write_tokens or 0, usage.input_tokens - cached),
        )
        return float(listed.model.calc_price(counts, listed.provider).total_price)

    return price
