"""What a call costs, in US dollars."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from unlost.chat import Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

Price = Callable[[Usage], float | None]
"""None where the usage is not known."""

_LISTED_AS = {"gemini": "google", "vertex": "google", "bedrock": "aws"}  # our name -> genai-prices' id
# Nobody else can host these, so a server that offers one is a gateway to its maker.
_CLOSED_MODELS = {"openai": r"(?:chat)?gpt-\d|o\d(?:-|$)", "anthropic": r"claude-", "google": r"gemini-"}
_RENTED_MACHINES = ("modal",)  # what runs at such a host is the customer's own, and billed by the hour
_EDITION = re.compile(r"(?:-(?:latest|preview|\d{4}-?\d\d-?\d\d|\d{3,4}|0$))+$")


def free(usage: Usage) -> float:
    return 0.0


def flat_price(per_million_in: float, per_million_out: float) -> Price:
    def price(usage: Usage) -> float | None:
        if usage.input_tokens is None or usage.output_tokens is None:
            return None
        return (usage.input_tokens * per_million_in + usage.output_tokens * per_million_out) / 1e6

    return price if per_million_in or per_million_out else free


def price_at(url: str, provider: str, name: str) -> Price | None:
    """The price of a model at an address. The host decides, since one model costs differently at each."""
    if provider == "openrouter":
        return listed_price(provider, name)
    # Loading the list is slow, and no host in it is reached by plain http.
    if url.startswith("https://") and (host := _host_of(url)):
        return listed_price(host, name, exactly=host == "azure")  # a deployment can be called anything
    makers = (maker for maker, names in _CLOSED_MODELS.items() if re.match(names, name, re.I))
    return next((listed_price(maker, name, exactly=True) for maker in makers), None)


def listed_price(provider: str, name: str, *, exactly: bool = False) -> Price | None:
    """The list price that ships with genai-prices, or None for a model that it does not know.

    Its matching is loose; with `exactly`, a name may differ from the listed one only by a date.
    """
    import genai_prices

    try:
        provider_id = _LISTED_AS.get(provider, provider)
        listed = genai_prices.calc_price(genai_prices.Usage(input_tokens=1), name, provider_id=provider_id)
    except LookupError:
        return None
    if exactly and _EDITION.sub("", name.lower()) != _EDITION.sub("", listed.model.id.lower()):
        return None
    dollars = _calculator(listed)
    if not dollars(1000, 1000, 0, 0):  # the list gives no figures for routers and for prices it lacks
        return free if name.endswith(":free") else None

    def price(usage: Usage) -> float | None:
        if usage.input_tokens is None or usage.output_tokens is None:
            return None
        read = min(usage.cache_read_tokens or 0, usage.input_tokens)
        written = min(usage.cache_write_tokens or 0, usage.input_tokens - read)
        return dollars(usage.input_tokens - read - written, usage.output_tokens, read, written)

    return price


def _calculator(listed: "PriceCalculation") -> Callable[[int, int, int, int], float]:
    """Dollars for tokens of fresh input, output, cache reads and cache writes."""
    from genai_prices.types import TieredPrices
    from genai_prices.types import Usage as Counts

    def exact(fresh: int, output: int, read: int, written: int) -> float:
        counts = Counts(
            input_tokens=fresh + read + written,
            output_tokens=output,
            cache_read_tokens=read,
            cache_write_tokens=written,
        )
        return float(listed.model.calc_price(counts, listed.provider).total_price)

    tiered = any(isinstance(rate, TieredPrices) for rate in vars(listed.model_price).values())
    if tiered or isinstance(listed.model.prices, list):  # the rate depends on the size or the hour
        return exact
    # The library costs more than the rest of a call, so ask it once for the rates.
    fee, million = exact(0, 0, 0, 0), 10**6
    a, b, c, d = ((exact(*(million * (kind == n) for n in range(4))) - fee) / million for kind in range(4))
    return lambda fresh, output, read, written: fee + a * fresh + b * output + c * read + d * written


def _host_of(url: str) -> str | None:
    from genai_prices.data_snapshot import get_snapshot

    hosts = (host.id for host in get_snapshot().providers if re.match(host.api_pattern, url))
    return next((host for host in hosts if host not in _RENTED_MACHINES), None)
