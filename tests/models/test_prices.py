"""Providers are built here but never opened, so nothing is called."""

import subprocess
import sys

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot

from unlost.chat import Usage
from unlost.models.pool import load_provider
from unlost.models.prices import listed_price
from unlost.models.provider import ModelOptions

USAGE = Usage(3000, 500, cache_read_tokens=1000, cache_write_tokens=700)


@pytest.fixture(autouse=True)
def no_ollama_host(monkeypatch):
    monkeypatch.delenv("OLLAMA_HOST", raising=False)


def by_the_library(provider, name, usage=USAGE):
    fields = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
    counts = genai_prices.Usage(**{field: getattr(usage, field) or 0 for field in fields})
    return float(genai_prices.calc_price(counts, name, provider_id=provider).total_price)


@pytest.mark.parametrize(
    ("spec", "provider"),
    [
        ("openai:gpt-4o-mini", "openai"),
        ("openai:gpt-4o-2024-08-06@http://gateway.test/v1", "openai"),
        ("openai:claude-sonnet-4-5-20250929@https://gateway.test/v1", "anthropic"),
        ("anthropic:claude-haiku-4-5", "anthropic"),
        ("gemini:gemini-2.5-pro", "google"),
        ("vertex:gemini-2.5-flash", "google"),
        ("bedrock:us.amazon.nova-pro-v1:0", "aws"),
        ("azure:gpt-4.1@https://r.openai.azure.com", "azure"),
        ("openrouter:openai/gpt-4o", "openrouter"),
        ("openai:llama-3.3-70b-versatile@https://api.groq.com/openai/v1", "groq"),
        ("openai:openai/gpt-oss-120b@https://api.together.xyz/v1", "together"),
    ],
)
def test_the_host_sets_the_price(spec, provider):
    model = load_provider(spec)
    assert 0 < model.price(USAGE) == pytest.approx(by_the_library(provider, model.spec.name))


@pytest.mark.parametrize(
    "spec",
    [
        "openai:no-such-model",
        "openai:gpt-oss-120b@http://box.test/v1",
        "openai:llama-3.3-70b-versatile@https://box.test/v1",
        "openai:claude-sonnet-4-5-distill-8b@http://box.test/v1",
        "openai:moonshotai/Kimi-K3@https://mine.modal.run/v1",
        "azure:production@https://r.openai.azure.com",
        "ollama:gpt-oss:120b-cloud",
        "openrouter:openrouter/auto",
    ],
)
def test_a_price_that_cannot_be_told_is_unknown(spec):
    assert load_provider(spec).price is None


@pytest.mark.parametrize("spec", ["ollama:gpt-oss:20b", "vllm:gpt-4o@http://box.test"])
def test_self_hosted_is_free(spec):
    assert load_provider(spec).price(USAGE) == 0


def test_a_given_price_wins_and_unknown_usage_has_no_cost():
    given = load_provider("openai:gpt-4o", ModelOptions(prices={"openai:gpt-4o": (1, 2)})).price
    assert given(Usage(10**6, 10**6)) == 3
    assert given(Usage(5)) is load_provider("openai:gpt-4o").price(Usage(5)) is None


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "perplexity"])
def test_the_quick_sum_agrees_with_the_library(provider):
    names = [model.id for model in get_snapshot().find_provider(None, provider, None).models]
    prices = {name: price for name in names if (price := listed_price(provider, name))}
    assert prices
    for usage in (USAGE, Usage(900_000, 7)):
        for name, price in prices.items():
            assert price(usage) == pytest.approx(by_the_library(provider, name, usage)), name


def test_a_self_hosted_model_loads_nothing_heavy():
    code = (
        "import sys; from unlost.models.pool import load_provider as load;"
        "load('openai:m@http://box.test/v1').price; print({'genai_prices', 'pydantic_ai'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
