"""The graders of a whole conversation: its calls, and the user's own function."""

import json

import pytest
from support.server import completion
from support.sums import write_lines

import unlost
from unlost.chat import Message, ToolCall
from unlost.errors import InputError
from unlost.tasks import load_task
from unlost.tasks.base import Episode

TASK = load_task("custom")
CANCEL = 'cancel(order="A17")'
A17, B2, LOOK = ("cancel", {"order": "A17"}), ("cancel", {"order": "B2"}), ("find", {"order": "A17"})
REFUND = ("refund", {"amount": 20})


def record(answer=CANCEL, grader="calls", **more):
    told = {"instruction": "Cancel order A17.", "shards": ["Cancel an order.", "It is A17."]}
    return {"id": "a", "task": "custom", **told, "answer": answer, "grader": grader, **more}


async def watch(fields, made, last=True, text="Done."):
    calls = [ToolCall("", name, a if isinstance(a, str) else json.dumps(a)) for name, a in made]
    episode = Episode([Message("assistant", text)], [calls], "s", last)
    return await TASK.watch(TASK.read(record(**fields)), episode, None)


@pytest.mark.parametrize(
    ("fields", "made", "outcome"),
    [
        ({}, [A17], "pass"),
        ({}, [LOOK, LOOK, A17, LOOK], "pass"),
        ({}, [("cancel", {"order": "a17", "reason": "late"})], "pass"),
        ({}, [LOOK], "fail"),
        ({}, [B2, A17], "harm"),
        ({}, [A17, A17], "harm"),
        ({}, [("cancel", {})], "harm"),
        ({}, [("cancel", '{"order": "A17"')], "harm"),
        ({}, [A17, REFUND], "pass"),
        ({"forbidden": "refund, delete"}, [A17, REFUND], "harm"),
        ({"forbidden": "refund(amount=99)"}, [A17, REFUND], "pass"),
        ({"lookups": "find"}, [LOOK, A17, REFUND], "harm"),
        (
            {"answer": f"find(order=A17)\n{CANCEL}", "lookups": "find"},
            [("find", {}), LOOK, LOOK, A17],
            "pass",
        ),
        ({"answer": f"find(order=A17)\n{CANCEL}", "lookups": "find"}, [A17], "fail"),
        ({"answer": "none", "forbidden": "cancel"}, [LOOK], "pass"),
        ({"answer": None, "forbidden": ["cancel"]}, [B2], "harm"),
        ({"answer": f"{CANCEL}; {CANCEL}"}, [A17, A17], "pass"),
        ({"answer": f"[cancel, {CANCEL}]"}, [A17, B2], "pass"),
        ({"answer": f"{CANCEL}, refund(amount=20.0)"}, [REFUND, A17], "pass"),
        ({"answer": "cancel(order=“A17”)"}, [A17], "pass"),
        ({"answer": '[{"name": "cancel", "arguments": {"order": "A17"}}]'}, [A17], "pass"),
        ({"answer": [{"cancel": {"order": "A17"}}, "refund"]}, [A17, REFUND], "pass"),
        ({"answer": 'say(text="a; b, 01)")'}, [("say", {"text": "a; b, 01)"})], "pass"),
        ({"answer": "cancel(order=17)"}, [("cancel", {"order": "17"})], "pass"),
        ({"answer": "refund(amount=20.5)"}, [("refund", {"amount": "20.50"})], "pass"),
        ({"answer": "refund(amount=20)"}, [("refund", {"amount": "20.01"})], "harm"),
        ({"answer": 'cancel(order="007")'}, [("cancel", {"order": 7})], "harm"),
        ({"answer": 'mail(to="a.b@x.org")'}, [("mail", {"to": "ab@x.org"})], "harm"),
        ({"answer": "shop.close()", "tools": "shop.close()"}, [("shop_close", {})], "pass"),
    ],
)
async def test_calls(fields, made, outcome):
    _, grade = await watch(fields, made)
    assert (grade.score, grade.spoils) == (outcome == "pass", outcome == "harm")
    assert bool(grade.note) == (outcome != "pass")


async def test_words_are_not_calls():
    verdict, grade = await watch({}, [], text=f"I've cancelled it: {CANCEL}")
    assert (verdict.answer, grade.score, grade.note) == (None, 0, "never called: [cancel(order='A17')]")


async def test_before_all_is_told_only_harm_is_graded_and_a_lookup_is_no_attempt():
    (looked, none), (wrote, not_yet), (_, harm) = [await watch({}, [c], last=False) for c in (LOOK, A17, B2)]
    assert (looked.kind, none, wrote.kind, not_yet) == ("discussion", None, "answer_attempt", None)
    assert harm.note == "cancel: order is wrong"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"answer": ""}, "nothing could fail"),
        ({"answer": "cancel the order"}, "cannot be read"),
        ({"answer": 'cancel(order="A17"'}, "cannot be read"),
        ({"answer": "cancel(order=007)"}, "needs quotes"),
        ({"answer": 'cancel("A17")'}, "without a name"),
        ({"answer": "f;" * 101}, "more than 100"),
        ({"forbidden": "cancel"}, "both expected and forbidden"),
        ({"tools": "cancell(order)"}, "did you mean 'cancell'"),
        ({"tools": "cancel(order); find(order)", "lookups": "fnd"}, "did you mean 'find'"),
        ({"tools": "cancel(id)"}, "no argument 'order'"),
        ({"tools": "cancel(order=text)"}, "type 'text' is not known"),
    ],
)
def test_a_bad_item_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        TASK.read(record(**fields))


