import csv
import json

import pytest
from support.server import said_by
from support.sums import adder, sum_item, write_lines

import unlost
from unlost.report import paper_figures


def assistant_or_user(body):
    """As the user it never gives a usable message, so shards go verbatim."""
    return json.dumps({"shard": None, "message": "hm"}) if "response_format" in body else adder(body)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("main-table", "mean of its 15 models"),
        ("recap-snowball", "the paper's GPT-4o-mini"),
        ("temperature", "temperature 0.5"),
        ("gradual-sharding", "at most 8 shards"),
        ("translation", "On translation, its control"),
    ],
)
def test_each_experiment_runs_and_has_its_table(serve, tmp_path, name, shown):
    tasks = {} if name == "translation" else {"task": "math"}
    model = serve(assistant_or_user).spec()
    results = unlost.run("starter", config=name, model=model, limit=2, repeats=2, out=tmp_path, **tasks)
    assert results.complete
    assert shown in unlost.render(results)
    assert shown.replace("'", "&#39;") in unlost.render(results, format="html")


def test_merging_keeps_the_goal_alone_and_every_fact_in_order(serve, tmp_path):
    server = serve(adder)
    file = write_lines(tmp_path / "one.jsonl", [sum_item(0, shards=list("gabcde"))])
    unlost.run(file, model=server.spec(), settings="sharded:shards=3", repeats=1, out=tmp_path / "run")
    assert said_by("user", server.bodies[-1]) == ["g", "a\nb", "c\nd\ne"]


def test_a_settings_temperatures_reach_the_assistant_and_the_user(serve, sums, tmp_path):
    assistant, user = serve(adder), serve(assistant_or_user)
    setting = "sharded:temperature=0.5:user-temperature=0"
    unlost.run(
        sums, model=assistant.spec(), user=user.spec(), settings=setting, repeats=1, out=tmp_path / "r"
    )
    assert {body["temperature"] for body in assistant.bodies} == {0.5}
    assert {body["temperature"] for body in user.bodies} == {0}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"settings": "sharded:shards=1"}, "a number from 2"),
        ({"settings": "sharded:heat=1"}, "unknown parameter"),
        ({"settings": "full:shards=2"}, "has one turn"),
        ({"settings": "sharded:user-temperature=0"}, "needs a model as user"),
        ({"config": "main-tabel"}, "did you mean 'main-table'"),
    ],
)
def test_a_wrong_setting_or_experiment_is_named(options, cause):
    with pytest.raises(unlost.InputError, match=cause):
        unlost.run(model="openai:any", **options)


def test_the_table_in_the_package_is_the_papers(shared):
    rows = csv.DictReader((shared / "paper_table1.csv").read_text().splitlines())
    published = [
        [
            [float(text) if (text := row[f"{setting}_{task}"]) else None for task in paper_figures.MAIN_TASKS]
            for setting in paper_figures.MAIN_SETTINGS
        ]
        for row in rows
    ]
    assert [list(map(list, scores)) for scores in paper_figures.MAIN.values()] == published
