import hashlib
import json

import pytest

from unlost import plugins
from unlost.datasets import load
from unlost.errors import InputError
from unlost.starter import generate
from unlost.tasks import load_task
from unlost.tasks.base import Problem
from unlost.tasks.math import Math

# A change to any item makes unfinished runs refuse to resume, and saved baselines stop matching.
DIGESTS = {
    ("actions", "easy"): "7c3d08137bebf3ff",
    ("actions", "hard"): "20482825b0d1dd12",
    ("agent", "easy"): "ab9e89d22737baaa",
    ("agent", "hard"): "4175b030bcaf4846",
    ("code", "easy"): "0b37d1375f234c19",
    ("code", "hard"): "a09eab547daadbbe",
    ("data2text", "easy"): "581e181dac44f39b",
    ("data2text", "hard"): "2c8d0ac269c66263",
    ("database", "easy"): "4ba40c3c89f2adb5",
    ("database", "hard"): "a0a3103694de3a5c",
    ("math", "easy"): "196e498cf315f49d",
    ("math", "hard"): "7612a35718ddf4cf",
    ("summary", "easy"): "5bc561c2890feb6e",
    ("summary", "hard"): "909fcab86cfde871",
    ("translation", "easy"): "72ca9bd6d161c291",
    ("translation", "hard"): "e0599bc486499376",
}


@pytest.mark.parametrize(("task", "level"), DIGESTS)
def test_items_are_those_of_the_release(task, level):
    items = [item for seed in (0, 1, 7) for item in generate(load_task(task), level, seed, 20)]
    text = "".join(json.dumps(item.to_record()) for item in items)
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == DIGESTS[task, level]


class Doubling(Math):
    name = "my-doubling"

    def shapes(self, level):
        def double(rng):
            number = rng.randrange(1000)
            return Problem(f"Double {number}.", ["Double a number.", f"It is {number}."], 2 * number)

        return [double] if level == "easy" else []


def test_a_plug_in_brings_its_own_shapes():
    items = generate(Doubling(), "easy", 0, 3)
    assert [item.data["shape"] for item in items] == ["double"] * 3
    assert generate(Doubling(), "hard", 0, 3) == []


def test_a_task_can_keep_out_of_the_default_suite(monkeypatch):
    monkeypatch.setattr(Math, "played_by_default", False)
    monkeypatch.setattr(plugins, "names", lambda group: ["math", "translation"])
    assert {item.task for item in load.load_items([], limit=1)} == {"translation"}
    assert {item.task for item in load.load_items([], ["math"], limit=1)} == {"math"}


@pytest.mark.parametrize(
    ("task", "digest"),
    [
        ("actions", "d0fc6ef8036e4753"),
        ("code", "99b145dd0e52e24c"),
        ("database", "f6663200875f806b"),
        ("math", "eff1b3f9e0c233f5"),
    ],
)
def test_standard_items_stay_as_they_are(task, digest):
    items = load.load_items([f"starter:standard:{task}={step}" for step in range(1, 7)])
    text = "".join(json.dumps(item.to_record()) for item in items)
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == digest


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("standard:7", "from 1 to 6"),
        ("standard:math=2,math=3", "twice"),
        ("standard:mth=2", "mth"),
        ("top", "auto"),
    ],
)
def test_a_wrong_name_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        load.load_items([f"starter:{name}"])
