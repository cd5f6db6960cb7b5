import json

import pytest

import unlost

MODEL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.mark.real_model
def test_a_real_model_plays_starter_items_from_the_command_line(cli, tmp_path):
    options = ("--task", "math,actions", "--limit", 1, "--repeats", 2, "--max-tokens", 40)
    done = cli("run", "--model", MODEL, *options, "--out", "r")
    assert done.returncode == 0, done.stderr
    report = json.loads(cli("report", "r", "--format", "json").stdout)
    assert [(cell["conversations"], cell["errors"]) for cell in report["cells"]] == [(2, 0)] * 6
    turns = [
        turn for conversation in unlost.load(tmp_path / "r").conversations() for turn in conversation.turns
    ]
    assert all(0 < turn.calls[0].usage.output_tokens <= 40 for turn in turns)
    assert len({turn.reply.text for turn in turns}) > len(turns) / 2
