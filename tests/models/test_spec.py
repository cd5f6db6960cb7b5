import pytest

from unlost.errors import InputError
from unlost.models.pool import load_provider
from unlost.models.spec import Spec


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("ollama:qwen3:8b", ("ollama", "qwen3:8b", None)),
        ("openai:org/m@http://h.test:8000/v1/", ("openai", "org/m", "http://h.test:8000/v1")),
        ("vertex:m@20250514", ("vertex", "m@20250514", None)),
        ("openai:@cf/meta/m@https://h.test/v1", ("openai", "@cf/meta/m", "https://h.test/v1")),
        ("local:/home/a@b.test/model", ("local", "/home/a@b.test/model", None)),
    ],
)
def test_parts(text, parts):
    spec = Spec.parse(text)
    assert (spec.provider, spec.name, spec.url) == parts


@pytest.mark.parametrize(
    "text",
    [
        "gpt-4o",
        "openai:",
        "openai:@http://h.test",
        "openai:m@localhost:8000/v1",
        "openai:m@api.h.test/openai/v1",
        "openai:m@ftp://h.test",
        "openai:m@me:hunter2@h.test:80/v1",
        "openai:m@http://",
        "openai:m@http://h.test:99999",
        "openai:m@http://h.test/v1#x",
        "openai:m@http://h.test/v1\n",
        "openai:m@http://me:hunter2@h.test",
        "openai:m@http://h.test/v1?key=hunter2",
    ],
)
def test_a_bad_spec_is_refused_without_showing_a_password(text):
    with pytest.raises(InputError) as caught:
        Spec.parse(text)
    assert "hunter2" not in str(caught.value)


REASONING = """o3 o4-mini openai/o1 gpt-5-mini gpt-oss:20b gemini-2.5-pro gemini-3-flash grok-4
    us.anthropic.claude-sonnet-4-5 qwen3:8b Qwen/Qwen3.5-9B deepseek-r1:7b deepseek-reasoner glm-4.6
    claude-3-7-sonnet Qwen3-4B-Thinking-2507"""
PLAIN = """gpt-4o gpt-4.1 gpt-5-chat-latest gpt-6b gemini-2.0-flash grok-4-fast-non-reasoning claude-3-5-haiku
    Qwen/Qwen-32B qwen2.5-3b Qwen3-4B-Instruct-2507 llama3.1:8b olmo2 glm-4-9b"""


@pytest.mark.parametrize("name", [*REASONING.split(), *PLAIN.split()])
def test_reasoning_models_are_known_by_name(name):
    assert load_provider(f"openai:{name}").reasons == (name in REASONING.split())
