"""The same work in Inspect AI: tell each shard, grade the last reply by its number, keep a log."""

import json
import sys
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser
from inspect_ai.scorer import match
from inspect_ai.solver import solver, system_message


@solver
def sharded():
    async def solve(state, generate):
        state = await generate(state)
        for shard in state.metadata["later"]:
            state.messages.append(ChatMessageUser(content=shard))
            state = await generate(state)
        return state

    return solve


if __name__ == "__main__":
    url, path, repeats, in_flight, logs = sys.argv[1:]
    items = [json.loads(line) for line in Path(path).read_text().splitlines()]
    samples = [
        Sample(item["shards"][0], target=str(item["answer"]), metadata={"later": item["shards"][1:]})
        for item in items
    ]
    task = Task(
        samples,
        solver=[system_message("You solve math word problems."), sharded()],
        scorer=match(numeric=True),
    )
    (log,) = eval(
        task,
        model="openai-api/bench/bench",
        model_base_url=url,
        model_args={"api_key": "none"},
        epochs=int(repeats),
        max_connections=int(in_flight),
        log_dir=logs,
        display="none",
    )
    sys.exit(log.status != "success")
