"""The agents in examples/agents, run by the real command against a scripted model."""

import itertools
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support.server import completion, failure, said_by
from support.sums import adder, numbers_told

import unlost

ROOT = Path(__file__).resolve().parents[2]


def environment(model):
    return {"PYTHONPATH": str(ROOT), "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "none"}


@pytest.fixture
def measure(cli, sums, tmp_path):
    def measure(spec, **env):
        done = cli(
            "run", sums, "--model", spec, "--settings", "sharded", "--repeats", 1, "--out", "run", **env
        )
        assert done.returncode == 0, done.stderr
        results = unlost.load(tmp_path / "run")
        assert (results.cell().performance, results.cell().conversations) == (100, 4)
        assert results.spend[0].input_tokens > 0
        return results

    return measure


def failing_once(script):
    calls = itertools.count()
    return lambda body: failure(503) if next(calls) == 5 else script(body)


def test_the_function(measure, serve):
    measure("python:examples.agents.function:reply", **environment(serve(failing_once(adder))))


def test_the_service(measure, serve, tmp_path):
    model = serve(failing_once(adder))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = str(spare.getsockname()[1])
    file = tmp_path / "service.toml"
    file.write_text((ROOT / "examples/agents/service.toml").read_text().replace("8123", port))
    env = os.environ | environment(model) | {"PORT": port, "AGENT_TOKEN": "a-long-secret"}
    command = [sys.executable, "-u", "-m", "examples.agents.service"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as service:
        try:
            assert "Running on" in service.stdout.readline()
            results = measure(f"agent:{file}", AGENT_TOKEN="a-long-secret")
        finally:
            service.kill()
    system = next(results.conversations()).system
    assert all(system in said_by("system", body) for body in model.bodies)
    assert all(len(set(told := said_by("user", body))) == len(told) for body in model.bodies)


def tool_user(body):
    """Writes down each message, then has the tool add the numbers, then repeats the tool's result."""
    last = body["messages"][-1]
    if last["role"] == "user":
        name, arguments = "write_down", {"fact": last["content"]}
    elif last["tool_call_id"].startswith("write_down"):
        assert last["content"].splitlines() == said_by("user", body)  # no other conversation's facts
        name, arguments = "add", {"numbers": numbers_told(body)}
    else:
        name, arguments = None, None
    function = {"name": name, "arguments": json.dumps(arguments)}
    calls = [{"id": f"{name}-{len(body['messages'])}", "type": "function", "function": function}]
    answer = (
        completion(None, "tool_calls", tool_calls=calls) if name else completion(f"It is {last['content']}.")
    )
    answer["choices"][0]["index"], answer["usage"]["total_tokens"] = 0, 15
    return answer | {"id": "1", "object": "chat.completion", "created": 1, "model": body["model"]}


def test_the_agent_with_tools(measure, serve, tmp_path):
    pytest.importorskip("pydantic_ai")
    model, scratch = serve(tool_user), tmp_path / "scratch"
    scratch.mkdir()
    results = measure("python:examples.agents.tools:Assistant", TMPDIR=str(scratch), **environment(model))
    conversation = next(results.conversations())
    assert [[call.name for call in turn.actions] for turn in conversation.turns] == [
        ["write_down", "add"]
    ] * 3
    assert all(conversation.system in "".join(said_by("system", body)) for body in model.bodies)
    assert results.spend[0].input_tokens == 10 * len(model.bodies)
    assert not list(scratch.glob("notebook-*"))
