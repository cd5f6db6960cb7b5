import json

import pytest
from support.server import completion, said_by
from support.sums import adder, forgetful, sum_item, write_lines

import unlost
from unlost.learn.training import export_training


@pytest.fixture
def exported(serve, sums, tmp_path):
    def go(script, form, dataset=sums, **options):
        how = {"repeats": 1, "concurrency": 1}  # examples come in the order that conversations end
        unlost.run(dataset, model=serve(script).spec(), out=tmp_path / "run", **how | options)
        written = export_training(tmp_path / "run", form, tmp_path / "out")
        return [json.loads(line) for line in (tmp_path / "out").read_text().splitlines()], written

    return go


def reply(number):
    return [{"role": "assistant", "content": f"The answer is {number}."}]


def test_sft_trains_on_the_right_reply_alone(exported):
    examples, written = exported(adder, "sft", settings="full,sharded", repeats=2)
    assert [each["completion"] for each in examples] == [reply(1100 + 8 * n) for n in range(4)]
    assert [m["role"] for m in examples[0]["prompt"]] == ["system", *["user", "assistant"] * 2, "user"]
    assert examples[0].keys() == {"prompt", "completion"}
    assert written.left_out == {"of a single turn": 8, "the same as another": 4}


@pytest.mark.parametrize("source", [{"settings": "full,sharded"}, {"strategy": ["none", "consolidate"]}])
def test_dpo_sets_a_right_reply_against_the_lost_one(exported, source):
    examples, _ = exported(forgetful, "dpo", **{"settings": "sharded"} | source)
    assert [(each["chosen"], each["rejected"]) for each in examples] == [
        (reply(1100 + 8 * n), reply(1000 + 7 * n)) for n in range(4)
    ]
    assert examples[0]["prompt"][-1] == {"role": "user", "content": "the blue crate holds 1000"}


def test_a_reply_to_another_history_is_not_borrowed(exported):
    examples, written = exported(forgetful, "dpo", settings="sharded,snowball")
    assert (examples, written.left_out) == ([], {"with no right reply to their item": 4, "not lost": 4})


def test_a_lucky_guess_is_not_trained_on(exported):
    examples, written = exported(lambda _: "The answer is 1100.", "sft", settings="sharded", protocol="paper")
    assert examples == [] and "1 stopped at a right answer" in str(written)


@pytest.mark.parametrize("setting", ["sharded", "sharded-of-a-fork"])
def test_a_history_that_lacks_a_fact_borrows_no_reply(cli, sums, tmp_path, setting):
    item = sum_item(0)

    def logged(conv_type, turns, answer):
        trace = []
        for number, text in enumerate(turns, 1):
            reveal = [{"role": "log", "content": {"type": "shard_revealed", "shard_id": number}}]
            trace += [{"role": "user", "content": text}, *reveal * (conv_type == setting), *reply(answer)]
        trace.append({"role": "log", "content": {"type": "answer-evaluation", "is_correct": answer == 1100}})
        names = {"conv_id": f"{len(turns)}", "task": "math", "task_id": item["id"], "assistant_model": "m"}
        return names | {"conv_type": conv_type, "trace": trace}

    lost = [logged(setting, item["shards"][:told], 7) for told in (2, 3)]
    log = write_lines(tmp_path / "log.jsonl", [logged("full", [item["instruction"]], 1100), *lost])
    cli("import", str(log), "--items", str(sums), "--out", "run")
    done = cli("export", "run", "--format", "dpo")
    (example,) = map(json.loads, done.stdout.splitlines())
    assert example["prompt"][-1]["content"] == item["shards"][-1]
    assert "1 that ended before all was told" in done.stderr


def test_tool_calls_come_with_their_tools(exported):
    (item,) = unlost.items("starter", task="actions", limit=1)
    [(name, allowed)] = item.answer[0].items()
    right = {key: values[0] for key, values in allowed.items()}

    def caller(body):
        arguments = right if len(said_by("user", body)) == len(item.shards) else {}
        call = {"id": "c", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        return completion(None, tool_calls=[call])

    options = {"task": "actions", "limit": 1, "native_tools": True, "settings": "sharded"}
    (example,), _ = exported(caller, "sft", "starter", **options)
    assert example["completion"][0]["tool_calls"][0]["function"] == {"name": name, "arguments": right}
    assert example["tools"][0]["function"]["name"] == name
    assert {message["name"] for message in example["prompt"] if message["role"] == "tool"} == {name}


def test_the_command_counts_on_standard_error(exported, cli):
    exported(forgetful, "sft")
    done = cli("export", "run", "--format", "dpo")
    assert len(done.stdout.splitlines()) == 4
    assert done.stderr == "Wrote 4 examples. Left out 8 conversations: 8 of a single turn.\n"
    assert "did you mean 'sft'" in cli("export", "run", "--format", "sfft").stderr