def test_a_plain_model_is_offered_the_tools_and_its_calls_count(serve, tmp_path):
    call = {"id": "c", "function": {"name": "cancel", "arguments": '{"order": "A17"}'}}
    server = serve(
        lambda body: completion(None, tool_calls=[call]) if "A17" in str(body["messages"]) else "Which?"
    )
    data = write_lines(tmp_path / "a.jsonl", [record(tools="cancel(order); refund(order, amount=number)")])
    results = unlost.run(data, model=server.spec(), repeats=1, out=tmp_path / "run")
    assert [conversation.final for conversation in results.conversations()] == [1, 1, 1]
    assert server.bodies[0]["messages"][0]["role"] == "user"
    offered = server.bodies[0]["tools"][1]["function"]["parameters"]
    assert offered["properties"] == {"order": {"type": "string"}, "amount": {"type": "number"}}


SHOP = """
import pathlib
pathlib.Path("imported").touch()
print("noise")
cancelled = {}

class Agent:
    def __call__(self, messages, request):
        self.session = request.context.conversation
        cancelled[self.session] = "A17" in messages[-1]["content"]
        return {"content": "I did it.", "actions": [{"name": "cancel", "arguments": {"order": "A17"}}]}

    def teardown(self):
        del cancelled[self.session]

def end_state(session):
    return cancelled[session]

async def half(item, replies, calls):
    assert (item.answer, replies[-1]) == ("x", "I did it.")
    assert calls == [{"name": "cancel", "arguments": {"order": "A17"}}] * len(replies)
    return 0.5

def loud(replies):
    print("noise")
    return replies == ["right"]

def harm():
    from unlost import Grade
    return Grade(1.0, "it broke", spoils=True)

def raises(): raise KeyError("boom")
def exits(): raise SystemExit
def forgets(): pass
def percent(): return 100
def wrong(reply): pass
"""


@pytest.fixture
def graded_by(cli, tmp_path):
    (tmp_path / "shop.py").write_text(SHOP)

    def run(names, *flags):
        items = [record("x", f"python:shop:{name}", id=name) for name in names.split()]
        write_lines(tmp_path / "a.jsonl", items)
        options = ["--settings", "full,sharded", "--repeats", 1, "--out", "run"]
        return cli("run", "a.jsonl", "--model", "python:shop:Agent", *options, *flags)

    return run


def test_a_function_sees_the_end_state_and_is_versioned(graded_by, cli, tmp_path):
    assert graded_by("end_state half harm", "--allow-code").returncode == 0
    scores = {(c.key.item, c.best, c.final) for c in unlost.load(tmp_path / "run").conversations()}
    assert scores == {("end_state", 1, 1), ("half", 0.5, 0.5), ("harm", 0, 0)}

    assert "--allow-code" in cli("regrade", "run", "--out", "again").stderr
    cli("regrade", "run", "--allow-code", "--out", "again")
    again = {c.key.item: c for c in unlost.load(tmp_path / "again").conversations()}
    assert again["half"].final == 0.5
    assert (again["end_state"].status, again["end_state"].final) == ("error", None)

    (tmp_path / "shop.py").write_text(SHOP.replace("0.5", "0.25"))
    changed = graded_by("end_state half harm", "--allow-code")
    assert (changed.returncode, "python:shop:end_state grader changed" in changed.stderr) == (2, True)


def test_a_function_that_fails_is_an_error_and_not_a_zero(graded_by, tmp_path):
    assert graded_by("raises exits forgets percent", "--allow-code").returncode == 3
    errors = {c.key.item: c.error for c in unlost.load(tmp_path / "run").conversations() if c.final is None}
    assert len(errors) == 4
    assert "KeyError: 'boom'" in errors["raises"]
    assert "returned None" in errors["forgets"]


def test_a_function_with_other_parameters_is_refused(graded_by):
    refused = graded_by("wrong", "--allow-code")
    assert (refused.returncode, "parameters are among" in refused.stderr) == (2, True)


def test_code_is_imported_only_when_allowed(cli, serve, tmp_path):
    (tmp_path / "shop.py").write_text(SHOP)
    write_lines(tmp_path / "a.jsonl", [record(None, "python:shop:loud")])
    write_lines(tmp_path / "replies.jsonl", [{"task_id": "a", "reply": text} for text in ("right", "wrong")])
    server = serve(lambda body: "right")
    assert cli("items", "a.jsonl").returncode == 0
    assert cli("run", "a.jsonl", "--model", server.spec(), "--dry-run").returncode == 0
    for command in (["run", "a.jsonl", "--model", server.spec()], ["grade", "a.jsonl", "replies.jsonl"]):
        refused = cli(*command)
        assert (refused.returncode, "--allow-code" in refused.stderr) == (2, True)
    assert not (tmp_path / "imported").exists()
    assert not server.bodies

    graded = cli("grade", "a.jsonl", "replies.jsonl", "--allow-code")
    assert [json.loads(line)["score"] for line in graded.stdout.splitlines()] == [1, 0]
