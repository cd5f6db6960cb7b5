"""A Pydantic AI agent with tools, which keeps its own history and a notebook for each conversation.

    pip install 'pydantic-ai-slim[openai]'
    unlost run --model python:examples.agents.tools:Assistant --task math --limit 5

It reads OPENAI_API_KEY, and OPENAI_BASE_URL and AGENT_MODEL if you set them.
"""

import math
import os
import tempfile
from pathlib import Path

from pydantic_ai import Agent, RunContext, exceptions
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.models.openai import OpenAIChatModel

import unlost

agent = Agent(
    OpenAIChatModel(os.environ.get("AGENT_MODEL", "gpt-4o-mini")),
    deps_type=Path,
    instructions="Write down each fact that the user gives you, and use the tools for arithmetic.",
)

# What the model's server does wrong is not the agent's failure. The first match counts.
FAULTS = {
    exceptions.ModelContextWindowExceededError: "overflow",
    exceptions.ModelAuthenticationError: "fatal",
    exceptions.ModelNotFoundError: "fatal",
    exceptions.ModelQuotaExceededError: "fatal",
    exceptions.ModelRateLimitError: "rate_limit",
    exceptions.ModelUnavailableError: "transient",
    exceptions.ModelServerError: "transient",
    exceptions.ModelConnectionError: "transient",
}


@agent.tool
def write_down(context: RunContext[Path], fact: str) -> str:
    """Add a fact to the notebook, and read the whole notebook back."""
    with context.deps.open("a", encoding="utf-8") as notebook:
        print(fact, file=notebook)
    return context.deps.read_text(encoding="utf-8")


@agent.tool_plain
def add(numbers: list[float]) -> float:
    """Add numbers. To subtract one, make it negative."""
    return math.fsum(numbers)


@agent.tool_plain
def multiply(numbers: list[float]) -> float:
    """Multiply numbers."""
    return math.prod(numbers)


class Assistant:
    """unlost makes one of these for each conversation."""

    holds_history = True

    def setup(self):
        self.folder = tempfile.TemporaryDirectory(prefix="notebook-")
        self.history = []

    async def __call__(self, messages):
        try:
            result = await agent.run(
                messages[-1]["content"],
                instructions=[message["content"] for message in messages if message["role"] == "system"],
                message_history=self.history,
                deps=Path(self.folder.name, "notebook.txt"),
            )
        except tuple(FAULTS) as error:
            fault = next(fault for kind, fault in FAULTS.items() if isinstance(error, kind))
            raise unlost.ModelError(str(error), fault) from error
        self.history = result.all_messages()
        parts = [part for message in result.new_messages() for part in message.parts]
        return {
            "content": result.output,
            "actions": [
                {"name": part.tool_name, "arguments": part.args}
                for part in parts
                if isinstance(part, ToolCallPart)
            ],
            "usage": {"input_tokens": result.usage.input_tokens, "output_tokens": result.usage.output_tokens},
        }

    def teardown(self):
        self.folder.cleanup()
